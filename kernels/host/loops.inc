/* The loops of loops.h for one REAL type and one VECTOR_BYTES. Complex data is pairs of reals. */

#define LANES (VECTOR_BYTES / (int64_t)sizeof(REAL))
#define ABS(x) _Generic((x), float : fabsf, double : fabs)(x)

typedef REAL NAME(vector)
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(REAL)), may_alias));

TARGET static void NAME(scale)(struct scalar alpha, struct block x)
{
    REAL *to = get_element_address(x, 0, 0);
    const REAL re = (REAL)alpha.re, im = (REAL)alpha.im;
    const int64_t length = x.rows * count_components(x.type);
    if (!is_complex(x.type) || im == 0) {
        for (int64_t i = 0; i < length; i++)
            to[i] *= re;
        return;
    }
    for (int64_t i = 0; i < length; i += 2) {
        const REAL old = to[i];
        to[i] = old * re - to[i + 1] * im;
        to[i + 1] = old * im + to[i + 1] * re;
    }
}

TARGET static void NAME(subtract)(struct block A, const void *x, struct block y)
{
    REAL *restrict to = get_element_address(y, 0, 0);
    const int64_t reals = count_components(y.type), length = y.rows * reals;
    for (int64_t j = 0; j < A.cols; j++) {
        const REAL *restrict from = get_element_address(A, 0, j);
        const REAL *factor = (const REAL *)x + j * reals;
        const REAL re = factor[0], im = factor[reals - 1];
        if (reals == 1) {
            for (int64_t i = 0; i < length; i++)
                to[i] -= from[i] * re;
            continue;
        }
        for (int64_t i = 0; i < length; i += 2) {
            to[i] -= from[i] * re - from[i + 1] * im;
            to[i + 1] -= from[i] * im + from[i + 1] * re;
        }
    }
}

TARGET static void NAME(substitute)(struct block L, struct block B)
{
    const int64_t reals = count_components(B.type), length = B.rows * reals;
    for (int64_t k = 0; k + reals < length; k += reals) {
        const REAL *l = get_element_address(L, 0, k / reals);
        REAL *b = get_element_address(B, 0, 0);
        for (int64_t j = 0; j < B.cols; j++, b += B.ld * reals) {
            const REAL re = b[k], im = b[k + reals - 1];
            for (int64_t i = k + 1; reals == 1 && i < length; i++)
                b[i] -= l[i] * re;
            for (int64_t i = k + 2; reals == 2 && i < length; i += 2) {
                b[i] -= l[i] * re - l[i + 1] * im;
                b[i + 1] -= l[i] * im + l[i + 1] * re;
            }
        }
    }
}

#define VECTOR_AT(address) (*(const NAME(vector) *)(address))

/* Partial sums of at most 128 vectors are accumulated in double precision. Only the even lanes
   contribute to the imaginary part; the shifted loads for it end before the last element. */
TARGET static struct scalar NAME(dot)(struct block x, struct block y)
{
    const REAL *a = get_element_address(x, 0, 0), *b = get_element_address(y, 0, 0);
    const int64_t reals = count_components(x.type), length = x.rows * reals;
    struct scalar sum = {0, 0};
    int64_t i = 0;
    while (i + 2 * LANES < length) {
        NAME(vector) real_sums[2] = {{0}, {0}}, imaginary_sums[2] = {{0}, {0}};
        for (const int64_t end = min64(i + 128 * LANES, length - 2 * LANES); i < end;) {
            for (int v = 0; v < 2; v++, i += LANES) {
                real_sums[v] += VECTOR_AT(a + i) * VECTOR_AT(b + i);
                if (reals == 2)
                    imaginary_sums[v] += VECTOR_AT(a + i) * VECTOR_AT(b + i + 1) -
                                         VECTOR_AT(a + i + 1) * VECTOR_AT(b + i);
            }
        }
        const NAME(vector) re = real_sums[0] + real_sums[1],
                           im = imaginary_sums[0] + imaginary_sums[1];
        for (int lane = 0; lane < LANES; lane += 2) {
            sum.re += re[lane] + re[lane + 1];
            sum.im += im[lane];
        }
    }
    for (; i < length; i++) {
        sum.re += a[i] * b[i];
        if (reals == 2 && i % 2 == 0)
            sum.im += a[i] * b[i + 1] - a[i + 1] * b[i];
    }
    return sum;
}

#define INLINED TARGET __attribute__((always_inline)) static inline

INLINED REAL NAME(short_dot)(const REAL *a, const REAL *b, int64_t first, int64_t end)
{
    NAME(vector) sums = {0};
    REAL sum = 0;
    for (; first + LANES <= end; end -= LANES)
        sums += VECTOR_AT(a + end - LANES) * VECTOR_AT(b + end - LANES);
    for (; first < end; first++)
        sum += a[first] * b[first];
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            sums[lane] += sums[lane + half];
    return sum + sums[0];
}

/* y = y + alpha x + beta z */
INLINED void NAME(short_add)(REAL alpha, const REAL *x, REAL beta, const REAL *z, REAL *y,
                             int64_t first, int64_t end)
{
    for (; first + LANES <= end; end -= LANES)
        *(NAME(vector) *)(y + end - LANES) +=
            alpha * VECTOR_AT(x + end - LANES) + beta * VECTOR_AT(z + end - LANES);
    for (; first < end; first++)
        y[first] += alpha * x[first] + beta * z[first];
}

/* rotated = -i x, which reduces the complex loops to real loops. */
INLINED void NAME(turn)(const REAL *x, REAL *rotated, int64_t length)
{
    for (int64_t i = 0; i + 1 < length; i += 2) {
        rotated[i] = x[i + 1];
        rotated[i + 1] = -x[i];
    }
}

TARGET static void NAME(project)(bool hermitian, struct block A, const void *from, void *to)
{
    const int64_t reals = count_components(A.type), length = A.rows * reals;
    const REAL *x = from, *a = get_element_address(A, 0, 0);
    REAL *y = to, rotated[2 * SMALL_ORDER] = {0};
    if (reals == 2)
        NAME(turn)(x, rotated, length);
    for (int64_t j = 0; j < A.cols * reals; j += reals) {
        y[j] = NAME(short_dot)(a + j * A.ld, x, hermitian ? j : 0, length);
        if (reals == 2)
            y[j + 1] = NAME(short_dot)(a + j * A.ld, rotated, hermitian ? j : 0, length);
    }
    for (int64_t j = 0; hermitian && j < length; j += reals) {
        const REAL *column = a + j * A.ld;
        if (reals == 2)
            NAME(turn)(column + j, rotated + j, length - j);
        NAME(short_add)
        (x[j], column, reals == 2 ? -x[j + 1] : 0, reals == 2 ? rotated : column, y, j + reals,
         length);
    }
}

TARGET static void NAME(update)(bool hermitian, const void *left, const void *right, struct block A)
{
    const int64_t reals = count_components(A.type), length = A.rows * reals;
    const REAL *x = left, *y = right;
    REAL *a = get_element_address(A, 0, 0), rotated[2][2 * SMALL_ORDER];
    if (reals == 2) {
        NAME(turn)(x, rotated[0], length);
        NAME(turn)(y, rotated[1], hermitian ? length : 0);
    }
    for (int64_t j = 0; j < A.cols * reals; j += reals) {
        REAL *column = a + j * A.ld;
        const int64_t first = hermitian ? j : 0;
        if (reals == 1) {
            NAME(short_add)
            (-y[j], x, hermitian ? -x[j] : 0, hermitian ? y : x, column, first, length);
            continue;
        }
        NAME(short_add)(-y[j], x, -y[j + 1], rotated[0], column, first, length);
        if (hermitian) {
            NAME(short_add)(-x[j], y, -x[j + 1], rotated[1], column, first, length);
            column[j + 1] = 0;
        }
    }
}

#undef INLINED

/* Whether any |re| + |im| in x exceeds `size`. The search applies this test to short chunks, and
   scans only the few chunks that contain a new maximum. */
TARGET static bool NAME(exceeds)(const REAL *x, int64_t count, int64_t reals, REAL size)
{
    int64_t found = 0;
    if (reals == 1)
        for (int64_t i = 0; i < count; i++)
            found += ABS(x[i]) > size;
    else
        for (int64_t i = 0; i < count; i++)
            found += ABS(x[2 * i]) + ABS(x[2 * i + 1]) > size;
    return found > 0;
}

TARGET static int64_t NAME(search)(struct block x, double *size)
{
    const REAL *from = get_element_address(x, 0, 0);
    const int64_t reals = count_components(x.type), run = 64;
    REAL max_size = (REAL)*size;
    int64_t index = -1;
    for (int64_t start = 0; start < x.rows; start += run) {
        const int64_t end = min64(start + run, x.rows);
        if (!NAME(exceeds)(from + start * reals, end - start, reals, max_size))
            continue;
        for (int64_t i = start; i < end; i++) {
            const REAL magnitude =
                reals == 1 ? ABS(from[i]) : ABS(from[2 * i]) + ABS(from[2 * i + 1]);
            if (magnitude > max_size) {
                max_size = magnitude;
                index = i;
            }
        }
    }
    *size = max_size;
    return index;
}

/* The product uses real arithmetic. For complex data each column a of op(A) is packed as two
   columns, a and i a, which multiply the interleaved real and imaginary parts of B.

   A tile of C fills the registers: 24 of 32 with AVX-512, otherwise 12 of 16. Packed A is a row of
   TILE_ROWS reals for each step of the sum, one tile after another. */
#define TILE_ROWS (3 * LANES)
#define TILE_COLS (VECTOR_BYTES == 64 ? 8 : 4)

TARGET static void NAME(pack)(struct block A, REAL *restrict packed)
{
    const int64_t reals = count_components(A.type), height = A.rows * reals, depth = A.cols * reals;
    for (int64_t j = 0; j < A.cols; j++) {
        const REAL *from = get_element_address(A, 0, j);
        const REAL *prefetched = get_element_address(A, 0, min64(j + 2, A.cols - 1));
        for (int64_t i = 0; i < height; i += TILE_ROWS) {
            REAL *to = packed + i * depth + j * reals * TILE_ROWS;
            for (int64_t v = 0; v < TILE_ROWS; v += 64 / sizeof(REAL))
                __builtin_prefetch(prefetched + i + v);
            if (i + TILE_ROWS <= height)
                for (int v = 0; v < 3; v++)
                    ((NAME(vector) *)to)[v] = ((const NAME(vector) *)(from + i))[v];
            else
                for (int64_t r = 0; r < TILE_ROWS; r++)
                    to[r] = i + r < height ? from[i + r] : 0;
            for (int64_t r = 0; reals == 2 && r < TILE_ROWS; r += 2) {
                to[TILE_ROWS + r] = -to[r + 1];
                to[TILE_ROWS + r + 1] = to[r];
            }
        }
    }
}

TARGET static void NAME(pack_adjoint)(struct block A, REAL *restrict packed)
{
    const int64_t reals = count_components(A.type), height = A.cols * reals, depth = A.rows * reals;
    if (height % TILE_ROWS != 0)
        memset(packed + height / TILE_ROWS * TILE_ROWS * depth, 0,
               (size_t)(TILE_ROWS * depth) * sizeof(REAL));
    for (int64_t i = 0; i < height; i += reals) {
        const REAL *from = get_element_address(A, 0, i / reals);
        REAL *to = packed + i / TILE_ROWS * TILE_ROWS * depth + i % TILE_ROWS;
        for (int64_t p = 0; p < depth; p++)
            to[p * TILE_ROWS] = from[p];
        for (int64_t p = 0; reals == 2 && p < depth; p += 2) {
            to[p * TILE_ROWS + 1] = -from[p + 1];
            to[(p + 1) * TILE_ROWS + 1] = from[p];
        }
    }
}

/* c = c - packed b, on the first `rows` by `cols` of a tile. */
TARGET static void NAME(tile)(int64_t rows, int64_t cols, int64_t depth, const REAL *packed,
                              const REAL *b, int64_t ldb, REAL *c, int64_t ldc)
{
    NAME(vector) sums[TILE_COLS][3];
    const REAL *columns[TILE_COLS];
    for (int j = 0; j < TILE_COLS; j++) {
        const int64_t valid_column = min64(j, cols - 1);
        columns[j] = b + valid_column * ldb;
        for (int v = 0; v < 3; v++) {
            sums[j][v] = (NAME(vector)){0};
            __builtin_prefetch(c + valid_column * ldc + (v + 1) * LANES - 1, 1, 2);
        }
    }
    const NAME(vector) *a = (const NAME(vector) *)packed;
    for (int64_t p = 0; p < depth; p++, a += 3)
        for (int j = 0; j < TILE_COLS; j++)
            for (int v = 0; v < 3; v++)
                sums[j][v] += a[v] * columns[j][p];

    REAL edge[TILE_COLS][TILE_ROWS];
    const bool is_full_tile = rows == TILE_ROWS && cols == TILE_COLS;
#pragma GCC unroll 8
    for (int j = 0; j < TILE_COLS; j++)
        for (int v = 0; v < 3; v++)
            if (is_full_tile)
                ((NAME(vector) *)(c + j * ldc))[v] -= sums[j][v];
            else
                ((NAME(vector) *)edge[j])[v] = sums[j][v];
    for (int64_t j = 0; !is_full_tile && j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            c[i + j * ldc] -= edge[j][i];
}

TARGET static void NAME(multiply_packed)(const REAL *packed, struct block B, struct block C)
{
    const int64_t reals = count_components(C.type), height = C.rows * reals, depth = B.rows * reals;
    for (int64_t j = 0; j < C.cols; j += TILE_COLS) {
        const REAL *b = get_element_address(B, 0, j);
        REAL *c = get_element_address(C, 0, j);
        const int64_t cols = min64(TILE_COLS, C.cols - j), ldb = B.ld * reals, ldc = C.ld * reals;
        for (int64_t i = 0; i < height; i += TILE_ROWS) {
            const int64_t rows = min64(TILE_ROWS, height - i);
            NAME(tile)(rows, cols, depth, packed + i * depth, b, ldb, c + i, ldc);
        }
    }
}

TARGET static void NAME(multiply)(char op, struct block A, struct block B, struct block C,
                                  void *scratch)
{
    const int64_t height = PACKED_HEIGHT / get_element_size(C.type);
    const int64_t depth = PACKED_DEPTH / count_components(C.type);
    for (int64_t p = 0; p < B.rows; p += depth) {
        for (int64_t i = 0; i < C.rows; i += height) {
            const int64_t m = min64(height, C.rows - i), k = min64(depth, B.rows - p);
            if (op == 'N')
                NAME(pack)(get_sub_block(A, i, p, m, k), scratch);
            else
                NAME(pack_adjoint)(get_sub_block(A, p, i, k, m), scratch);
            const struct block rows_of_B = get_sub_block(B, p, 0, k, B.cols);
            NAME(multiply_packed)(scratch, rows_of_B, get_sub_block(C, i, 0, m, C.cols));
        }
    }
}

TARGET static void NAME(stream)(char *to, const char *from, size_t bytes)
{
#ifdef STREAM
    const size_t head = (size_t)min64((int64_t)(-(uintptr_t)to % CACHE_LINE), (int64_t)bytes);
    memcpy(to, from, head);
    for (to += head, from += head, bytes -= head; bytes >= CACHE_LINE; bytes -= CACHE_LINE) {
        /* The hardware's own prefetcher stops at the end of each page. */
        if (bytes > 4096)
            __builtin_prefetch(from + 4096, 0, 2);
        for (int done = 0; done < CACHE_LINE; done += VECTOR_BYTES) {
            STREAM(to, from);
            to += VECTOR_BYTES, from += VECTOR_BYTES;
        }
    }
#endif
    memcpy(to, from, bytes);
}

static const struct loops NAME(loops) = {NAME(scale),  NAME(subtract), NAME(substitute),
                                         NAME(dot),    NAME(search),   NAME(multiply),
                                         NAME(stream), NAME(project),  NAME(update)};

#undef TILE_COLS
#undef TILE_ROWS
#undef VECTOR_AT
#undef ABS
#undef LANES
#undef REAL
