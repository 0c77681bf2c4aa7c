/* Arithmetic that is generic over the four element types, and typed views of blocks. */
#ifndef KERNELS_CUDA_NUMBER_CUH
#define KERNELS_CUDA_NUMBER_CUH

#include "kernels/cuda/device.cuh"

#include <cfloat>
#include <type_traits>

#define INLINE __device__ __forceinline__

namespace hyla
{

constexpr unsigned ALL_LANES = 0xffffffff;

template <class R> struct alignas(2 * sizeof(R)) Complex {
    R re, im;
};

template <class T> struct RealPart {
    using type = T;
};
template <class R> struct RealPart<Complex<R>> {
    using type = R;
};
template <class T> using Real = typename RealPart<T>::type;

template <class T> constexpr bool COMPLEX = !std::is_same_v<T, Real<T>>;
template <class T> constexpr bool SINGLE = sizeof(Real<T>) == 4;
template <class T> constexpr Real<T> EPSILON = SINGLE<T> ? FLT_EPSILON : DBL_EPSILON;
template <class T> constexpr Real<T> MIN_NORMAL = SINGLE<T> ? FLT_MIN : DBL_MIN;

/* Calls `work` with a zero of the element type. Throws a Failure for TYPE_INT. */
template <class Work> void dispatch_by_type(Type type, Work work)
{
    switch (type) {
    case TYPE_S:
        return work(float());
    case TYPE_D:
        return work(double());
    case TYPE_C:
        return work(Complex<float>());
    case TYPE_Z:
        return work(Complex<double>());
    case TYPE_INT:
        break;
    }
    throw_failure(STATUS_FAILED, "enqueueing a kernel", "it does not take integers");
}

template <class T> __host__ INLINE T make_number(Real<T> re, Real<T> im = 0)
{
    if constexpr (COMPLEX<T>)
        return {re, im};
    else
        return re;
}

template <class T> T make_number(Scalar x)
{
    return make_number<T>(Real<T>(x.re), Real<T>(x.im));
}

template <class T> INLINE Real<T> real(T x)
{
    if constexpr (COMPLEX<T>)
        return x.re;
    else
        return x;
}

template <class T> INLINE Real<T> imaginary(T x)
{
    if constexpr (COMPLEX<T>)
        return x.im;
    else
        return 0;
}

template <class T> INLINE T conjugate(T x)
{
    return make_number<T>(real(x), -imaginary(x));
}

template <class R> INLINE Complex<R> operator-(Complex<R> x)
{
    return {-x.re, -x.im};
}

template <class R> INLINE Complex<R> operator+(Complex<R> x, Complex<R> y)
{
    return {x.re + y.re, x.im + y.im};
}

template <class R> INLINE Complex<R> operator-(Complex<R> x, Complex<R> y)
{
    return {x.re - y.re, x.im - y.im};
}

template <class R> INLINE Complex<R> operator*(Complex<R> x, R y)
{
    return {x.re * y, x.im * y};
}

template <class R> INLINE Complex<R> operator*(Complex<R> x, Complex<R> y)
{
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

/* x y + z */
template <class T> INLINE T multiply_add(T x, T y, T z)
{
    if constexpr (COMPLEX<T>)
        return {fma(-x.im, y.im, fma(x.re, y.re, z.re)), fma(x.im, y.re, fma(x.re, y.im, z.im))};
    else
        return fma(x, y, z);
}

/* Returns alpha x. If alpha is real, an infinite part of x does not make the other part NaN. */
template <class T> INLINE T scale_number(T alpha, T x)
{
    return imaginary(alpha) == 0 ? x * real(alpha) : x * alpha;
}

template <class T> INLINE bool is_zero(T x)
{
    return real(x) == 0 && imaginary(x) == 0;
}

/* |re| + |im|, by which LAPACK chooses pivots. */
template <class T> INLINE Real<T> magnitude(T x)
{
    if constexpr (COMPLEX<T>)
        return fabs(x.re) + fabs(x.im);
    else
        return fabs(x);
}

template <class T> INLINE Real<T> modulus(T x)
{
    if constexpr (COMPLEX<T>)
        return hypot(x.re, x.im);
    else
        return fabs(x);
}

template <class T> INLINE T reciprocal(T x)
{
    if constexpr (COMPLEX<T>) { /* Smith's method */
        const bool is_real_larger = fabs(x.re) >= fabs(x.im);
        const Real<T> large = is_real_larger ? x.re : x.im, small = is_real_larger ? x.im : x.re;
        const Real<T> ratio = small / large, inverse = 1 / fma(small, ratio, large);
        return is_real_larger ? T{inverse, -ratio * inverse} : T{ratio * inverse, -inverse};
    } else {
        return 1 / x;
    }
}

/* Division by multiplication, x / d = (x s) (1 / (d s)). The power of two s keeps the reciprocal
   of a subnormal or huge d in range. */
template <class T> struct Divisor {
    T inverse;
    Real<T> scale;

    Divisor() = default;
    INLINE explicit Divisor(T d)
    {
        constexpr Real<T> SAFE_MIN = 2 * MIN_NORMAL<T>;
        const Real<T> size = magnitude(d);
        scale = size < SAFE_MIN ? 4 / EPSILON<T> : size > 1 / SAFE_MIN ? Real<T>(0.125) : 1;
        inverse = reciprocal(d * scale);
    }

    INLINE T divide(T x) const
    {
        return x * scale * inverse;
    }
};

/* Selects by value. Selecting between references to array elements would move the array from
   registers to local memory. */
template <class T> INLINE T select_value(bool first, T x, T y)
{
    return make_number<T>(first ? real(x) : real(y), first ? imaginary(x) : imaginary(y));
}

/* Returns the value of x in `lane`. All lanes of the warp must call it. */
template <class T> INLINE T read_lane(T x, int lane)
{
    if constexpr (COMPLEX<T>)
        return {read_lane(x.re, lane), read_lane(x.im, lane)};
    else
        return __shfl_sync(ALL_LANES, x, lane);
}

/* A matrix with any strides, so that one kernel serves both triangles and all transpositions. */
template <class T> struct View {
    T *origin;
    int64_t row_step, col_step;

    __host__ INLINE View(T *first_element, int64_t row_stride, int64_t column_stride)
        : origin(first_element), row_step(row_stride), col_step(column_stride)
    {
    }

    explicit View(Block A) : View(static_cast<T *>(get_element_address(A, 0, 0)), 1, A.ld)
    {
    }

    __host__ INLINE T &operator()(int64_t i, int64_t j) const
    {
        return origin[i * row_step + j * col_step];
    }

    INLINE View from(int64_t i, int64_t j) const
    {
        return {&(*this)(i, j), row_step, col_step};
    }

    __host__ INLINE View transposed() const
    {
        return {origin, col_step, row_step};
    }

    void reverse_rows(int64_t rows)
    {
        origin += (rows - 1) * row_step;
        row_step = -row_step;
    }

    void reverse_columns(int64_t cols)
    {
        origin += (cols - 1) * col_step;
        col_step = -col_step;
    }
};

/* A block with its element type. */
template <class T> struct Matrix {
    T *origin;
    int64_t rows, cols, ld;

    Matrix(Block A)
        : origin(static_cast<T *>(get_element_address(A, 0, 0))), rows(A.rows), cols(A.cols),
          ld(A.ld)
    {
    }

    INLINE T &operator()(int64_t i, int64_t j = 0) const
    {
        return origin[i + j * ld];
    }

    INLINE View<T> from(int64_t i, int64_t j) const
    {
        return {&(*this)(i, j), 1, ld};
    }
};

} // namespace hyla

#endif
