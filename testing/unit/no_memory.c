/* Fails each host allocation of a call in sequence. The call must give a correct result or return
   HYLA_ERROR_NO_MEMORY, and the next call must be correct.

       no_memory [CASE [STRIDE]]

   With a CASE, or `all`, every allocation is tested unless a STRIDE is given. */
#include "testing/unit/allocator.h"
#include "testing/unit/calls.h"

#include <signal.h>
#include <sys/wait.h>

enum { N = 40, TIMEOUT_SECONDS = 30, MAX_FAULTS = 10 };

void dgesv_(const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b,
            const int *ldb, int *info);

static int xerbla_call_count;

void xerbla_(const char *name, const int *position, size_t length);
void xerbla_(const char *name, const int *position, size_t length)
{
    (void)name, (void)position, (void)length;
    xerbla_call_count++;
}

static int call_in_graph(const struct problem *x)
{
    return problem_call(x, true);
}

/* BLAS has no info argument, so it must compute its result after any allocation failure. */
static int call_standard_blas(const struct problem *x)
{
    x->routine->call_openblas(x);
    return 0;
}

static int call_standard_gesv(const struct problem *x)
{
    int info;
    dgesv_(FORTRAN_SIZE(x->n), FORTRAN_SIZE(x->nrhs), FORTRAN_MATRIX(x->a), x->p.data,
           FORTRAN_MATRIX(x->b), &info);
    return info;
}

static const struct fault_test {
    const char *name;
    const struct routine *routine;
    int (*call)(const struct problem *x);
    const char *devices;
    int stride; /* of a quick run */
    bool standard;
    bool cold; /* the call is the first of its process */
} FAULT_TESTS[] = {
    {"gesv", &GESV, run_problem, "emu", .stride = 1},
    {"gemm", &GEMM, run_problem, "emu,emu", .stride = 5},
    {"gels", &GELS, run_problem, "emu", .stride = 7},
    {"mixed", &GESV_MIXED, run_problem, "emu", .stride = 17},
    {"gecon", &GECON, run_problem, "emu", .stride = 5},
    {"sygvx", &SYGVX, run_problem, "emu", .stride = 41},
    {"graph", &CHAIN, call_in_graph, "emu,emu", .stride = 11},
    {"dgemm_", &GEMM, call_standard_blas, "emu", .stride = 3, .standard = true},
    {"dsyrk_", &SYRK, call_standard_blas, "emu,emu", .stride = 7, .standard = true},
    {"dtrsm_", &TRSM, call_standard_blas, "emu", .stride = 7, .standard = true},
    {"dgesv_", &GESV, call_standard_gesv, "emu", .stride = 5, .standard = true},
    {"first", &GESV, call_standard_gesv, "emu", .stride = 11, .standard = true, .cold = true},
};

enum { COLD_ALLOCATIONS = 60 };

static const struct allocation_fault ALLOCATION_FAULTS[] = {
    {{"libhyla", "emu.so"}, .is_persistent = false},
    {{"libhyla", "emu.so"}, .is_persistent = true},
    {{"libstarpu"}, .is_persistent = false}};

/* Shared with the child that makes the calls, so that the state is preserved if the child
   crashes. */
static struct progress {
    struct allocation_fault allocation_fault;
    const char *fault;
    bool finished;
    int64_t success_count, no_memory_count;
} * progress;

/* Only this call is offloaded, and not the calls that verify its result. */
static int call_with_fault(const struct fault_test *fault_test, struct problem *x,
                           struct allocation_fault *s)
{
    problem_restore(x);
    xerbla_call_count = 0;
    set_setting("HYLA_OFFLOAD", "always");
    allocation_fault = s;
    const int info = fault_test->call(x);
    allocation_fault = NULL;
    set_setting("HYLA_OFFLOAD", "never");
    return info;
}

static bool is_unchanged(const struct problem *x, bool includes_read_outputs)
{
    for (int o = 0; o < OPERAND_COUNT; o++) {
        struct operand operand = x->operands[o];
        if (includes_read_outputs && is_operand_read(&operand))
            operand.written = 0;
        if (!is_operand_intact(x, &operand))
            return false;
    }
    return true;
}

static const char *run_and_diagnose(const struct fault_test *fault_test, struct problem *x)
{
    const struct problem original = *x;
    const int info = call_with_fault(fault_test, x, &progress->allocation_fault);
    if (info != HYLA_ERROR_NO_MEMORY && (xerbla_call_count > 0 || !verify_result(x, info)))
        return xerbla_call_count ? "xerbla was called" : "a wrong result";
    if (info == HYLA_ERROR_NO_MEMORY &&
        (!is_unchanged(x, false) ||
         progress->allocation_fault.count < progress->allocation_fault.failing_index))
        return "it wrote outside its outputs, or failed for no reason";
    if (info == HYLA_ERROR_NO_MEMORY && fault_test->standard && is_unchanged(x, true))
        return "the inputs were intact, and the program's library did not get the call";
    ++*(info ? &progress->no_memory_count : &progress->success_count);

    *x = original;
    const int64_t before = get_offload_count();
    if (!verify_result(x, call_with_fault(fault_test, x, NULL)))
        return "the next call was wrong";
    *x = original;
    return get_offload_count() == before && !fault_test->cold ? "the next call was not offloaded"
                                                              : NULL;
}

/* Continues from the allocation fault in `progress`, until a call completes before the failing
   allocation. */
static void fail_each_allocation(const struct fault_test *fault_test, int stride)
{
    struct allocation_fault *s = &progress->allocation_fault;
    set_setting("HYLA_DEVICES", fault_test->devices);
    struct problem x = create_problem(make_random_call(fault_test->routine, 0, N, N - 7, 5));
    if (!fault_test->cold)
        call_with_fault(fault_test, &x, NULL);
    for (;; s->failing_index += stride) {
        alarm(TIMEOUT_SECONDS);
        if (ftruncate(STDERR_FILENO, 0) != 0 || lseek(STDERR_FILENO, 0, SEEK_SET) != 0)
            exit(1);
        hyla_release();
        s->count = 0;
        progress->fault = run_and_diagnose(fault_test, &x);
        progress->finished = s->count < s->failing_index ||
                             (fault_test->cold && s->failing_index > COLD_ALLOCATIONS);
        if (progress->fault || progress->finished || fault_test->cold)
            break;
    }
    problem_free(&x);
}

/* Returns whether the child's checks passed. The library's warnings are printed only on failure. */
static bool run_child(const struct fault_test *fault_test, int stride)
{
    char child_stderr[4096];
    const int log = memfd_create("stderr", 0);
    int status = -1;
    progress->fault = NULL;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        dup2(log, STDERR_FILENO);
        checks_failed = 0;
        fail_each_allocation(fault_test, stride);
        exit(checks_failed > 0);
    }
    waitpid(child, &status, 0);
    const ssize_t length = pread(log, child_stderr, sizeof child_stderr, 0);
    close(log);
    if (CHECK(status == 0 && !progress->fault))
        return true;
    const struct allocation_fault *s = &progress->allocation_fault;
    fprintf(stderr, "  %s, allocation %d%s, at %s: %s\n%.*s", fault_test->name,
            (int)s->failing_index, s->is_persistent ? " and all later" : "", s->call_site,
            progress->fault       ? progress->fault
            : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                  : "it exited",
            (int)max_int64(length, 0), child_stderr);
    return false;
}

static void run_fault_test(const struct fault_test *fault_test, const struct allocation_fault *kind,
                           int stride)
{
    *progress = (struct progress){.allocation_fault = *kind};
    progress->allocation_fault.failing_index = 1;
    for (int faults = 0; !progress->finished && faults < MAX_FAULTS;
         progress->allocation_fault.failing_index += stride)
        faults += !run_child(fault_test, stride);
    printf("%-7s %-10s %-14s %4d right, %4d refused\n", fault_test->name, kind->library_prefixes[0],
           kind->is_persistent ? "and all later" : "one alone", (int)progress->success_count,
           (int)progress->no_memory_count);
    CHECK(progress->success_count + progress->no_memory_count > 1);
}

int main(int argc, char **argv)
{
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!CHECK(progress != MAP_FAILED))
        return check_status();
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "never");
    set_setting("HYLA_NB", "16");
    bool has_run_case = false;
    for (const struct fault_test *fault_test = FAULT_TESTS;
         fault_test < FAULT_TESTS + LENGTH(FAULT_TESTS); fault_test++) {
        if (argc > 1 && strcmp(argv[1], "all") != 0 && strcmp(argv[1], fault_test->name) != 0)
            continue;
        has_run_case = true;
        const int stride = argc > 2   ? (int)max_int64(strtol(argv[2], NULL, 10), 1)
                           : argc > 1 ? 1
                                      : fault_test->stride + (SANITIZED ? 10 : 0);
        /* StarPU cannot recover from an allocation failure during its initialization. */
        for (int i = 0; i < LENGTH(ALLOCATION_FAULTS) - fault_test->cold; i++)
            run_fault_test(fault_test, &ALLOCATION_FAULTS[i], stride);
    }
    if (!has_run_case)
        reject_unknown_case(argv[1]);
    return check_status();
}
