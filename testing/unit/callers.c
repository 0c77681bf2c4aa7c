/* Calls from several threads share the devices. */
#include "testing/unit/calls.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 10 };

struct caller {
    pthread_t thread;
    struct problem problem;
    int info;
    atomic_bool returned;
};

static void *run_caller(void *argument)
{
    struct caller *caller = argument;
    caller->info = run_problem(&caller->problem);
    caller->returned = true;
    return NULL;
}

static void start_caller(struct caller *caller)
{
    if (!CHECK_EQUAL(pthread_create(&caller->thread, NULL, run_caller, caller), 0))
        exit(1);
}

/* Runs `count` callers concurrently, verifies their results, and frees their problems. */
static void run_batch(struct caller *callers, int count)
{
    const int64_t before = get_offload_count();
    for (int i = 0; i < count; i++)
        start_caller(&callers[i]);
    for (int i = 0; i < count; i++)
        pthread_join(callers[i].thread, NULL);
    CHECK_EQUAL(get_offload_count(), before + count);
    for (int i = 0; i < count; i++) {
        CHECK(verify_result(&callers[i].problem, callers[i].info));
        problem_free(&callers[i].problem);
    }
}

/* Each call is offloaded, even if `cap` is large enough for only one call at a time. */
static void test_concurrent_calls(const char *devices, int64_t cap, const char *memory)
{
    static uint64_t seed;
    struct caller callers[THREADS] = {0};
    int count = 0;
    set_setting("HYLA_DEVICES", devices);
    set_number("HYLA_DEVICE_MEMORY", cap);
    hyla_release();
    FOR_EACH_FUNCTION (routine) {
        callers[count++] = (struct caller){
            .problem = create_problem_in(make_random_call(routine, seed++, 70, 60, 20), memory)};
        if (count == THREADS) {
            run_batch(callers, count);
            count = 0;
        }
    }
    run_batch(callers, count);
    CHECK(cap == 0 || hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) <= cap);
    set_setting("HYLA_DEVICE_MEMORY", NULL);
}

static void *run_long_gemm(void *returned)
{
    const int64_t n = getenv("HYLA_DEVICES") ? 12000 : 1500;
    const struct hyla_matrix X = create_filled_matrix(n, n, 0, 2),
                             Y = create_filled_matrix(n, n, 1, 1);
    const int info = hdgemm('N', 'N', n, n, n, 1, X.a, n, X.a, n, 0, Y.a, n);
    *(atomic_bool *)returned = true;
    const bool is_correct = info == 0 && has_entries(Y, 0, 4);
    hyla_free(X.a);
    hyla_free(Y.a);
    return is_correct ? returned : NULL;
}

/* The long call has thousands of tasks, of which only the first have run. */
static void test_short_call_finishes_first(void)
{
    set_setting("HYLA_DEVICES", get_test_devices("emu"));
    set_setting("HYLA_NB", getenv("HYLA_DEVICES") ? "256" : "48");
    struct problem x = create_problem(make_random_call(&GETRF, 0, 100, 100, 0));
    CHECK(verify_result(&x, run_problem(&x)));
    problem_restore(&x);

    const int64_t tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS), before = get_offload_count();
    atomic_bool returned = false;
    pthread_t thread;
    void *is_correct = NULL;
    if (!CHECK_EQUAL(pthread_create(&thread, NULL, run_long_gemm, &returned), 0))
        exit(1);
    while (hyla_count(HYLA_COUNT_DEVICE_TASKS) == tasks)
        usleep(100);
    const int info = run_problem(&x);
    CHECK(!returned);
    CHECK(pthread_join(thread, &is_correct) == 0 && is_correct && verify_result(&x, info));
    CHECK_EQUAL(get_offload_count(), before + 2);
    problem_free(&x);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "16");
    for (int round = 1; round <= 3; round++) {
        set_number("HYLA_EMU_SEED", round);
        test_concurrent_calls(get_test_devices("emu"), 0, "host");
        test_concurrent_calls(get_test_devices("emu"), 0, "device");
        test_concurrent_calls(get_test_devices("emu,emu"), 0, "host");
        test_concurrent_calls(get_test_devices("emu"), 40000, "host");
    }
    set_setting("HYLA_EMU_SEED", NULL);
    test_short_call_finishes_first();
    return check_status();
}
