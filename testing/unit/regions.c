/* The runtime's sets of elements, against bitmaps. The library hides these functions, so their
   sources are compiled in. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "dag/footprint.c"
#include "dag/region.c"
#include "dag/runtime/index.c"
#include "dag/runtime/region_set.c"
// NOLINTEND(bugprone-suspicious-include)
#include "testing/common/random.h"
#include "testing/unit/check.h"

enum { ORDER = 8, ROUNDS = 20000 };

static int64_t sample_below(int64_t count)
{
    static uint64_t sample_count;
    return get_random_index(1, sample_count++, count);
}

static uint64_t get_element_bit(int64_t i, int64_t j)
{
    return UINT64_C(1) << (i + j * ORDER);
}

static uint64_t get_region_bits(struct region a)
{
    uint64_t bits = 0;
    for (int64_t j = a.left; j < a.right; j++)
        for (int64_t i = a.top; i < a.bottom; i++)
            bits |= a.low <= i - j && i - j <= a.high ? get_element_bit(i, j) : 0;
    return bits;
}

/* The regions of `set` must be disjoint and nonempty. */
static uint64_t get_set_bits(const struct region_set *set)
{
    uint64_t bits = 0;
    for (int64_t i = 0; i < set->regions.count; i++) {
        const uint64_t region_bits = get_region_bits(set->regions.items[i]);
        CHECK(region_bits != 0 && (bits & region_bits) == 0);
        bits |= region_bits;
    }
    return bits;
}

/* The region is derived from a view, as in the algorithms. */
static struct region sample_region(void)
{
    const int64_t i = sample_below(ORDER), j = sample_below(ORDER);
    struct view A = {.rows = ORDER, .cols = ORDER, .band = make_full_band()};
    A = get_submatrix(sample_below(2) ? transposed(A) : A, i, j, sample_below(ORDER - i + 1),
                      sample_below(ORDER - j + 1));
    A = restrict_band(A, sample_below(2) ? sample_below(7) - 4 : -UNBOUNDED,
                      sample_below(2) ? sample_below(7) - 2 : UNBOUNDED);
    uint64_t bits = 0;
    for (int64_t c = 0; c < A.cols; c++)
        for (int64_t r = 0; r < A.rows; r++)
            if (A.band.low <= r - c && r - c <= A.band.high)
                bits |=
                    A.transposed ? get_element_bit(j + c, i + r) : get_element_bit(i + r, j + c);
    CHECK(get_region_bits(view_get_region(A)) == bits &&
          region_is_empty(view_get_region(A)) == !bits);
    return view_get_region(A);
}

static void test_region_pair(struct region a, struct region b)
{
    const uint64_t x = get_region_bits(a), y = get_region_bits(b);
    CHECK_EQUAL(region_count_elements(a), __builtin_popcountll(x));
    CHECK(get_region_bits(intersect_regions(a, b)) == (x & y));
    CHECK_EQUAL(region_count_elements(intersect_regions(a, b)), __builtin_popcountll(x & y));
    CHECK_EQUAL(regions_overlap(a, b), (x & y) != 0);
    CHECK_EQUAL(region_contains(a, b), (y & ~x) == 0);
    if (!x || !y)
        return;
    const uint64_t hull = get_region_bits(region_get_hull(a, b));
    CHECK(((x | y) & ~hull) == 0);
    CHECK_EQUAL(region_count_elements(region_get_hull(a, b)), __builtin_popcountll(hull));
}

static void test_chunks(struct region a, int64_t max_elements)
{
    uint64_t remaining = get_region_bits(a);
    for (struct region column = {0}, chunk; region_pop_chunk(&a, &column, max_elements, &chunk);) {
        CHECK((get_region_bits(chunk) & ~remaining) == 0 &&
              region_count_elements(region_get_bounds(chunk)) <= max_elements);
        remaining &= ~get_region_bits(chunk);
    }
    CHECK(remaining == 0);
}

static void test_sets(void)
{
    struct execution execution = {0};
    struct region_set set = {0};
    uint64_t bits = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const struct region a = sample_region();
        struct region_set missing;
        region_set_find_missing(&execution, &missing, &set, a);
        CHECK(get_set_bits(&missing) == (get_region_bits(a) & ~bits));
        CHECK_EQUAL(region_set_covers(&set, a), missing.regions.count == 0);
        region_set_free(&missing);
        const bool adding = sample_below(2);
        (adding ? region_set_add : region_set_remove)(&execution, &set, a);
        bits = adding ? bits | get_region_bits(a) : bits & ~get_region_bits(a);
        CHECK(get_set_bits(&set) == bits);
    }
    region_set_free(&set);
}

static double memory[64];

static struct block sample_block(int64_t ld)
{
    return make_block(TYPE_D, memory + sample_below(24), 1 + sample_below(ld), 1 + sample_below(5),
                      ld);
}

static uint64_t get_block_bits(struct block A)
{
    uint64_t bits = 0;
    for (int64_t j = 0; j < A.cols; j++)
        for (int64_t i = 0; i < A.rows; i++)
            bits |= UINT64_C(1) << ((double *)get_element_address(A, i, j) - memory);
    return bits;
}

static void test_footprints(struct block A, struct block B)
{
    const bool shared = get_block_bits(A) & get_block_bits(B);
    CHECK(footprints_overlap(A, B) == shared || (!shared && A.ld != B.ld));
    const struct region position = footprint_find_submatrix(A, B);
    if (!region_is_empty(position))
        CHECK(position.bottom <= A.rows && position.right <= A.cols &&
              get_block_bits(get_sub_block(A, position.top, position.left, B.rows, B.cols)) ==
                  get_block_bits(B));
    const int64_t i = sample_below(A.rows), j = sample_below(A.cols);
    CHECK(footprint_contains(
        A, get_sub_block(A, i, j, 1 + sample_below(A.rows - i), 1 + sample_below(A.cols - j))));
}

/* A search of the index must find every block that shares an element with A, and only blocks for
   which footprints_overlap is true. */
static void test_index(void)
{
    enum { MAX_ENTRIES = 40 };
    struct index_entry entries[MAX_ENTRIES], *index = NULL;
    const struct index_entry *found;
    uint64_t present = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t i = sample_below(MAX_ENTRIES),
                      ld = round < ROUNDS / 2 ? ORDER : 1 + sample_below(ORDER);
        if (present >> i & 1) {
            index_remove(&index, &entries[i]);
        } else {
            entries[i].block = sample_block(ld);
            index_insert(&index, &entries[i]);
        }
        present ^= UINT64_C(1) << i;

        const struct block A = sample_block(ld);
        uint64_t visited = 0, overlapping = 0;
        FOR_OVERLAPS (found, index, A) {
            CHECK(footprints_overlap(found->block, A));
            visited ^= UINT64_C(1) << (found - entries);
        }
        for (int j = 0; j < MAX_ENTRIES; j++)
            overlapping |= (uint64_t)((present >> j & 1) &&
                                      (get_block_bits(entries[j].block) & get_block_bits(A)))
                           << j;
        CHECK((overlapping & ~visited) == 0 && (visited & ~present) == 0);
    }
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const struct region a = sample_region();
        const int64_t ld = 1 + sample_below(ORDER);
        const struct block A = sample_block(ld);
        test_region_pair(a, sample_region());
        test_chunks(a, 1 + sample_below(20));
        test_footprints(A, sample_block(sample_below(2) ? ld : 1 + sample_below(ORDER)));
    }
    test_sets();
    test_index();
    return check_status();
}
