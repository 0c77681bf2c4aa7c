/* Memory accesses in PTX that C++ cannot express: predicated, ordered and asynchronous ones. */
#ifndef KERNELS_CUDA_ACCESS_CUH
#define KERNELS_CUDA_ACCESS_CUH

#include "kernels/cuda/number.cuh"

namespace hyla
{

/* Predicated accesses to global memory; load_if returns zero if `predicate` is false. Written in
   C++, each becomes a branch around its address arithmetic, and a sequence of them is several times
   slower. */
template <class T> INLINE T load_if(bool predicate, const T &target)
{
    T x = T();
    if constexpr (std::is_same_v<T, float>)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.f32 %0, [%1]; }"
                     : "+f"(x)
                     : "l"(&target), "r"(int(predicate))
                     : "memory");
    else if constexpr (std::is_same_v<T, double>)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.f64 %0, [%1]; }"
                     : "+d"(x)
                     : "l"(&target), "r"(int(predicate))
                     : "memory");
    else if constexpr (SINGLE<T>)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.f32 {%0, %1}, [%2]; }"
                     : "+f"(x.re), "+f"(x.im)
                     : "l"(&target), "r"(int(predicate))
                     : "memory");
    else
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.f64 {%0, %1}, [%2]; }"
                     : "+d"(x.re), "+d"(x.im)
                     : "l"(&target), "r"(int(predicate))
                     : "memory");
    return x;
}

template <class T> INLINE void store_if(bool predicate, T &target, T x)
{
    if constexpr (std::is_same_v<T, float>)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.global.f32 [%0], %2; }"
                     :
                     : "l"(&target), "r"(int(predicate)), "f"(x)
                     : "memory");
    else if constexpr (std::is_same_v<T, double>)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.global.f64 [%0], %2; }"
                     :
                     : "l"(&target), "r"(int(predicate)), "d"(x)
                     : "memory");
    else if constexpr (SINGLE<T>)
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.global.v2.f32 [%0], {%2, %3}; }"
                     :
                     : "l"(&target), "r"(int(predicate)), "f"(x.re), "f"(x.im)
                     : "memory");
    else
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.global.v2.f64 [%0], {%2, %3}; }"
                     :
                     : "l"(&target), "r"(int(predicate)), "d"(x.re), "d"(x.im)
                     : "memory");
}

/* Bypasses the L1 cache, to read a value that another thread block wrote. */
template <class T> INLINE T load_from_l2(const T &x)
{
    if constexpr (COMPLEX<T>) {
        using Pair = std::conditional_t<SINGLE<T>, float2, double2>;
        const Pair pair = __ldcg(reinterpret_cast<const Pair *>(&x));
        return {pair.x, pair.y};
    } else {
        return __ldcg(&x);
    }
}

/* Writes that precede a store_release are visible after the load_acquire that observes the stored
   value. */
INLINE int load_acquire(const int &target)
{
    int x;
    asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(x) : "l"(&target) : "memory");
    return x;
}

INLINE void store_release(int &target, int x)
{
    asm volatile("st.release.gpu.global.s32 [%0], %1;" : : "l"(&target), "r"(x) : "memory");
}

template <class T> INLINE void prefetch_if(bool predicate, const T &target)
{
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p prefetch.global.L2 [%0]; }"
                 :
                 : "l"(&target), "r"(int(predicate)));
}

/* Starts an asynchronous copy from global to shared memory, if `predicate` is true. */
template <class T> INLINE void copy_async_if(bool predicate, T &to, const T &from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %3, 0; @p cp.async.ca.shared.global [%0], [%1], %2; }"
        :
        : "r"(uint32_t(__cvta_generic_to_shared(&to))), "l"(&from), "n"(sizeof(T)),
          "r"(int(predicate))
        : "memory");
#else
    to = load_if(predicate, from);
#endif
}

/* Like copy_async_if, but zeroes `to` if `predicate` is false. */
template <class T> INLINE void copy_async_or_zero(bool predicate, T &to, const T &from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], %3, p; }"
        :
        : "r"(uint32_t(__cvta_generic_to_shared(&to))), "l"(&from), "r"(int(predicate)),
          "n"(sizeof(T))
        : "memory");
#else
    to = load_if(predicate, from);
#endif
}

/* Like copy_async_if, but bypasses the L1 cache. */
INLINE void copy_async_uncached_if(bool predicate, Complex<double> &to, const Complex<double> &from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }"
        :
        : "r"(uint32_t(__cvta_generic_to_shared(&to))), "l"(&from), "r"(int(predicate))
        : "memory");
#else
    if (predicate)
        to = from;
#endif
}

/* Advances `pointer` with a single addition. The compiler would otherwise recompute the address
   with a 64-bit multiplication. */
template <class T> INLINE void advance_pointer(T *&pointer, int64_t elements)
{
    asm("add.s64 %0, %0, %1;" : "+l"(pointer) : "l"(elements * int64_t(sizeof(T))));
}

/* Waits for all asynchronous copies of the calling thread. */
INLINE void wait_for_async_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Makes a group of the asynchronous copies that this thread has started since the previous
   commit. */
INLINE void commit_copy_group()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* Waits until at most the MAX_PENDING most recent groups of this thread are incomplete. */
template <int MAX_PENDING> INLINE void wait_for_copy_groups()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(MAX_PENDING) : "memory");
#endif
}

/* Returns the block's dynamic shared memory. The shuffle hides the address from the compiler, which
   would otherwise recompute it repeatedly from a slow special register. */
template <class Layout> INLINE Layout &get_shared_memory()
{
    extern __shared__ uint4 dynamic_memory[];
    const uint32_t address = read_lane(uint32_t(__cvta_generic_to_shared(dynamic_memory)), 0);
    return *static_cast<Layout *>(__cvta_shared_to_generic(address));
}

/* Programmatic dependent launch. A kernel launched with Launch::early may start as soon as the
   previous kernel in the stream has called trigger_next_kernel. It must not access memory before it
   calls wait_for_previous_kernel. */
INLINE void wait_for_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

INLINE void trigger_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

} // namespace hyla

#endif
