/* A kernel that no device implements runs on the host. The test disables each kernel in sequence,
   by its number. */
#include "testing/unit/calls.h"

/* An upper bound on the number of kernels. */
enum { MAX_KERNELS = 36 };

int main(void)
{
    int64_t baseline_tasks = 0, reduced_count = 0;
    keep_blas_serial();
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "8");
    for (int kernel = MAX_KERNELS; kernel > 0; kernel--) {
        char fault[16];
        snprintf(fault, sizeof fault, "lacks:%d", kernel);
        set_setting("HYLA_EMU_FAIL", fault);
        const int64_t before = hyla_count(HYLA_COUNT_DEVICE_TASKS);
        FOR_EACH_FUNCTION (routine) {
            for (int on_device = 0; on_device < 2; on_device++) {
                struct problem x = create_problem_in(make_random_call(routine, 0, 30, 20, 10),
                                                     on_device ? "device" : "host");
                const int64_t offloads_before = get_offload_count();
                CHECK(verify_result(&x, run_problem(&x)) && get_offload_count() > offloads_before);
                problem_free(&x);
            }
        }
        const int64_t tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS) - before;
        baseline_tasks = kernel == MAX_KERNELS ? tasks : baseline_tasks;
        reduced_count += tasks < baseline_tasks;
    }
    CHECK(reduced_count >= 18);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES), 0);
    return check_status();
}
