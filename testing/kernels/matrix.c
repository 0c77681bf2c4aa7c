/* Elements and test matrices. */
#include "testing/kernels/fixture.h"

#include <float.h>
#include <math.h>
#include <string.h>

static uint64_t random_state;

void seed_random(uint64_t seed)
{
    random_state = seed;
}

/* The high bits of Knuth's MMIX generator. */
int64_t next_random_index(int64_t bound)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int64_t)((random_state >> 32) * (uint64_t)bound >> 32);
}

dcomplex next_random_value(enum type type)
{
    double parts[2] = {0, 0};
    for (int i = 0; i <= is_complex(type); i++)
        parts[i] = ((double)next_random_index(1 << 23) + 0.5) / (1 << 22) - 1;
    return parts[0] + parts[1] * I;
}

double get_unit_roundoff(enum type type)
{
    return is_single(type) ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
}

double get_subnormal(enum type type)
{
    return is_single(type) ? 0x1p-134 : 0x1p-1030;
}

struct scalar to_scalar(dcomplex value)
{
    return (struct scalar){creal(value), cimag(value)};
}

dcomplex get_entry(struct block A, int64_t i, int64_t j)
{
    const void *address = get_element_address(A, i, j);
    switch (A.type) {
    case TYPE_S:
        return *(const float *)address;
    case TYPE_D:
        return *(const double *)address;
    case TYPE_C:
        return *(const float complex *)address;
    case TYPE_Z:
        return *(const dcomplex *)address;
    default:
        return *(const int *)address;
    }
}

void set_entry(struct block A, int64_t i, int64_t j, dcomplex value)
{
    void *address = get_element_address(A, i, j);
    switch (A.type) {
    case TYPE_S:
        *(float *)address = (float)creal(value);
        break;
    case TYPE_D:
        *(double *)address = creal(value);
        break;
    case TYPE_C:
        *(float complex *)address = (float complex)value;
        break;
    case TYPE_Z:
        *(dcomplex *)address = value;
        break;
    default:
        *(int *)address = (int)creal(value);
    }
}

bool have_same_bits(struct block A, int64_t i, int64_t j, struct block B, int64_t k, int64_t l)
{
    const size_t size = (size_t)get_element_size(A.type);
    return memcmp(get_element_address(A, i, j), get_element_address(B, k, l), size) == 0;
}

struct band make_triangle_band(char uplo, char diag)
{
    const int64_t skip = diag == 'U';
    return uplo == 'L' ? (struct band){skip, UNBOUNDED} : (struct band){-UNBOUNDED, -skip};
}

bool is_in_band(struct band band, int64_t i, int64_t j)
{
    return band.low <= i - j && i - j <= band.high;
}

void fill_random(struct block A, struct band band, double scale)
{
    for (int64_t j = 0; j < A.cols; j++)
        for (int64_t i = 0; i < A.rows; i++)
            if (is_in_band(band, i, j))
                set_entry(A, i, j, scale * next_random_value(A.type));
}

void fill_constant(struct block A, struct band band, dcomplex value)
{
    for (int64_t j = 0; j < A.cols; j++)
        for (int64_t i = 0; i < A.rows; i++)
            if (is_in_band(band, i, j))
                set_entry(A, i, j, value);
}

struct block create_random_block(enum type type, int64_t rows, int64_t cols)
{
    const struct block A = create_block(type, rows, cols);
    fill_random(A, make_full_band(), type == TYPE_INT ? 1e6 : 1);
    return A;
}

struct block create_random_triangle(enum type type, char uplo, char diag, int64_t n)
{
    const struct block A = create_block(type, n, n);
    fill_constant(A, make_full_band(), NAN);
    fill_random(A, make_triangle_band(uplo, 'U'), 1 / sqrt((double)n));
    for (int64_t i = 0; diag == 'N' && i < n; i++)
        set_entry(A, i, i, (i % 3 ? 2 : -2) + next_random_value(type));
    return A;
}

struct block create_block_from_values(enum type type, int64_t rows, int64_t cols,
                                      const double *values)
{
    const struct block A = create_block(type, rows, cols);
    for (int64_t i = 0; i < rows * cols; i++)
        set_entry(A, i / cols, i % cols, values[i]);
    return A;
}

void expect_values(struct block A, const double *values)
{
    for (long i = 0; i < A.rows * A.cols; i++) {
        const dcomplex actual = get_entry(A, i / A.cols, i % A.cols);
        if (!expect_true(cabs(actual - values[i]) <=
                             8 * get_unit_roundoff(A.type) * fabs(values[i]),
                         "(%ld,%ld) is %g%+gi, not %g", i / A.cols, i % A.cols, creal(actual),
                         cimag(actual), values[i]))
            return;
    }
}
