/* Compiles loops.inc for each precision and vector width. */

/* In ISO mode GCC fuses no multiply-adds, and at -O2 it vectorizes few loops. */
#ifndef __clang__
#pragma GCC optimize("O3", "fp-contract=fast")
#endif

#include "kernels/host/loops.h"

#include <math.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define STREAM_16(to, from) _mm_stream_si128((void *)(to), _mm_loadu_si128((const void *)(from)))
#define STREAM_32(to, from)                                                                        \
    _mm256_stream_si256((void *)(to), _mm256_loadu_si256((const void *)(from)))
#define STREAM_64(to, from) _mm512_stream_si512((void *)(to), _mm512_loadu_si512(from))
#define STREAM_OF(bytes) STREAM_##bytes
#define STREAM_WITH(bytes) STREAM_OF(bytes)
#define STREAM STREAM_WITH(VECTOR_BYTES)
#endif

/* A product works on a packed block of A of PACKED_HEIGHT bytes by PACKED_DEPTH real columns, 384
   KiB, which stays in the level-2 cache. */
enum { PACKED_HEIGHT = 1536, PACKED_DEPTH = 256 };

static int64_t count_components(enum type type)
{
    return is_complex(type) ? 2 : 1;
}

#define JOIN(name, real, bytes) name##_##real##_##bytes
#define VARIANT(name, real, bytes) JOIN(name, real, bytes)
#define NAME(name) VARIANT(name, REAL, VECTOR_BYTES)

#define TARGET
#define VECTOR_BYTES 16
#define REAL float
#include "kernels/host/loops.inc"
#define REAL double
#include "kernels/host/loops.inc"
#undef VECTOR_BYTES
#undef TARGET

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#define REAL float
#include "kernels/host/loops.inc"
#define REAL double
#include "kernels/host/loops.inc"
#undef VECTOR_BYTES
#undef TARGET

#define TARGET __attribute__((target("avx512f,avx512vl,avx512dq,fma")))
#define VECTOR_BYTES 64
#define REAL float
#include "kernels/host/loops.inc"
#define REAL double
#include "kernels/host/loops.inc"
#endif

static const struct loops *const variants[][2] = {
    {&loops_double_16, &loops_float_16},
#ifdef __x86_64__
    {&loops_double_32, &loops_float_32},
    {&loops_double_64, &loops_float_64},
#endif
};

static int variant_index;

const struct loops *get_vector_loops(enum type type)
{
    return variants[variant_index][is_single(type)];
}

void end_streaming(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

int64_t get_multiply_scratch_bytes(enum type type, int64_t depth)
{
    return PACKED_HEIGHT * min64(depth * count_components(type), PACKED_DEPTH);
}

int get_max_vector_bytes(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
        return 64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return 32;
#endif
    return 16;
}

void set_vector_bytes(int bytes)
{
    variant_index = bytes / 32;
}
