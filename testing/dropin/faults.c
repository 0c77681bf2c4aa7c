/* A program's handlers for SIGSEGV and SIGBUS work on every thread that touches its matrices. */
#include "testing/dropin/names.h"
#include "testing/unit/child.h"

#include <dirent.h>
#include <hyla.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

void dcopy_(const int *n, const double *x, const int *incx, double *y, const int *incy);

enum { ORDER = 512, COPY_ROWS = 4096, COPY_COLUMNS = 1024 };

static size_t page_size;
static sigjmp_buf jump_buffer;

static double *map_matrix(size_t element_count, double value)
{
    double *a = mmap(NULL, element_count * sizeof *a, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (a == MAP_FAILED)
        abort();
    for (size_t i = 0; i < element_count; i++)
        a[i] = value;
    return a;
}

static void protect_matrix(double *a, size_t element_count)
{
    CHECK(mprotect(a, element_count * sizeof *a, PROT_NONE) == 0);
}

static void unprotect_page(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    char *address = info->si_addr;
    if (mprotect(address - (uintptr_t)address % page_size, page_size, PROT_READ | PROT_WRITE) != 0)
        abort();
}

static void install_unprotecting_handler(void)
{
    const struct sigaction action = {.sa_sigaction = unprotect_page, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
}

static size_t count_mismatches(const double *a, size_t element_count, double expected)
{
    size_t mismatch_count = 0;
    for (size_t i = 0; i < element_count; i++)
        mismatch_count += a[i] != expected;
    return mismatch_count;
}

static void test_strided_copies(void)
{
    const int n = COPY_ROWS, incx = COPY_COLUMNS, incy = 1;
    const size_t element_count = (size_t)COPY_ROWS * COPY_COLUMNS;
    double *x = map_matrix(element_count, 3), *y = map_matrix(element_count, 0);
    CHECK_EQUAL(hyla_set("HYLA_DEVICES", "none"), 0);
    install_unprotecting_handler();
    protect_matrix(y, element_count);
    for (size_t j = 0; j < COPY_COLUMNS; j++)
        dcopy_(&n, x + j, &incx, y + j * COPY_ROWS, &incy);
    CHECK_EQUAL(count_mismatches(y, element_count, 3), 0);
}

static uint64_t read_blocked_signals(const char *thread_id)
{
    char path[320], line[256];
    uint64_t mask = 0;
    snprintf(path, sizeof path, "/proc/self/task/%s/status", thread_id);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
            mask = strtoull(line + strlen("SigBlk:"), NULL, 16);
    if (file)
        fclose(file);
    return mask;
}

/* glibc blocks every signal, its own included, while a thread starts. */
static uint64_t wait_for_signal_mask(const char *thread_id)
{
    const uint64_t glibc_signal = UINT64_C(1) << 31;
    uint64_t mask;
    for (int tries = 0; (mask = read_blocked_signals(thread_id)) & glibc_signal && tries < 5000;
         tries++)
        usleep(1000);
    return mask;
}

static void check_signal_masks(void)
{
    const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    int helper_count = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!CHECK(threads))
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const uint64_t mask = wait_for_signal_mask(entry->d_name);
        helper_count += (int)(mask >> (SIGINT - 1) & 1);
        for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
            CHECK_EQUAL(mask >> (synchronous[i] - 1) & 1, 0);
    }
    closedir(threads);
    CHECK(helper_count > 0);
}

static void test_offloaded_product(void)
{
    const int n = ORDER, k = 8;
    const double one = 1;
    const size_t element_count = (size_t)ORDER * ORDER;
    double *a = map_matrix(element_count, 1), *c = map_matrix(element_count, 1);
    install_unprotecting_handler();
    protect_matrix(a, element_count);
    protect_matrix(c, element_count);
    dgemm_("N", "N", &n, &n, &k, &one, a, &n, a, &n, &one, c, &n);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_OFFLOADED), 1);
    CHECK_EQUAL(count_mismatches(c, element_count, k + 1), 0);
    check_signal_masks();
}

static void jump_from_handler(int number)
{
    siglongjmp(jump_buffer, number);
}

/* A small call on the host does not defer signals. */
static void test_jump_out_of_host_call(void)
{
    double *a = map_matrix(4, 1), c[4];
    protect_matrix(a, 4);
    signal(SIGSEGV, jump_from_handler);
    CHECK_EQUAL(hyla_set("HYLA_OFFLOAD", "never"), 0);
    if (sigsetjmp(jump_buffer, 1) == 0) {
        hdgemm('N', 'N', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
        CHECK(!"hdgemm returned without reading a");
    }
    signal(SIGSEGV, SIG_DFL);
    CHECK_EQUAL(hyla_set("HYLA_OFFLOAD", "always"), 0);
    CHECK(verify_product_of_ones(8));
    CHECK_EQUAL(hyla_count(HYLA_COUNT_OFFLOADED), 1);
}

int main(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    setenv("HYLA_DEVICES", "emu", 0);
    setenv("HYLA_OFFLOAD", "always", 1);
    setenv("HYLA_NUM_THREADS", "2", 1);
    CHECK_TEXT(run_in_child(test_strided_copies), "");
    CHECK_TEXT(run_in_child(test_offloaded_product), "");
    CHECK_TEXT(run_in_child(test_jump_out_of_host_call), "");
    return check_status();
}
