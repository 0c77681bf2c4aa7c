/* Hyla's OpenCL programs. Each is built at first use, from the cache if possible. */
#include "kernels/opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Defines a string that holds parameters.h and then another file. */
#define SOURCE(name, file)                                                                         \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"kernels/opencl/parameters.h\"\n"                                            \
            ".incbin \"kernels/opencl/" file "\"\n"                                                \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern __attribute__((visibility("hidden"))) const char name[]

SOURCE(moves_source, "moves.cl");
SOURCE(numbers_source, "numbers.cl");

static void report_build_log(const struct device *device, cl_program program)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = size > 1 ? malloc(size) : NULL;
    if (log && clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL) ==
                   CL_SUCCESS)
        set_last_error(STATUS_FAILED, "compiling: %s", log);
    free(log);
}

/* Builds a newly created `program`; `result` is the code from its creation. On failure it releases
   the program and returns NULL. */
static cl_program build_program(const struct device *device, cl_program program, cl_int result,
                                const char *options)
{
    if (!check_result(result, "creating a program"))
        return NULL;
    if (check_result(clBuildProgram(program, 1, &device->id, options, NULL, NULL), "compiling"))
        return program;
    report_build_log(device, program);
    clReleaseProgram(program);
    return NULL;
}

cl_program compile_program(const struct device *device, const char *source, const char *options)
{
    cl_int result;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &result);
    return build_program(device, program, result, options);
}

static cl_program load_cached_program(const struct device *device, uint64_t key,
                                      const char *options)
{
    size_t size;
    unsigned char *binary = cache_read(key, &size);
    if (!binary)
        return NULL;
    cl_int result;
    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                   (const unsigned char **)&binary, NULL, &result);
    free(binary);
    return build_program(device, program, result, options);
}

static void store_cached_program(cl_program program, uint64_t key)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size > 0 ? calloc(size, 1) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        cache_write(key, binary, size);
    free(binary);
}

static uint64_t compute_program_key(const struct device *device, const char *source,
                                    const char *options)
{
    static const cl_device_info properties[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION,
                                                CL_DRIVER_VERSION};
    uint64_t key = hash_bytes(hash_bytes(0, source, strlen(source)), options, strlen(options));
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        char text[512];
        get_device_string(device->id, properties[i], text, sizeof text);
        key = hash_bytes(key, text, strlen(text));
    }
    return key;
}

uint64_t hash_programs(const struct device *device)
{
    return compute_program_key(device, moves_source, "") ^
           compute_program_key(device, numbers_source, "");
}

/* Unless asked, OpenCL divides floats with an error of up to 2.5 units in the last place. */
static const char *get_division_option(const struct device *device)
{
    cl_device_fp_config config = 0;
    clGetDeviceInfo(device->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config, NULL);
    return config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                                        : "";
}

static cl_program load_or_compile_program(const struct device *device, int program_index)
{
    const char *source = program_index == PROGRAM_MOVES ? moves_source : numbers_source;
    char options[128];
    const int length = snprintf(options, sizeof options, "-w -DTEAM=%d", device->work_group_size);
    if (program_index != PROGRAM_MOVES)
        snprintf(options + length, sizeof options - (size_t)length, " -DDOUBLE=%d -DCOMPLEX=%d %s",
                 !is_single(program_index), is_complex(program_index), get_division_option(device));
    const uint64_t key = compute_program_key(device, source, options);
    cl_program program = load_cached_program(device, key, options);
    if (!program && (program = compile_program(device, source, options)))
        store_cached_program(program, key);
    return program;
}

/* Builds are serialized, so that the second of two identical devices finds the binary in the
   cache. */
cl_program get_program(struct device *device, int program)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!device->programs[program])
        device->programs[program] = load_or_compile_program(device, program);
    cl_program found = device->programs[program];
    pthread_mutex_unlock(&lock);
    return found;
}
