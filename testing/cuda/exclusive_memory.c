/* Managed memory on a GPU without CONCURRENT_MANAGED_ACCESS, where an access by the host while any
   kernel runs is a segmentation fault. The driver is a mock. */
#include "testing/cuda/mock_driver.h"
#include "testing/unit/runtime.h"

int main(void)
{
    double copy = 0;
    mock_state.concurrent_managed_access = false;
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_OFFLOAD", "always");

    double *managed = mock_queue_fill(16, true);
    capture_stderr();
    const int info = hdpotrf('L', 1, managed, 1);
    const char *message = end_stderr_capture();
    CHECK(info == 0 && *managed == 4 && get_offload_count() == 0);
    CHECK(is_one_line(message, "hyla: ") && strstr(message, "CONCURRENT_MANAGED_ACCESS"));

    double *on_device = allocate_or_exit(HYLA_MEMORY_DEVICE, sizeof *on_device);
    CHECK(hyla_memcpy(on_device, managed, sizeof copy) == 0 &&
          hyla_memcpy(&copy, on_device, sizeof copy) == 0 && copy == 4);
    CHECK_EQUAL(hdtrsm('L', 'L', 'N', 'N', 1, 1, 1, on_device, 1, managed, 1),
                HYLA_ERROR_NO_DEVICE);
    hyla_free(on_device);

    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    CHECK_EQUAL(hdpotrf('L', 1, managed, 1), HYLA_ERROR_NO_DEVICE);
    CHECK(hyla_graph_close(graph) == 0 && *managed == 4);

    mock_state.concurrent_managed_access = true;
    const int64_t offload_count = get_offload_count();
    CHECK(hdpotrf('L', 1, managed, 1) == 0 && *managed == 2 &&
          get_offload_count() == offload_count + 1);
    return check_status();
}
