/* By default, every routine gives bitwise identical results for any timing of the devices' work. */
#include "testing/unit/calls.h"

enum { ORDER = 53, RUN_COUNT = 4 };

static bool are_operands_identical(const struct operand *x, const struct operand *y)
{
    return !x->data || memcmp(x->data, y->data, get_matrix_bytes(get_operand_matrix(x))) == 0;
}

static void test_routine(const struct routine *routine, uint64_t seed)
{
    const struct problem call = make_random_call(routine, seed, ORDER + 9, ORDER, ORDER - 6);
    struct problem runs[RUN_COUNT];
    for (struct problem *x = runs; x < runs + RUN_COUNT; x++) {
        set_number("HYLA_EMU_SEED", x - runs);
        *x = create_problem(call);
        const int64_t before = get_offload_count();
        CHECK_EQUAL(run_problem(x), 0);
        CHECK_EQUAL(get_offload_count(), before + 1);
        for (int o = 0; o < OPERAND_COUNT && x > runs; o++)
            if (!CHECK(are_operands_identical(&x->operands[o], &runs->operands[o])))
                print_call(stderr, &call);
    }
    CHECK(verify_result(runs, 0));
    for (int i = 0; i < RUN_COUNT; i++)
        problem_free(&runs[i]);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "7");
    for (uint64_t setup = 0; setup < 4; setup++) {
        set_setting("HYLA_DEVICES", get_test_devices(setup % 2 ? "emu,emu" : "emu"));
        set_setting("HYLA_PANEL", setup / 2 ? "cpu" : "device");
        set_setting("HYLA_DEVICE_MEMORY", setup == 3 ? "20K" : NULL);
        FOR_EACH_FUNCTION (routine)
            if (!routine_has_axis(routine, AXIS_JOB) || routine == (setup % 2 ? &SYEVD : &SYGVX) ||
                routine == &GESDD)
                test_routine(routine, setup);
    }
    return check_status();
}
