/* Bulge chasing, from a Hermitian band of order n and bandwidth b to a real tridiagonal matrix, or
   from a lower band to a real bidiagonal one. The bidiagonal reduction applies a reflector from
   each side in each step.

   Sweep s annihilates column s. Its step t is a reflector on the b rows from s + 1 + t b, which
   also annihilates the first column of the bulge that step t - 1 has created. A sweep's reflectors
   thus cover rows s + 1 .. n - 1 once. They are stored in those rows of column s, each with its tau
   instead of its leading 1. */
#ifndef KERNELS_HOST_CHASE_H
#define KERNELS_HOST_CHASE_H

#include "kernels/kernel.h"

enum { MAX_BANDWIDTH = 64 };

/* KERNEL_SB2ST, or KERNEL_GB2BD if `bidiagonal`, and KERNEL_APPLY_Q2, on the thread pool. */
enum status host_chase_bulges(bool bidiagonal, int64_t sweeps, struct block band,
                              struct block reflectors);
void host_apply_q2(struct block reflectors, struct block Z);

/* Step t of up to MAX_BANDWIDTH consecutive sweeps is one block reflector, I - Y V^H. */
struct chase_blocks {
    int64_t n, bandwidth;
    int64_t first_sweep, sweeps;
    int64_t first_step;
};

/* The block reflector of `step` acts on rows get_reflector_top .. get_reflector_bottom - 1. */
static inline int64_t get_reflector_top(const struct chase_blocks *layout, int64_t step)
{
    return layout->first_sweep + 1 + step * layout->bandwidth;
}

static inline int64_t get_reflector_bottom(const struct chase_blocks *layout, int64_t step)
{
    return min64(get_reflector_top(layout, step + 1) + layout->sweeps - 1, layout->n);
}

/* Fills `blocks` with V and then Y for each step in order, on the thread pool. V and Y each have
   layout->sweeps columns. */
void host_form_chase_blocks(const struct chase_blocks *layout, struct block reflectors,
                            struct block blocks);

#endif
