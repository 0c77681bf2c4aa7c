#include "dag/footprint.h"

static int64_t get_byte_distance(struct block A, struct block B)
{
    return (int64_t)((uintptr_t)get_element_address(B, 0, 0) -
                     (uintptr_t)get_element_address(A, 0, 0));
}

static int64_t get_byte_count(struct block A, int64_t elements)
{
    return elements * get_element_size(A.type);
}

/* Requires that B's first address is not below A's. */
static bool overlaps_later_block(struct block A, struct block B)
{
    const int64_t offset = get_byte_distance(A, B);
    if (offset >= get_byte_count(A, (A.cols - 1) * A.ld + A.rows))
        return false;
    const int64_t stride = get_byte_count(A, A.ld);
    if (A.cols == 1 || (B.cols > 1 && get_byte_count(B, B.ld) != stride))
        return true;
    /* B's first column starts within A's rows, or extends into A's next column. */
    return offset % stride < get_byte_count(A, A.rows) ||
           offset % stride + get_byte_count(B, B.rows) > stride;
}

/* clang 19 miscompiles the shorter form, a recursive tail call with A and B exchanged. */
bool footprints_overlap(struct block A, struct block B)
{
    if (A.rows <= 0 || A.cols <= 0 || B.rows <= 0 || B.cols <= 0)
        return false;
    return get_byte_distance(A, B) >= 0 ? overlaps_later_block(A, B) : overlaps_later_block(B, A);
}

struct region footprint_find_submatrix(struct block outer, struct block inner)
{
    const int64_t offset = get_byte_distance(outer, inner), size = get_element_size(outer.type);
    if (outer.type != inner.type || offset < 0 || offset % size != 0 ||
        (inner.cols > 1 && inner.ld != outer.ld))
        return (struct region){0};
    const int64_t ld = outer.cols > 1 ? outer.ld : UNBOUNDED;
    const int64_t i = offset / size % ld, j = offset / size / ld;
    if (i + inner.rows > outer.rows || j + inner.cols > outer.cols)
        return (struct region){0};
    return make_rectangle(i, i + inner.rows, j, j + inner.cols);
}
