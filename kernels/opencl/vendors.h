/* The PCI vendor IDs of GPU vendors. */
#ifndef KERNELS_OPENCL_VENDORS_H
#define KERNELS_OPENCL_VENDORS_H

enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de, VENDOR_INTEL = 0x8086 };

#endif
