/* Tests offload decisions and schedules on simulated machines. All times are simulated, so none
   depends on the machine that runs the test. */
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

static const char PROFILE[] = "timing/h200.profile";
static const int64_t MAX_ORDER = 131072;

/* Address space for three operands. Any access to it faults. */
static char *address_space;

struct program {
    char routine; /* see call_once */
    int64_t n;
    int calls;
};

static void *get_operand_address(int i)
{
    return address_space + i * MAX_ORDER * MAX_ORDER * (int64_t)sizeof(double);
}

static int call_once(char routine, int64_t n)
{
    enum { NRHS = 8000 };
    void *A = get_operand_address(0), *B = get_operand_address(1), *C = get_operand_address(2);
    switch (routine) {
    case 'M':
        return hdgemm('N', 'N', n, n, n, 1, A, n, B, n, 0, C, n);
    case 'S':
        return hsgemm('N', 'N', n, n, n, 1, A, n, B, n, 0, C, n);
    case 'K':
        return hdsyrk('L', 'N', n, n, 1, A, n, 0, C, n);
    case 'L':
        return hdgetrf(n, n, A, n, B);
    case 'C':
        return hdpotrf('L', n, A, n);
    case 'Q':
        return hdormqr('L', 'N', n, n, n, A, n, B, C, n);
    case 'V':
        return hdgesv(n, NRHS, A, n, C, B, n);
    case 'P':
        return hdposv('L', n, NRHS, A, n, B, n);
    default:
        return hdgels('N', n, n, NRHS, A, n, B, n);
    }
}

static int run_program(void *context)
{
    const struct program *p = context;
    int info = 0;
    for (int i = 0; i < p->calls && info == 0; i++)
        info = call_once(p->routine, p->n);
    return info;
}

static struct hyla_prediction predict_program(struct hyla_scenario scenario, struct program program)
{
    struct hyla_prediction prediction;
    scenario.profile = scenario.profile ? scenario.profile : PROFILE;
    if (!CHECK_EQUAL(hyla_predict(&scenario, run_program, &program, &prediction), 0))
        fprintf(stderr, "  %s\n", prediction.problem);
    return prediction;
}

static double predict_seconds(struct hyla_scenario scenario, char routine, int64_t n)
{
    return predict_program(scenario, (struct program){routine, n, 1}).seconds;
}

static double predict_last_call_seconds(int calls, struct hyla_scenario scenario, char routine,
                                        int64_t n)
{
    return predict_program(scenario, (struct program){routine, n, calls}).seconds -
           predict_program(scenario, (struct program){routine, n, calls - 1}).seconds;
}

static bool is_at_least(const char *description, double actual, double min_value)
{
    printf("%s: %.3f\n", description, actual);
    return actual >= min_value;
}

static const double UNEQUAL[] = {0.25, 0.5, 1}, EQUAL[] = {1, 1, 1};
static const struct hyla_scenario FIRST_RESIDENT = {.devices = 1, .memory = HYLA_MEMORY_DEVICE};

/* Returns the GEMM rate on three devices from pageable memory, as a fraction of the sum of their
   rates on resident data. */
static double predict_efficiency(double fastest, int64_t n)
{
    const double speeds[] = {fastest / 4, fastest / 2, fastest};
    const struct hyla_prediction x = predict_program(
        (struct hyla_scenario){.devices = 3, .speeds = speeds}, (struct program){'M', n, 1});
    CHECK_EQUAL(x.devices, 3);
    return predict_seconds(FIRST_RESIDENT, 'M', n) / (1.75 * fastest) / x.seconds;
}

static void test_unequal_devices(void)
{
    CHECK(is_at_least("GEMM at 1:2:4, of their sum", predict_efficiency(1, 65536), 0.85));
    CHECK(is_at_least("the same on slower GPUs", predict_efficiency(0.2, 32768), 0.85));

    const struct hyla_scenario mispredicted = {.devices = 3, .speeds = UNEQUAL, .expected = EQUAL};
    const double fixed = predict_seconds(mispredicted, 'M', 49152);
    CHECK(is_at_least("fixed shares, fourth call over first",
                      predict_last_call_seconds(4, mispredicted, 'M', 49152) / fixed, 0.99));
    set_setting("HYLA_REPRODUCIBLE", "0");
    CHECK(is_at_least("gain from taking work", fixed / predict_seconds(mispredicted, 'M', 49152),
                      1.3));
    set_setting("HYLA_REPRODUCIBLE", NULL);
}

/* A factorization's block columns stay on the devices to which they are assigned, so only the next
   call can use corrected speeds. */
static void test_corrections(void)
{
    struct hyla_scenario x = {.devices = 3, .speeds = UNEQUAL, .memory = HYLA_MEMORY_PINNED};
    set_setting("HYLA_REPRODUCIBLE", "0");
    const double known = predict_seconds(x, 'C', 49152);
    x.expected = EQUAL;
    CHECK(
        is_at_least("first call, over known speeds", predict_seconds(x, 'C', 49152) / known, 1.5));
    CHECK(is_at_least("known speeds, over sixth call",
                      known / predict_last_call_seconds(6, x, 'C', 49152), 0.87));
    set_setting("HYLA_REPRODUCIBLE", NULL);
}

static void test_slow_devices(void)
{
    const struct hyla_scenario both = {.devices = 2, .speeds = (const double[]){0.002, 1}};
    for (const char *routine = "MLC"; *routine; routine++) {
        const struct hyla_prediction x =
            predict_program(both, (struct program){*routine, 16384, 1});
        CHECK_EQUAL(x.devices, 1);
        CHECK(x.seconds <=
              1.05 * predict_seconds((struct hyla_scenario){.devices = 1}, *routine, 16384));
    }
    const struct hyla_scenario tenth = {.devices = 2, .speeds = (const double[]){1, 0.1}};
    CHECK(predict_seconds(tenth, 'M', 12000) <=
          1.05 * predict_seconds((struct hyla_scenario){.devices = 1}, 'M', 12000));
    const struct hyla_scenario weak = {.devices = 1, .speeds = (const double[]){0.01}};
    const struct hyla_prediction shared = predict_program(weak, (struct program){'M', 16384, 1});
    CHECK(shared.offloaded == 1 && shared.host_flops > 0);
    CHECK(is_at_least("gain from the host's help",
                      100 * predict_seconds(FIRST_RESIDENT, 'M', 16384) / shared.seconds, 1.2));
}

/* Writes PROFILE with the GPU's double-precision rates divided by `slowdown`. */
static void write_slow_profile(int file, double slowdown)
{
    FILE *from = require_nonnull(fopen(PROFILE, "r"));
    bool in_gpu_section = false;
    for (char line[256]; fgets(line, sizeof line, from);) {
        in_gpu_section |= strncmp(line, "cuda", 4) == 0;
        const char *rate = strstr(line, "GB/s");
        if (in_gpu_section && rate && strstr(line, "GFLOP/s") && strchr("dz", line[2]))
            dprintf(file, "%.*s %g GFLOP/s\n", (int)(rate + 4 - line), line,
                    strtod(rate + 4, NULL) / slowdown);
        else
            dprintf(file, "%s", line);
    }
    fclose(from);
}

static void test_slow_fp64(double slowdown, const char *routines, int64_t min_order,
                           int64_t max_order)
{
    char name[64];
    const int file = memfd_create("profile", 0);
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    write_slow_profile(file, slowdown);
    const struct hyla_scenario x = {.profile = name};
    for (const char *routine = routines; *routine; routine++) {
        for (int64_t n = min_order; n <= max_order; n *= 2) {
            set_setting("HYLA_OFFLOAD", "never");
            const double on_host = predict_seconds(x, *routine, n);
            set_setting("HYLA_OFFLOAD", NULL);
            if (!CHECK(predict_seconds(x, *routine, n) <= on_host))
                fprintf(stderr, "  %c at n=%lld, %g times slower\n", *routine, (long long)n,
                        slowdown);
        }
    }
    CHECK_EQUAL(predict_program(x, (struct program){'S', 4096, 1}).offloaded, 1);
    close(file);
}

/* Adds a copy of the profile's GPU with only `mib` MiB of memory. The call must use `devices`
   devices. */
static void test_low_memory_gpu(int mib, int devices)
{
    char name[64];
    const int file = memfd_create("profile", 0);
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    for (int copy = 0; copy < 2; copy++) {
        FILE *from = require_nonnull(fopen(PROFILE, "r"));
        bool is_copied = copy == 0;
        for (char line[256]; fgets(line, sizeof line, from);) {
            if (copy == 1 && strncmp(line, "cuda", 4) == 0)
                is_copied = dprintf(file, "cuda %d MiB Small\n", mib) > 0;
            else if (is_copied && (copy == 1 || strcmp(line, "end\n") != 0))
                dprintf(file, "%s", line);
        }
        fclose(from);
    }
    const struct program program = {'C', 32768, 1};
    const struct hyla_prediction x =
        predict_program((struct hyla_scenario){.profile = name}, program);
    CHECK_EQUAL(x.devices, devices);
    CHECK(x.seconds <= predict_program((struct hyla_scenario){0}, program).seconds);
    close(file);
}

/* The host is fast enough that the links between the GPUs are the bottleneck. */
static void test_scaling(void)
{
    struct hyla_scenario x = {.devices = 1, .host_gbs = 300};
    const double one = predict_seconds(x, 'L', 65536);
    x.devices = 8;
    CHECK(is_at_least("LU on 8 GPUs that pass panels round", one / predict_seconds(x, 'L', 65536),
                      4));

    /* A does not fit on a GPU, so it is transferred once for each group of block columns. */
    x.devices = 2;
    const struct hyla_prediction large = predict_program(x, (struct program){'M', MAX_ORDER, 1});
    CHECK(is_at_least("GEMM larger than 2 GPUs, TFLOP/s", 2e-12 * pow(MAX_ORDER, 3) / large.seconds,
                      90));
}

static void test_small_calls(void)
{
    const struct hyla_scenario x = {0};
    for (const char *routine = "MLC"; *routine; routine++) {
        CHECK_EQUAL(predict_program(x, (struct program){*routine, 128, 1}).offloaded, 0);
        CHECK_EQUAL(predict_program(x, (struct program){*routine, 4096, 2}).offloaded, 2);
    }
    const struct hyla_prediction gemm = predict_program(x, (struct program){'M', 4096, 1});
    CHECK_EQUAL(gemm.uploaded_bytes, sizeof(double) * 2 * 4096 * 4096);
    CHECK_EQUAL(gemm.downloaded_bytes, sizeof(double) * 4096 * 4096);
}

static int predict_recursively(void *scenario)
{
    struct hyla_prediction prediction;
    return hyla_predict(scenario, run_program, &(struct program){'M', 64, 1}, &prediction);
}

static void test_illegal_arguments(void)
{
    struct hyla_prediction x;
    struct program program = {'M', 64, 1};
    const struct hyla_scenario illegal[] = {
        {.profile = "absent"},
        {PROFILE, .devices = -1},
        {PROFILE, .devices = 33},
        {PROFILE, .speeds = EQUAL},
        {PROFILE, .devices = 1, .speeds = (const double[]){0}},
        {PROFILE, .devices = 1, .expected = (const double[]){NAN}},
        {PROFILE, .link_gbs = -1},
        {PROFILE, .peer_gbs = NAN},
        {PROFILE, .host_gbs = INFINITY}};
    for (int i = 0; i < LENGTH(illegal); i++)
        CHECK(hyla_predict(&illegal[i], run_program, &program, &x) == -1 && strlen(x.problem) > 0);
    struct hyla_scenario legal = {.profile = PROFILE};
    CHECK_EQUAL(hyla_predict(NULL, run_program, &program, &x), -1);
    CHECK_EQUAL(hyla_predict(&legal, NULL, &program, &x), -2);
    CHECK_EQUAL(hyla_predict(&legal, run_program, &program, NULL), -4);
    CHECK_EQUAL(hyla_predict(&legal, run_program, &(struct program){'M', -1, 1}, &x), -3);
    CHECK_EQUAL(hyla_predict(&legal, predict_recursively, &legal, &x), HYLA_ERROR_BUSY);
}

/* The child skips the leak check, which needs all the threads. */
static void predict_in_child(void)
{
    struct hyla_prediction x;
    _exit(hyla_predict(&(struct hyla_scenario){.profile = PROFILE}, run_program,
                       &(struct program){'M', 4096, 1}, &x) != HYLA_ERROR_RUNTIME);
}

int main(void)
{
    set_setting("HYLA_DEVICES", "none");
    address_space = mmap(NULL, 3 * MAX_ORDER * MAX_ORDER * sizeof(double), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!CHECK(address_space != MAP_FAILED))
        return check_status();
    test_illegal_arguments();
    test_small_calls();
    test_unequal_devices();
    test_slow_devices();
    test_low_memory_gpu(64, 1);
    test_low_memory_gpu(600, 1);
    test_low_memory_gpu(12000, 2);
    run_in_child(predict_in_child);
    if (!SANITIZED) {
        test_corrections();
        test_slow_fp64(60, "MLC", 256, 16384);
        test_slow_fp64(130, "MLC", 256, 16384);
        test_slow_fp64(400, "MLC", 256, 16384);
        /* At these slowdowns the GPU is about as fast as the host. */
        for (int slowdown = 80; slowdown <= 200; slowdown += 40)
            test_slow_fp64(slowdown, "KQVPG", 500, 4000);
        test_scaling();
    }
    CHECK(hyla_count(HYLA_COUNT_CALLS) == 0 && get_uploaded_bytes() == 0);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_DEVICE_BYTES), 0);
    return check_status();
}
