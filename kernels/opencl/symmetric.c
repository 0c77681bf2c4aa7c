/* Symmetric and Hermitian products. A diagonal leaf is a full square in scratch memory. */
#include "kernels/opencl/operations.h"

static char get_transpose_option(const struct arguments *args)
{
    return args->hermitian ? 'C' : 'T';
}

/* C = beta C + the block of the update that starts at (i, j). */
static void update_block(struct queue *queue, const struct arguments *args, int64_t i, int64_t j,
                         struct scalar beta, struct block C)
{
    const bool is_untransposed = args->transa == 'N', is_rank_2k = args->b.buffer;
    const char side = is_untransposed ? 'L' : 'R', ops[] = {'N', get_transpose_option(args)};
    const struct block A = args->a, B = is_rank_2k ? args->b : args->a;
    gemm(queue, ops[!is_untransposed], ops[is_untransposed], args->alpha,
         slice_block(side, A, i, i + C.rows), slice_block(side, B, j, j + C.cols), beta, C);
    const struct scalar second_alpha = {args->alpha.re,
                                        args->hermitian ? -args->alpha.im : args->alpha.im};
    if (is_rank_2k)
        gemm(queue, ops[!is_untransposed], ops[is_untransposed], second_alpha,
             slice_block(side, B, i, i + C.rows), slice_block(side, A, j, j + C.cols), ONE, C);
}

/* C is the diagonal block of the result that starts at row and column `offset`. */
static void update_triangle(struct queue *queue, const struct arguments *args, int64_t offset,
                            struct block C)
{
    if (C.rows <= SCRATCH_ORDER) {
        const struct block W = get_scratch_block(queue, C);
        update_block(queue, args, offset, offset, ZERO, W);
        add_band(queue, make_triangle_band(args->uplo, 'N'), args->hermitian, 'N', W, args->beta,
                 C);
        return;
    }
    const struct halves H = split_triangle(C, args->uplo, SCRATCH_ORDER);
    const int64_t row_offset = args->uplo == 'L' ? H.n1 : 0;
    update_triangle(queue, args, offset, H.first);
    update_block(queue, args, offset + row_offset, offset + H.n1 - row_offset, args->beta,
                 H.off_diagonal);
    update_triangle(queue, args, offset + H.n1, H.second);
}

void update_symmetric_rank_k(struct queue *queue, struct arguments args)
{
    if (args.hermitian)
        args.beta.im = 0;
    if (args.hermitian && !args.b.buffer)
        args.alpha.im = 0;
    update_triangle(queue, &args, 0, args.c);
}

/* C = alpha op(A) B + beta C, or with op(A) on the right. */
static void multiply_on_side(struct queue *queue, const struct arguments *args, char trans,
                             struct block A, struct block B, struct scalar beta, struct block C)
{
    if (args->side == 'L')
        gemm(queue, trans, 'N', args->alpha, A, B, beta, C);
    else
        gemm(queue, 'N', trans, args->alpha, B, A, beta, C);
}

void symm(struct queue *queue, struct arguments args)
{
    if (args.a.rows <= SCRATCH_ORDER) {
        const struct block W = get_scratch_block(queue, args.a);
        add_band(queue, make_triangle_band(args.uplo, 'N'), args.hermitian, 'N', args.a, ZERO, W);
        add_band(queue, make_triangle_band(args.uplo == 'L' ? 'U' : 'L', 'U'), false,
                 get_transpose_option(&args), args.a, ZERO, W);
        multiply_on_side(queue, &args, 'N', W, args.b, args.beta, args.c);
        return;
    }
    const struct halves H = split_triangle(args.a, args.uplo, SCRATCH_ORDER);
    const int64_t bounds[] = {0, H.n1, args.a.rows};
    struct arguments parts[2] = {args, args};
    for (int i = 0; i < 2; i++) {
        parts[i].a = i == 0 ? H.first : H.second;
        parts[i].b = slice_block(args.side, args.b, bounds[i], bounds[i + 1]);
        parts[i].c = slice_block(args.side, args.c, bounds[i], bounds[i + 1]);
        symm(queue, parts[i]);
    }
    /* Untransposed, the off-diagonal block multiplies half `from` of B and updates half `to` of
       C. */
    const int to = (args.uplo == 'L') == (args.side == 'L'), from = 1 - to;
    multiply_on_side(queue, &args, 'N', H.off_diagonal, parts[from].b, ONE, parts[to].c);
    multiply_on_side(queue, &args, get_transpose_option(&args), H.off_diagonal, parts[to].b, ONE,
                     parts[from].c);
}
