/* Declarations shared by the two source files of mock.so. */
#ifndef TESTING_OPENCL_MOCK_H
#define TESTING_OPENCL_MOCK_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

/* The output arguments of a clGet...Info query. */
struct reply {
    void *value;
    size_t capacity, *size;
};

/* Writes the property `param_name` of a mock GPU to `reply`. Returns false if `device` is not
   mocked, or if PoCL must supply that property. */
bool get_mock_gpu_info(cl_device_id device, cl_device_info param_name, struct reply reply);

#endif
