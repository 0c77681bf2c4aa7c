/* The state of NVIDIA's driver in this process. After cuInit, a forked child cannot use CUDA and a
   change of CUDA_VISIBLE_DEVICES has no effect. The driver cannot be uninitialized. */
#ifndef SRC_MACHINE_CUDA_DRIVER_H
#define SRC_MACHINE_CUDA_DRIVER_H

#include <stdbool.h>

/* Neither loads nor initializes the driver. */
bool is_cuda_driver_initialized(void);

/* Records that Hyla, and not the program, has just initialized the driver. If the program uses the
   standard BLAS and LAPACK names, its next fork prints one warning that explains the
   restriction. */
void record_cuda_initialization(void);

/* Prints one line if CUDA_VISIBLE_DEVICES has changed since record_cuda_initialization. It also
   runs at exit. */
void check_visible_devices(void);

#endif
