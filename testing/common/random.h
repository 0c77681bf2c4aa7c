/* Counter-based random numbers: any element of any stream, in any order, on any thread. */
#ifndef TESTING_COMMON_RANDOM_H
#define TESTING_COMMON_RANDOM_H

#include <stdint.h>

/* SplitMix64. The result can also serve as the identifier of a new stream. */
static inline uint64_t get_random_bits(uint64_t stream, uint64_t index)
{
    uint64_t z = stream + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Uniform between -1 and 1. */
static inline double get_random_real(uint64_t stream, uint64_t index)
{
    return (double)(int64_t)get_random_bits(stream, index) * 0x1p-63;
}

/* Returns an integer from 0 to count - 1. */
static inline int64_t get_random_index(uint64_t stream, uint64_t index, int64_t count)
{
    return (int64_t)(get_random_bits(stream, index) % (uint64_t)count);
}

#endif
