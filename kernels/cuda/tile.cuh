/* Small matrices in the registers of a warp or a thread. */
#ifndef KERNELS_CUDA_TILE_CUH
#define KERNELS_CUDA_TILE_CUH

#include "kernels/cuda/access.cuh"

namespace hyla
{

/* One warp's M x K operand of a product, in the fragment layout of the FP64 tensor cores. */
template <class T, int M, int K> struct Operand {
    T registers[K / 4][M / 8];

    Operand() = default;

    /* Loads the rows i of A for which predicate(i) is true, and zeroes the others. */
    template <class Predicate> INLINE Operand(View<T> A, Predicate predicate)
    {
        const int lane = threadIdx.x % 32;
        const View<T> lane_view = A.from(lane / 4, lane % 4);
#pragma unroll
        for (int k = 0; k < K / 4; k++)
#pragma unroll
            for (int i = 0; i < M / 8; i++)
                registers[k][i] = load_if(predicate(8 * i + lane / 4), lane_view(8 * i, 4 * k));
    }

    template <class Transform> INLINE Operand map_elements(Transform transform) const
    {
        Operand result;
#pragma unroll
        for (int k = 0; k < K / 4; k++)
#pragma unroll
            for (int i = 0; i < M / 8; i++)
                result.registers[k][i] = transform(registers[k][i]);
        return result;
    }

    template <class Element> INLINE explicit Operand(Element element)
    {
        const int lane = threadIdx.x % 32;
#pragma unroll
        for (int k = 0; k < K / 4; k++)
#pragma unroll
            for (int i = 0; i < M / 8; i++)
                registers[k][i] = element(8 * i + lane / 4, 4 * k + lane % 4);
    }
};

#if __CUDA_ARCH__ >= 800
template <class T> constexpr bool ON_TENSOR_CORES = !SINGLE<T>;
#else
template <class T> constexpr bool ON_TENSOR_CORES = false;
#endif

/* Adds the product of a 16 x 4 and a 4 x 8 matrix, in IEEE double precision, to the 2 x 2
   accumulators of each lane. */
INLINE void multiply_add_mma(double a0, double a1, double b, double &c00, double &c01, double &c10,
                             double &c11)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
        : "d"(a0), "d"(a1), "d"(b));
#else
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
        : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
        : "d"(a0), "d"(a1), "d"(b));
#endif
}

/* One warp's M x N result. M is a multiple of 16 and N of 8. */
template <class T, int M, int N> struct Tile {
    T registers[M / 8][N / 8][2];

    /* Calls visit(i, j, element) for this lane's elements. */
    template <class Visit> INLINE void for_each_element(Visit visit)
    {
        const int lane = threadIdx.x % 32;
#pragma unroll
        for (int j = 0; j < N / 4; j++)
#pragma unroll
            for (int i = 0; i < M / 8; i++)
                visit(8 * i + lane / 4, 8 * (j / 2) + 2 * (lane % 4) + j % 2,
                      registers[i][j / 2][j % 2]);
    }

    /* Calls visit(i, j, element, A(i, j)) for this lane's elements, with less address arithmetic
       than indexing A in the visitor. */
    template <class Visit> INLINE void for_each_element(View<T> A, Visit visit)
    {
        const int row_offset = threadIdx.x % 32 / 4, col_offset = threadIdx.x % 4 * 2;
        const View<T> lane_view = A.from(row_offset, col_offset);
#pragma unroll
        for (int j = 0; j < N / 4; j++)
#pragma unroll
            for (int i = 0; i < M / 8; i++) {
                const int column = 8 * (j / 2) + j % 2;
                visit(8 * i + row_offset, column + col_offset, registers[i][j / 2][j % 2],
                      lane_view(8 * i, column));
            }
    }

    template <class Predicate> INLINE void load(View<T> A, Predicate predicate)
    {
        for_each_element(A,
                         [&](int i, int j, T &x, const T &a) { x = load_if(predicate(i, j), a); });
    }

    template <class Predicate> INLINE void store(View<T> A, Predicate predicate)
    {
        for_each_element(A,
                         [&](int i, int j, const T &x, T &a) { store_if(predicate(i, j), a, x); });
    }

    /* Adds A B^T. */
    template <int K> INLINE void add(const Operand<T, M, K> &A, const Operand<T, N, K> &B)
    {
#if __CUDA_ARCH__ >= 900
        if constexpr (M == 16 && N == 8 && K == 8 && std::is_same_v<T, double>)
            asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
                "{%8,%9}, {%0,%1,%2,%3};"
                : "+d"(registers[0][0][0]), "+d"(registers[0][0][1]), "+d"(registers[1][0][0]),
                  "+d"(registers[1][0][1])
                : "d"(A.registers[0][0]), "d"(A.registers[0][1]), "d"(A.registers[1][0]),
                  "d"(A.registers[1][1]), "d"(B.registers[0][0]), "d"(B.registers[1][0]));
        else
#endif
        {
#pragma unroll
            for (int k = 0; k < K / 4; k++)
                if constexpr (ON_TENSOR_CORES<T>)
                    add_on_tensor_cores(A.registers[k], B.registers[k]);
                else
                    add_by_shuffles(A.registers[k], B.registers[k]);
        }
    }

  private:
    INLINE void add_on_tensor_cores(const T (&a)[M / 8], const T (&b)[N / 8])
    {
#pragma unroll
        for (int i = 0; i < M / 8; i += 2)
#pragma unroll
            for (int j = 0; j < N / 8; j++) {
                const T a0 = a[i], a1 = a[i + 1];
                T(&c0)[2] = registers[i][j], (&c1)[2] = registers[i + 1][j];
                if constexpr (COMPLEX<T>) {
                    multiply_add_mma(a0.re, a1.re, b[j].re, c0[0].re, c0[1].re, c1[0].re, c1[1].re);
                    multiply_add_mma(a0.re, a1.re, b[j].im, c0[0].im, c0[1].im, c1[0].im, c1[1].im);
                    multiply_add_mma(a0.im, a1.im, -b[j].im, c0[0].re, c0[1].re, c1[0].re,
                                     c1[1].re);
                    multiply_add_mma(a0.im, a1.im, b[j].re, c0[0].im, c0[1].im, c1[0].im, c1[1].im);
                } else {
                    multiply_add_mma(a0, a1, b[j], c0[0], c0[1], c1[0], c1[1]);
                }
            }
    }

    INLINE void add_by_shuffles(const T (&a)[M / 8], const T (&b)[N / 8])
    {
        const int lane = threadIdx.x % 32;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            T left[M / 8];
#pragma unroll
            for (int i = 0; i < M / 8; i++)
                left[i] = read_lane(a[i], lane / 4 * 4 + k);
#pragma unroll
            for (int j = 0; j < N / 4; j++) {
                const T right = read_lane(b[j / 2], 4 * (2 * (lane % 4) + j % 2) + k);
#pragma unroll
                for (int i = 0; i < M / 8; i++)
                    registers[i][j / 2][j % 2] =
                        multiply_add(left[i], right, registers[i][j / 2][j % 2]);
            }
        }
    }
};

/* x = L^-1 x, in one thread. below(i, k) returns L(i, k) for i > k. `divisors` is the diagonal of
   L, or NULL for a unit diagonal. */
template <class T, int N, class Below>
INLINE void substitute_forward(T (&x)[N], Below below, const Divisor<T> *divisors = nullptr)
{
#pragma unroll
    for (int k = 0; k < N; k++) {
        if (divisors)
            x[k] = divisors[k].divide(x[k]);
#pragma unroll
        for (int i = k + 1; i < N; i++)
            x[i] = multiply_add(-x[k], below(i, k), x[i]);
    }
}

} // namespace hyla

#endif
