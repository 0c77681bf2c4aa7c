#include "src/mpi/cuda_support.h"

#include <dlfcn.h>
#include <hyla.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Only later versions of Open MPI and MPICH define this function. */
__attribute__((weak)) int
MPIX_Query_cuda_support(void); // NOLINT(readability-redundant-declaration)

#ifdef OPEN_MPI
enum { IS_OPEN_MPI = true };
#else
enum { IS_OPEN_MPI = false };
#endif

static bool is_device_transport_requested(void)
{
    char transport[16];
    return hyla_get("HYLA_TRANSPORT", transport, sizeof transport) == 0 &&
           strcmp(transport, "device") == 0;
}

/* conda-forge's builds of Open MPI 4 set the parameter opal_cuda_support to 0. Version 5 ignores
   it, and selects an accelerator component instead. */
static bool is_disabled_by_parameter(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    const char *version = strstr(text, "Open MPI v");
    const bool *is_enabled = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    return version && strtol(version + strlen("Open MPI v"), NULL, 10) < 5 && is_enabled &&
           !*is_enabled;
}

bool can_pass_device_memory(void)
{
    if (!MPIX_Query_cuda_support || !MPIX_Query_cuda_support())
        return false;
    return !IS_OPEN_MPI || (is_device_transport_requested() && !is_disabled_by_parameter());
}

/* Makes the context that owns `buffer` current. Returns false if it is not CUDA's memory. */
static bool push_owning_context(void *driver, const void *buffer)
{
    enum { CU_POINTER_ATTRIBUTE_CONTEXT = 1 };
    int (*get_attribute)(void *, int, uint64_t) =
        (int (*)(void *, int, uint64_t))dlsym(driver, "cuPointerGetAttribute");
    int (*push_context)(void *) = (int (*)(void *))dlsym(driver, "cuCtxPushCurrent_v2");
    void *context = NULL;
    return get_attribute && push_context &&
           get_attribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, (uintptr_t)buffer) == 0 &&
           push_context(context) == 0;
}

static void pop_context(void *driver)
{
    void *context;
    ((int (*)(void **))dlsym(driver, "cuCtxPopCurrent_v2"))(&context);
}

int initialize_mpi(int *argc, char ***argv)
{
    void *buffer =
        IS_OPEN_MPI && is_device_transport_requested() ? hyla_malloc(HYLA_MEMORY_DEVICE, 1) : NULL;
    void *driver = buffer ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const bool has_context = driver && push_owning_context(driver, buffer);
    const int error = MPI_Init(argc, argv);
    if (has_context)
        pop_context(driver);
    if (driver)
        dlclose(driver);
    hyla_free(buffer);
    return error;
}
