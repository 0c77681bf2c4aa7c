/* Copies, fills, swaps and scans. */
#include "kernels/opencl/operations.h"

void copy_band(struct queue *queue, struct band band, struct block A, struct block C)
{
    launch_kernel(queue, ENTRY_COPY, make_elementwise_launch(band, A, C));
}

void set_band(struct queue *queue, struct band band, struct scalar alpha, struct scalar beta,
              struct block C)
{
    struct launch x = make_elementwise_launch(band, C, C);
    x.alpha = alpha;
    x.beta = beta;
    launch_kernel(queue, ENTRY_SET, x);
}

void add_band(struct queue *queue, struct band band, bool hermitian, char trans, struct block A,
              struct scalar beta, struct block C)
{
    struct launch x = make_elementwise_launch(band, A, C);
    x.p.a = make_layout(A, trans != 'N');
    x.p.conjugate = trans == 'C';
    x.p.hermitian = hermitian;
    x.alpha = ONE;
    x.beta = beta;
    launch_kernel(queue, ENTRY_ADD, x);
}

void scale_band(struct queue *queue, struct band band, bool hermitian, struct scalar alpha,
                struct block C)
{
    struct launch x = make_elementwise_launch(band, C, C);
    x.p.hermitian = hermitian;
    x.beta = alpha;
    if (hermitian || !scalar_equals(alpha, 1))
        launch_kernel(queue, ENTRY_ADD, x);
}

void apply_swaps(struct queue *queue, char side, bool backward, struct block pivots, int64_t first,
                 struct block C)
{
    const int64_t length = side == 'L' ? C.cols : C.rows;
    launch_kernel(queue, ENTRY_SWAP,
                  (struct launch){.type = C.type,
                                  .p = {.rows = pivots.rows,
                                        .cols = length,
                                        .a = make_layout(pivots, false),
                                        .c = make_layout(C, side == 'R'),
                                        .first = first,
                                        .backward = backward},
                                  .a = pivots.buffer,
                                  .c = C.buffer,
                                  .work_group_count = ceil_div(length * get_element_size(C.type),
                                                               sizeof(cl_uint[TEAM_WORDS]))});
}

void gather_or_scatter(struct queue *queue, char side, bool scatters, struct block A,
                       struct block indices, struct block C)
{
    const struct block packed = scatters ? A : C;
    const struct index_lists lists = get_index_lists(side, indices, packed);
    struct launch x = make_elementwise_launch(make_full_band(), A,
                                              get_sub_block(C, 0, 0, packed.rows, packed.cols));
    x.p.backward = scatters;
    x.p.row_list = lists.rows < 0 ? -1 : indices.offset + lists.rows;
    x.p.column_list = lists.cols < 0 ? -1 : indices.offset + lists.cols;
    x.indices = indices.buffer;
    launch_kernel(queue, ENTRY_GATHER, x);
}

/* One work-item writes the result to the scratch buffer, from which it is downloaded. */
void find_zero(struct queue *queue, struct block A, int64_t *index)
{
    launch_kernel(
        queue, ENTRY_FIND_ZERO,
        (struct launch){
            .type = A.type,
            .p = {.rows = min64(A.rows, A.cols), .cols = A.cols, .a = make_layout(A, false)},
            .a = A.buffer,
            .c = queue->scratch,
            .items = {1, 1}});
    transfer_band(queue, false, make_full_band(), make_block(TYPE_D, index, 1, 1, 1),
                  make_block(TYPE_D, queue->scratch, 1, 1, 1));
}
