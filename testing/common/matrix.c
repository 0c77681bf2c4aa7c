#include "testing/common/matrix.h"

#include "testing/common/program.h"

#include <stdlib.h>
#include <string.h>

bool is_complex(char type)
{
    return type == 'c' || type == 'z';
}

size_t get_type_bytes(char type)
{
    return type == 'z' ? 16 : type == 'd' || type == 'c' ? 8 : 4;
}

double get_epsilon(char type)
{
    return type == 's' || type == 'c' ? 0x1p-24 : 0x1p-53;
}

void *locate_element(struct matrix A, int64_t i, int64_t j)
{
    return (char *)A.a + (i + j * A.ld) * (int64_t)get_type_bytes(A.type);
}

struct matrix get_leading_block(struct matrix A, int64_t m, int64_t n)
{
    A.m = m;
    A.n = n;
    return A;
}

void load_rows(struct matrix A, struct row_range rows, int64_t j, double complex *x)
{
    const void *a = locate_element(A, rows.first, j);
    int64_t count = rows.end - rows.first;
    if (A.type == 's')
        for (int64_t i = 0; i < count; i++)
            x[i] = ((const float *)a)[i];
    else if (A.type == 'd')
        for (int64_t i = 0; i < count; i++)
            x[i] = ((const double *)a)[i];
    else if (A.type == 'c')
        for (int64_t i = 0; i < count; i++)
            x[i] = ((const float complex *)a)[i];
    else
        for (int64_t i = 0; i < count; i++)
            x[i] = ((const double complex *)a)[i];
}

void store_rows(struct matrix A, struct row_range rows, int64_t j, const double complex *x)
{
    void *a = locate_element(A, rows.first, j);
    int64_t count = rows.end - rows.first;
    if (A.type == 's')
        for (int64_t i = 0; i < count; i++)
            ((float *)a)[i] = (float)creal(x[i]);
    else if (A.type == 'd')
        for (int64_t i = 0; i < count; i++)
            ((double *)a)[i] = creal(x[i]);
    else if (A.type == 'c')
        for (int64_t i = 0; i < count; i++)
            ((float complex *)a)[i] = (float complex)x[i];
    else
        for (int64_t i = 0; i < count; i++)
            ((double complex *)a)[i] = x[i];
}

double complex get_element(struct matrix A, int64_t i, int64_t j)
{
    double complex value = 0;
    load_rows(A, (struct row_range){i, i + 1}, j, &value);
    return value;
}

void set_element(struct matrix A, int64_t i, int64_t j, double complex value)
{
    store_rows(A, (struct row_range){i, i + 1}, j, &value);
}

static void convert_column(int64_t j, void *context)
{
    const struct matrix *pair = context;
    double complex x[STRIP_LENGTH];
    for (int64_t i = 0; i < pair[0].m; i += STRIP_LENGTH) {
        struct row_range rows = {i, min_i64(i + STRIP_LENGTH, pair[0].m)};
        load_rows(pair[0], rows, j, x);
        store_rows(pair[1], rows, j, x);
    }
}

void convert_matrix(struct matrix A, struct matrix B)
{
    struct matrix pair[] = {A, B};
    parallel_for(A.n, A.m * A.n, convert_column, pair);
}

struct row_range get_triangle_rows(char uplo, bool with_diagonal, int64_t m, int64_t j)
{
    if (uplo == 'L')
        return (struct row_range){min_i64(j + !with_diagonal, m), m};
    if (uplo == 'U')
        return (struct row_range){0, min_i64(j + with_diagonal, m)};
    return (struct row_range){0, m};
}

static struct scratch {
    struct scratch *next;
    double complex elements[];
} * scratch_list;

struct matrix allocate_scratch(int64_t m, int64_t n)
{
    /* The extra column is padding for OpenBLAS's complex kernels, some of which read past the last
       column. */
    int64_t ld = max_i64(m, 1);
    struct scratch *block =
        allocate_or_exit(1, sizeof *block + ld * (n + 1) * sizeof(double complex));
    block->next = scratch_list;
    scratch_list = block;
    return (struct matrix){'z', m, n, ld, block->elements};
}

void free_all_scratch(void)
{
    while (scratch_list) {
        struct scratch *block = scratch_list;
        scratch_list = block->next;
        free(block);
    }
}
