/* The arithmetic kernels. There is a program for each setting of DOUBLE and COMPLEX. */

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 pair;
#else
typedef float real;
typedef float2 pair;
#endif

#if COMPLEX

typedef pair number;

bool is_zero(number x)
{
    return x.s0 == 0 && x.s1 == 0;
}

number real_part(number x)
{
    return (number)(x.s0, 0);
}

number conjugate_if(bool conjugate, number x)
{
    return (number)(x.s0, conjugate ? -x.s1 : x.s1);
}

/* Returns x y. If x is real, an infinite y produces no NaN. */
number times(number x, number y)
{
    return x.s1 == 0 ? x.s0 * y : x.s0 * y + x.s1 * (number)(-y.s1, y.s0);
}

int exponent(number x)
{
    const real larger = fmax(fabs(x.s0), fabs(x.s1));
    return larger > 0 && isfinite(larger) ? ilogb(larger) : 0;
}

number shifted(number x, int places)
{
    return (number)(ldexp(x.s0, places), ldexp(x.s1, places));
}

/* Smith's division, on operands scaled to about 1 so that nothing overflows or is subnormal. */
number over(number x, number y)
{
    const int above = exponent(x), below = exponent(y);
    x = shifted(x, -above);
    y = shifted(y, -below);
    if (fabs(y.s0) < fabs(y.s1)) {
        x = (number)(x.s1, -x.s0);
        y = (number)(y.s1, -y.s0);
    }
    const real ratio = y.s1 / y.s0;
    return shifted(times((number)(1, -ratio), x) / (y.s0 + ratio * y.s1), above - below);
}

#else

typedef real number;

#define is_zero(x) ((x) == 0)
#define real_part(x) (x)
#define conjugate_if(conjugate, x) (x)
#define times(x, y) ((x) * (y))
#define over(x, y) ((x) / (y))

#endif

#define ZERO ((number)(0))
#define A(i, j) conjugate_if(p.conjugate, a[AT(p.a, i, j)])
#define C(i, j) c[AT(p.c, i, j)]

/* C = alpha A + beta C. A is not read if alpha = 0, nor C if beta = 0. */
kernel void add(ARGUMENTS(number, number))
{
    FOR_MY_ELEMENTS (i, j) {
        const bool is_real = p.hermitian && i == j;
        number sum = ZERO;
        if (!is_zero(beta))
            sum = times(beta, is_real ? real_part(C(i, j)) : C(i, j));
        if (!is_zero(alpha)) {
            const number term = times(alpha, is_real ? real_part(A(i, j)) : A(i, j));
            sum = is_zero(beta) ? term : sum + term;
        }
        C(i, j) = sum;
    }
}

/* For a lower triangular A of order TEAM at most. A unit diagonal is not read. */
#define LOWER(i, k) ((i) < p.rows && (k) <= (i) - p.unit ? A(i, k) : ZERO)
#define FOR_TEAM_COLUMNS(w) _Pragma("unroll") for (int w = 0; w < TEAM_COLUMNS; w++)

/* C = A^-1 C by substitution. Row k is divided by the first TEAM_COLUMNS work-items. */
kernel TEAMWORK void solve(ARGUMENTS(number, number))
{
    local number rest[TEAM_COLUMNS], solved[TEAM_COLUMNS], diagonal;
    const int i = get_local_id(0);
    const long left = get_group_id(0) * TEAM_COLUMNS;
    const int width = min(p.cols - left, (long)TEAM_COLUMNS);
    number x[TEAM_COLUMNS], next = LOWER(i, 0);
    FOR_TEAM_COLUMNS (w)
        x[w] = i < p.rows && w < width ? C(i, left + w) : ZERO;
    for (int k = 0; k < p.rows; k++) {
        const number entry = next;
        next = LOWER(i, k + 1);
        if (i == k) {
            diagonal = entry;
            FOR_TEAM_COLUMNS (w)
                rest[w] = x[w];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < TEAM_COLUMNS)
            solved[i] = p.unit ? rest[i] : over(rest[i], diagonal);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= k)
            FOR_TEAM_COLUMNS (w)
                x[w] = i == k ? solved[w] : x[w] - times(entry, solved[w]);
    }
    FOR_TEAM_COLUMNS (w)
        if (i < p.rows && w < width)
            C(i, left + w) = x[w];
}

/* C = A C */
kernel TEAMWORK void multiply(ARGUMENTS(number, number))
{
    const int i = get_local_id(0);
    const long left = get_group_id(0) * TEAM_COLUMNS;
    const int width = i < p.rows ? min(p.cols - left, (long)TEAM_COLUMNS) : 0;
    number sum[TEAM_COLUMNS];
    FOR_TEAM_COLUMNS (w)
        sum[w] = p.unit && w < width ? C(i, left + w) : ZERO;
    for (int k = 0; width > 0 && k <= i - p.unit; k++) {
        const number entry = A(i, k);
        FOR_TEAM_COLUMNS (w)
            if (w < width)
                sum[w] += times(entry, C(k, left + w));
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    FOR_TEAM_COLUMNS (w)
        if (w < width)
            C(i, left + w) = sum[w];
}

/* C = diag(A) C. A reflector with tau = 0 contributes zero, regardless of its v. */
kernel void scale_rows(ARGUMENTS(number, number))
{
    FOR_MY_ELEMENTS (i, j)
        C(i, j) = is_zero(A(i, 0)) || is_zero(A(j, 0)) ? ZERO : times(A(i, 0), C(i, j));
}

/* C = C diag(A), for a unit upper triangular C. */
kernel void scale_columns(ARGUMENTS(number, number))
{
    FOR_MY_ELEMENTS (i, j)
        C(i, j) = i < j ? times(C(i, j), A(j, 0)) : i == j ? A(j, 0) : ZERO;
}

/* Stores in c[0] the 1-based index of the first zero on A's diagonal, or 0. */
kernel void find_zero(ARGUMENTS(number, number))
{
    if (get_global_id(0) > 0)
        return;
    long i = 0;
    while (i < p.rows && !is_zero(A(i, i)))
        i++;
    *(global long *)c = i < p.rows ? i + 1 : 0;
}
