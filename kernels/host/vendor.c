/* What differs between the vendors' libraries: their names, thread counts and speeds. */
#include "kernels/base/active_calls.h"
#include "kernels/host/host.h"
#include "kernels/host/loader.h"
#include "kernels/host/loops.h"
#include "kernels/host/thread_limit.h"
#include "kernels/host/thread_pool.h"

#include <stdio.h>
#include <string.h>

static char library_name[256], library_files[sizeof((struct library_set *)0)->files];
static int vector_bytes;              /* of its GEMM kernel; 0 if it has only plain loops */
static int (*get_thread_count)(void); /* NULL if the library has no such function */

static void identify_openblas(const char *configuration, const char *core)
{
    vector_bytes = strcasestr("SkylakeX Cooperlake SapphireRapids", core)  ? 64
                   : strcasestr("Sandybridge Haswell Zen Excavator", core) ? 32
                                                                           : 16;
    /* An OpenBLAS that is older than the CPU can misidentify it as a very old model. */
    const char *advice = "";
    if (vector_bytes == 16 && get_max_vector_bytes() > 16)
        advice = get_max_vector_bytes() == 64
                     ? " (slow on this CPU: try OPENBLAS_CORETYPE=SkylakeX)"
                     : " (slow on this CPU: try OPENBLAS_CORETYPE=Haswell)";
    const char *version = configuration + strcspn(configuration, "0123456789");
    snprintf(library_name, sizeof library_name, "OpenBLAS %.*s, %s kernel%s",
             (int)strcspn(version, " "), version, core, advice);
}

static void identify_mkl(void (*describe)(char *text, int size))
{
    char text[200] = "";
    describe(text, sizeof text - 1);
    const char *version = text + strcspn(text, "0123456789");
    snprintf(library_name, sizeof library_name, "MKL %.*s", (int)strcspn(version, " -"), version);
}

void identify_library(const struct library_set *libraries)
{
    get_thread_count = register_host_library(libraries);
    vector_bytes = get_thread_count ? get_max_vector_bytes() : 0;
    snprintf(library_files, sizeof library_files, "%s", libraries->files);

    const char *(*configuration)(void) = find_symbol(libraries, "openblas_get_config");
    const char *(*core_name)(void) = find_symbol(libraries, "openblas_get_corename");
    void (*mkl_version)(char *, int) = find_symbol(libraries, "MKL_Get_Version_String");
    void (*lapack_version)(int *, int *, int *) = find_symbol(libraries, "ilaver_");
    int major = 0, minor = 0, patch = 0;
    if (lapack_version)
        lapack_version(&major, &minor, &patch);
    snprintf(library_name, sizeof library_name, "LAPACK %d.%d.%d", major, minor, patch);
    if (configuration && core_name)
        identify_openblas(configuration(), core_name());
    else if (mkl_version)
        identify_mkl(mkl_version);

    /* OpenBLAS's own fork handler is not run by a fork that was pending while the library
       loaded. */
    set_pre_fork_callback(find_symbol(libraries, "blas_thread_shutdown_"));
}

void host_describe(char *text, size_t size)
{
    snprintf(text, size, "%s, %d threads, %s", library_name, host_get_thread_count(),
             library_files);
}

int host_get_thread_count(void)
{
    if (!host_is_loaded)
        return thread_pool_count_cores();
    return get_thread_count ? (int)max64(min64(get_thread_count(), thread_pool_count_cores()), 1)
                            : 1;
}

double host_estimate_gflops(enum type type)
{
    /* 16 cores of a Xeon with AVX-512 reach 580 GFLOP/s in double precision. */
    const int bytes = host_is_loaded ? vector_bytes : get_max_vector_bytes();
    const double per_core = bytes == 64 ? 40 : bytes == 32 ? 28 : bytes == 16 ? 10 : 3;
    return per_core * host_get_thread_count() * (is_single(type) ? 2 : 1);
}
