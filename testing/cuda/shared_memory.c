/* Tests that Hyla waits for the program's kernels before it reads managed or pinned memory. The
   driver is a mock, so no GPU is needed. */
#include "testing/cuda/mock_driver.h"
#include "testing/cuda/readers.h"

int main(void)
{
    set_setting("HYLA_DEVICES", "emu");
    for (int i = 1; i <= 2 * READER_COUNT; i++)
        CHECK_EQUAL(sum_with_reader(i % READER_COUNT, mock_queue_fill(i, i > READER_COUNT)),
                    ORDER * i);
    CHECK_EQUAL(mock_state.capture_unsafe_call_count, 0);
    return check_status();
}
