/* Tests that no result is lost when a device fails, with HYLA_EMU_FAIL at each operation and each
   allocation in sequence.

       recovery [VARIANT [ROUTINE]]

   A VARIANT, from 0 up, selects a setup, shapes and options. It tests every operation of every
   routine that uploads host memory to a device. */
#include "testing/unit/calls.h"

enum fault { DEVICE_LOSS, FAILED_ALLOCATION, REJECTED_KERNEL };

struct setup {
    int64_t devices;
    const char *panel;
    bool capped;
};

static const struct setup SETUPS[] = {{1, "device", false}, {2, "cpu", false}, {1, "cpu", true},
                                      {2, "device", true},  {1, "cpu", false}, {2, "device", false},
                                      {1, "device", true},  {2, "cpu", true},  {3, "cpu", false}};

/* The minimum cap, in columns, at which a call is offloaded. Two of the columns are not available
   for the matrix. */
enum { CAP_COLUMNS = 12 };

static int64_t fault_counts[3], stride = 1;

static void apply_setup(struct setup setup)
{
    set_setting("HYLA_DEVICES", setup.devices == 1   ? "emu"
                                : setup.devices == 2 ? "emu,emu"
                                                     : "emu,emu,emu");
    set_setting("HYLA_PANEL", setup.panel);
}

/* The call is out of core if `setup` has a cap. */
static struct problem make_call(const struct routine *routine, struct setup setup, uint64_t seed,
                                int64_t extra_size)
{
    const int64_t n = setup.capped ? (CAP_COLUMNS - 1) * setup.devices : 8;
    return make_random_call(routine, seed, n + extra_size, n, 4 + extra_size);
}

static void inject_fault(enum fault fault, int64_t number)
{
    char text[32];
    snprintf(text, sizeof text, "%s%d",
             fault == FAILED_ALLOCATION ? "alloc:"
             : fault == REJECTED_KERNEL ? "kernel:"
                                        : "",
             (int)number);
    set_setting("HYLA_EMU_FAIL", text);
}

/* The first allocation is made as the device opens. */
static const char *get_expected_warning(enum fault fault, int64_t number)
{
    return fault == DEVICE_LOSS       ? "hyla: lost device emu: HYLA_EMU_FAIL"
           : fault == REJECTED_KERNEL ? "hyla: device emu refused a kernel"
           : number == 1              ? "hyla: HYLA_DEVICES: emu cannot be used: HYLA_EMU_FAIL"
                                      : "hyla: device emu refused ";
}

/* Injects `fault` at every `stride`-th operation or allocation, until a call completes before the
   fault. */
static void inject_each_fault(struct problem *x, enum fault fault)
{
    const long failures_before = checks_failed;
    for (int64_t number = 1; checks_failed == failures_before; number += stride) {
        const int64_t before = get_offload_count(), recoveries = hyla_count(HYLA_COUNT_RECOVERIES);
        problem_restore(x);
        inject_fault(fault, number);
        capture_stderr();
        const int info = run_problem(x);
        const char *warning = end_stderr_capture();
        CHECK(verify_result(x, info));
        CHECK(get_offload_count() == before + 1 || (fault == FAILED_ALLOCATION && number == 1));
        CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES) - recoveries,
                    fault != FAILED_ALLOCATION && *warning);
        CHECK(fault != REJECTED_KERNEL || hyla_device(0, &(struct hyla_device){0}) == 0);
        CHECK(*warning ? is_one_line(warning, get_expected_warning(fault, number)) : number > 2);
        if (checks_failed > failures_before)
            fprintf(stderr, "  at %s %d, with the warning: %s\n",
                    fault == FAILED_ALLOCATION ? "allocation" : "operation", (int)number, warning);
        if (!*warning)
            break;
        fault_counts[fault]++;
    }
}

static void check_recovery(struct problem call, struct setup setup, int64_t nb)
{
    const long failures_before = checks_failed;
    struct problem x = create_problem(call);
    const int64_t longest = max_int64(max_int64(call.m, call.n), max_int64(call.k, call.nrhs));
    const int64_t cap = CAP_COLUMNS * longest * (int64_t)sizeof(double);
    apply_setup(setup);
    set_number("HYLA_NB", nb);
    set_number("HYLA_DEVICE_MEMORY", setup.capped ? cap : 0);
    inject_each_fault(&x, DEVICE_LOSS);
    inject_each_fault(&x, FAILED_ALLOCATION);
    if (setup.devices == 1 && !setup.capped)
        inject_each_fault(&x, REJECTED_KERNEL);
    if (checks_failed > failures_before) {
        fprintf(stderr, "  in ");
        print_call(stderr, &x);
        fprintf(stderr, " on %d devices, panels on the %s, nb=%d%s\n", (int)setup.devices,
                setup.panel, (int)nb, setup.capped ? ", capped" : "");
    }
    problem_free(&x);
}

static void test_default_cases(void)
{
    static const struct routine *const main_routines[] = {&GEMM,  &TRSM,  &TRMM,
                                                          &GETRF, &POTRF, &GEQRF};
    static const struct routine *const other_routines[] = {
        &SYRK, &GESV, &POSV, &GETRI, &POTRI, &ORGQR, &ORMQR, &GELS, &GECON, &POCON, &TRCON};
    for (int s = 0; s < 4; s++) {
        /* Out of core on two devices there are hundreds of operations, so only some are tried. */
        stride = s == 3 ? (SANITIZED ? 151 : 37) : SANITIZED ? 11 : 1;
        for (int r = 0; r < LENGTH(main_routines); r++)
            check_recovery(make_call(main_routines[r], SETUPS[s], (uint64_t)s, 0), SETUPS[s], 3);
    }
    stride = SANITIZED ? 13 : 3;
    for (int r = 0; r < LENGTH(other_routines); r++)
        check_recovery(make_call(other_routines[r], SETUPS[4 + r % 2], 0, 1), SETUPS[4 + r % 2], 3);
    static const struct routine *const staged[] = {&SYEVD, &SYGVX, &SYGVD, &SYGST,
                                                   &GESDD, &GELSS, &SYSV,  &SYTRI};
    stride = SANITIZED ? 47 : 7;
    for (int r = 0; r < LENGTH(staged); r++) {
        struct problem call = make_call(staged[r], SETUPS[4 + r % 2], 0, 1);
        call.job = 'V';
        check_recovery(call, SETUPS[4 + r % 2], 4);
    }
    /* Blocks of reflectors that are narrower and wider than a block column, and each `fact`. */
    for (int variant = 0; variant < 3; variant++) {
        const struct setup setup = SETUPS[4 + variant % 2];
        stride = SANITIZED ? 47 : 7;
        check_recovery(make_random_call(variant < 2 ? &GEQRT : &GEMQRT, 0, 9, 8, variant ? 7 : 2),
                       setup, 3);
        struct problem call = make_random_call(variant == 1 ? &POSVX : &GESVX, 0, 7, 7, 2);
        call.itype = variant < 2 ? 1 : 3;
        call.family = FAMILY_TINY;
        stride = SANITIZED ? 97 : 17;
        check_recovery(call, setup, 4);
    }
    stride = SANITIZED ? 13 : 3;
    /* The inner dimension is partitioned among the devices. */
    check_recovery(make_random_call(&SYRK, 0, 4, 4, 64), SETUPS[5], 3);
    check_recovery(make_random_call(&GEMM, 1, 3, 4, 64), SETUPS[5], 3);
    /* A zero column makes LU report a zero pivot and continue. */
    struct problem singular = make_call(&GETRF, SETUPS[0], 0, 1);
    singular.family = FAMILY_SINGULAR;
    check_recovery(singular, SETUPS[0], 2);
    /* The cap is so small that some tasks run on the CPU. */
    check_recovery(make_random_call(&GEQRF, 1, 11, 10, 0), SETUPS[7], 3);
}

static void test_variant(uint64_t variant, const char *routine_name)
{
    const struct setup setup = SETUPS[variant % LENGTH(SETUPS)];
    set_number("HYLA_EMU_SEED", (int64_t)variant);
    FOR_EACH_FUNCTION (r) {
        const uint64_t stream = get_random_bits(variant, (uint64_t)get_routine_index(r));
        const struct problem call =
            make_call(r, setup, variant, get_random_index(stream, 0, 4) - 1);
        if (!r->is_single_pass && (!routine_name || strcmp(routine_name, r->name) == 0))
            check_recovery(call, setup, 2 + get_random_index(stream, 1, 3));
    }
}

static int run_with_fault(const struct problem *x, bool in_graph, enum fault fault, int64_t number)
{
    inject_fault(fault, number);
    hyla_graph *graph = in_graph ? require_nonnull(hyla_graph_open()) : NULL;
    hyla_graph_record(graph);
    int info = run_problem(x);
    if (graph) {
        const int wait_info = hyla_graph_wait(graph);
        CHECK(info == 0 && hyla_graph_info(graph, 0) == wait_info);
        CHECK(wait_info == 0 || hyla_graph_fetch(graph, get_operand_matrix(&x->a)) == wait_info);
        info = hyla_graph_close(graph);
        CHECK(wait_info == 0 || info == wait_info);
    }
    set_setting("HYLA_EMU_FAIL", NULL);
    return info;
}

/* If the only copy of the data was on the device, a device loss is an error. A failed allocation is
   still recoverable. */
static void test_device_only_data(const struct routine *routine, const char *memory, bool in_graph,
                                  enum fault fault)
{
    for (int64_t number = fault == DEVICE_LOSS ? 1 : 2, was_injected = true; was_injected;
         number += SANITIZED ? 3 : 1) {
        struct problem x = create_problem_in(make_random_call(routine, 0, 7, 7, 3), memory);
        capture_stderr();
        const int info = run_with_fault(&x, in_graph, fault, number);
        const char *warning = end_stderr_capture();
        was_injected = *warning && CHECK(is_one_line(warning, get_expected_warning(fault, number)));
        CHECK_EQUAL(info, was_injected && fault == DEVICE_LOSS ? HYLA_ERROR_DEVICE_LOST : 0);
        CHECK(info != 0 || verify_result(&x, info));
        CHECK(was_injected || number > 1);
        fputs(was_injected ? "" : warning, stderr);
        fault_counts[fault] += was_injected;
        problem_free(&x);
    }
}

/* Later calls omit the lost device without a warning, until the device settings change. */
static void test_calls_after_loss(void)
{
    struct problem x = create_problem(make_random_call(&GEMM, 0, 8, 8, 8));
    set_setting("HYLA_DEVICES", "emu,emu");
    inject_fault(DEVICE_LOSS, 1);
    capture_stderr();
    const int64_t before = get_offload_count();
    const int first = run_problem(&x), second = run_problem(&x), remaining_count = hyla_start();
    CHECK(is_one_line(end_stderr_capture(), get_expected_warning(DEVICE_LOSS, 1)));
    CHECK(first == 0 && second == 0 && remaining_count == 1 && get_offload_count() == before + 2);
    set_setting("HYLA_EMU_FAIL", NULL);
    CHECK_EQUAL(hyla_start(), 2);
    problem_free(&x);
}

int main(int argc, char **argv)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    if (argc > 1)
        test_variant(strtoull(argv[1], NULL, 10), argc > 2 ? argv[2] : NULL);
    else
        test_default_cases();
    set_setting("HYLA_EMU_FAIL", NULL);
    set_setting("HYLA_DEVICE_MEMORY", NULL);
    set_setting("HYLA_NB", "3");
    for (int s = 0; s < 2; s++) {
        apply_setup(SETUPS[s]);
        for (enum fault fault = DEVICE_LOSS; fault <= FAILED_ALLOCATION; fault++) {
            test_device_only_data(s ? &GETRF : &GEMM, "device", false, fault);
            test_device_only_data(s ? &LANGE : &TRCON, "device", false, fault);
            test_device_only_data(s ? &POSV : &GESV, "host", true, fault);
        }
    }
    test_calls_after_loss();
    printf("%d devices lost, %d allocations refused\n", (int)fault_counts[DEVICE_LOSS],
           (int)fault_counts[FAILED_ALLOCATION]);
    return check_status();
}
