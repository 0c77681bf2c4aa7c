/* The scalars of a Householder reflector, as larfg chooses them. */
#ifndef KERNELS_CUDA_REFLECTOR_CUH
#define KERNELS_CUDA_REFLECTOR_CUH

#include "kernels/cuda/number.cuh"

namespace hyla
{

template <class T> INLINE Real<T> compute_abs_squared(T x)
{
    return real(conjugate(x) * x);
}

template <class R> constexpr int MAX_SCALE_EXPONENT = SINGLE<R> ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2;

/* Returns e such that the norm of a column whose largest entry is x neither overflows nor
   underflows after division by 2^e. */
template <class T> INLINE int get_scaling_exponent(T x)
{
    const auto biased = [](Real<T> part) {
        return SINGLE<T> ? __float_as_int(float(part)) >> 23 & 0xff
                         : __double2hiint(part) >> 20 & 0x7ff;
    };
    constexpr int LIMIT = MAX_SCALE_EXPONENT<T>;
    return min(max(max(biased(real(x)), biased(imaginary(x))) - LIMIT - 1, -LIMIT), LIMIT);
}

/* Returns 2^exponent, or zero if that would be subnormal. */
template <class R> INLINE R make_power_of_two(int exponent)
{
    const int biased = max(exponent + MAX_SCALE_EXPONENT<R> + 1, 0);
    return SINGLE<R> ? R(__int_as_float(biased << 23)) : R(__hiloint2double(biased << 20, 0));
}

/* The reflector that maps the column (alpha, x) to (beta, 0). Its vector is v = (1, v_scale x). */
template <class T> struct Reflector {
    T tau, v_scale;
    Real<T> beta;

    Reflector() = default;

    INLINE Reflector(T alpha, Real<T> squared_norm_of_x)
    {
        const bool is_identity = squared_norm_of_x == 0 && imaginary(alpha) == 0;
        const Real<T> b =
            -copysign(sqrt(compute_abs_squared(alpha) + squared_norm_of_x), real(alpha));
        beta = is_identity ? real(alpha) : b;
        tau = is_identity ? T() : make_number<T>((b - real(alpha)) / b, -imaginary(alpha) / b);
        v_scale = is_identity ? T() : reciprocal(alpha - make_number<T>(b));
    }
};

} // namespace hyla

#endif
