/* Tests when Hyla initializes NVIDIA's driver, using the mock driver. The arguments are steps, run
   in order. cuda_initialization.sh checks the messages. */
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

#include <cuda.h>

static bool is_initialized(void)
{
    int count;
    return cuDeviceGetCount(&count) == CUDA_SUCCESS;
}

/* The matrix is outside the heap, so Hyla must query its memory type. */
static void call_without_cuda_device(void)
{
    double matrix = 4;
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_OFFLOAD", "always");
    CHECK(hdpotrf('L', 1, &matrix, 1) == 0 && matrix == 2 && get_offload_count() == 1);
    CHECK(!is_initialized());
}

/* The mock cannot open a GPU, so this names one that is absent. */
static void load_cuda_backend(void)
{
    set_setting("HYLA_DEVICES", "cuda:9");
    capture_stderr();
    CHECK_EQUAL(hyla_start(), HYLA_ERROR_NO_DEVICE);
    CHECK(is_one_line(end_stderr_capture(), "hyla: HYLA_DEVICES: cuda:9 cannot be used"));
    CHECK(is_initialized());
}

static void fork_and_wait(void)
{
    const pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(wait_for_child_success(child));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "call") == 0)
            call_without_cuda_device();
        else if (strcmp(argv[i], "load") == 0)
            load_cuda_backend();
        else if (strcmp(argv[i], "cuInit") == 0)
            CHECK_EQUAL(cuInit(0), CUDA_SUCCESS);
        else if (strcmp(argv[i], "fork") == 0)
            fork_and_wait();
        else
            CHECK(strchr(argv[i], '=') && putenv(argv[i]) == 0);
    }
    return check_status();
}
