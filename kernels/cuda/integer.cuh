/* Products of doubles on the INT8 tensor cores: the steps of kernels/integer/product.h. */
#ifndef KERNELS_CUDA_INTEGER_CUH
#define KERNELS_CUDA_INTEGER_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/integer/product.h"

namespace hyla
{

using Moduli = struct moduli;
using Planes = struct planes;

/* integer.cu: like `run`, but uses integer arithmetic if the arguments allow it and
   multiply_integers accepts the product. */
Status run_product(Queue *queue, enum kernel kernel, const Arguments *arguments);

/* modular.cu: the `multiply` step for Hopper, which requires has_modular_product. Its sums are
   single bytes, from 0 to p - 1. */
bool has_modular_product(const Context *context);
void multiply_modular(Queue *queue, const Moduli *moduli, int parts, Planes A, Planes B,
                      Planes sums);

} // namespace hyla

#endif
