/* A graph with a large number of distinct matrices. Planning in time quadratic in that number would
   take hours. */
#include "testing/unit/runtime.h"

enum { TILE_ORDER = 8 };

/* The `count` tiles fill an array of `block_rows` block rows. Every seventh tile is indefinite. */
static void test_tile_factorizations(int64_t count, int64_t block_rows, bool releases_each_tile)
{
    const struct hyla_matrix array =
        create_filled_matrix(TILE_ORDER * block_rows, TILE_ORDER * (count / block_rows), 0, 0);
    struct hyla_matrix *tiles = require_nonnull(calloc((size_t)count, sizeof *tiles));
    hyla_graph *g = require_nonnull(hyla_graph_open());
    int64_t mismatch_count = 0;
    hyla_graph_record(g);
    for (int64_t i = 0; i < count; i++) {
        tiles[i] = get_submatrix(array, i % block_rows * TILE_ORDER, i / block_rows * TILE_ORDER,
                                 TILE_ORDER, TILE_ORDER);
        fill_entries(tiles[i], 0, i % 7 == 6 ? -1 : 4);
        mismatch_count += hdpotrf('L', TILE_ORDER, tiles[i].a, tiles[i].lda) != 0;
    }
    CHECK_EQUAL(hyla_graph_wait(g), 1);
    for (int64_t i = 0; i < count; i++)
        mismatch_count += (releases_each_tile ? hyla_graph_release(g, tiles[i])
                                              : hyla_graph_info(g, i)) != (i % 7 == 6);
    CHECK_EQUAL(hyla_graph_close(g), 0);
    for (int64_t i = 0; i < count; i++)
        mismatch_count += i % 7 != 6 && !has_entries(tiles[i], 0, 2);
    CHECK_EQUAL(mismatch_count, 0);
    free(tiles);
    hyla_free(array.a);
}

int main(int argc, char **argv)
{
    const int64_t count = argc > 1 ? strtol(argv[1], NULL, 10) : SANITIZED ? 4000 : 100000;
    keep_blas_serial();
    set_setting("HYLA_DEVICES", "none");
    test_tile_factorizations(count, 1, false);
    test_tile_factorizations(count, count, true);
    test_tile_factorizations(count, 100, false);

    set_setting("HYLA_DEVICES", get_test_devices("emu"));
    set_setting("HYLA_OFFLOAD", "always");
    test_tile_factorizations(count / 4, count / 4, false);
    CHECK_EQUAL(get_offload_count(), count / 4);
    return check_status();
}
