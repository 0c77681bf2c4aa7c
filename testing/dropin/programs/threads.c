/* With LIBRARY, a BLAS that has only a thread count, under the name that NumPy's wheels give it.
   Otherwise a program that runs Hyla's host kernels, and prints for each step whether threads of
   Hyla's pool had been started by then.

       threads STEP...

   A STEP is norm, product, qr (which also prints a hash of its result), hyla=N to set
   HYLA_NUM_THREADS, blas=N to set that library's count, or host to print the count of Hyla's own.
 */
int scipy_openblas_get_num_threads64_(void);
extern int blas_thread_count;

#ifdef LIBRARY
int blas_thread_count = 64;

int scipy_openblas_get_num_threads64_(void)
{
    return blas_thread_count;
}
#else
#include "testing/dropin/names.h"

#include <dlfcn.h>
#include <glob.h>
#include <hyla.h>
#include <stdio.h>
#include <string.h>

#pragma weak blas_thread_count

double dlange_(const char *norm, const int *m, const int *n, const double *a, const int *lda,
               double *work);

enum { ORDER = 1024, QR_ROWS = 4096, QR_COLUMNS = 32 };

static bool has_pool_threads(void)
{
    glob_t paths;
    bool is_found = false;
    if (glob("/proc/self/task/*/comm", 0, NULL, &paths) != 0)
        abort();
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(paths.gl_pathv[i], "re");
        is_found |= file && fgets(name, sizeof name, file) && strcmp(name, "hyla:team\n") == 0;
        if (file)
            fclose(file);
    }
    globfree(&paths);
    return is_found;
}

static bool compute_norm(double *a)
{
    const int n = ORDER;
    return dlange_("1", &n, &n, a, &n, NULL) == ORDER;
}

/* The product's transfers exercise the host's copy kernel. */
static bool offload_product(double *a)
{
    double *c = create_square_matrix(ORDER, 0, 0);
    const bool is_correct =
        hdgemm('N', 'N', ORDER, ORDER, 2, 1, a, ORDER, a, ORDER, 0, c, ORDER) == 0 &&
        c[ORDER * ORDER - 1] == 2 && hyla_count(HYLA_COUNT_OFFLOADED) > 0;
    free(c);
    return is_correct;
}

/* A panel of QR on the CPU sums over parts of its rows. */
static bool factor_panel(double *a)
{
    double tau[QR_COLUMNS];
    uint64_t hash = 0, bits;
    for (unsigned i = 0; i < QR_ROWS * QR_COLUMNS; i++)
        a[i] = i * i % 1009 / 7.0;
    const int info = hdgeqrf(QR_ROWS, QR_COLUMNS, a, QR_ROWS, tau);
    for (int i = 0; i < QR_ROWS * QR_COLUMNS; i++) {
        memcpy(&bits, &a[i], sizeof bits);
        hash = hash * 1099511628211U + bits;
    }
    printf("%016llx ", (unsigned long long)hash);
    return info == 0 && hyla_count(HYLA_COUNT_CPU_PANELS) > 0;
}

static int get_host_library_thread_count(void)
{
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD);
    int (*get_count)(void) = library ? dlsym(library, "openblas_get_num_threads") : NULL;
    return get_count ? get_count() : 0;
}

static bool run_step(const char *step)
{
    if (strncmp(step, "hyla=", 5) == 0)
        return hyla_set("HYLA_NUM_THREADS", step + 5) == 0;
    if (strncmp(step, "blas=", 5) == 0)
        return (blas_thread_count = (int)strtol(step + 5, NULL, 10)) > 0;
    if (strcmp(step, "host") == 0)
        return printf("%d ", get_host_library_thread_count()) > 0;
    double *a = create_square_matrix(ORDER, 1, 1);
    const bool is_correct = strcmp(step, "norm") == 0 ? compute_norm(a)
                            : strcmp(step, "qr") == 0 ? factor_panel(a)
                                                      : offload_product(a);
    free(a);
    printf("%s ", has_pool_threads() ? "parallel" : "serial");
    return is_correct;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!run_step(argv[i]))
            return 1;
    return 0;
}
#endif
