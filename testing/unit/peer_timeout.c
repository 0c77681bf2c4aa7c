/* A copy between two devices that never completes. */
#include "src/machine/origin.h"
#include "testing/unit/runtime.h"
#include "testing/unit/stalled_copy.h"

#include <dlfcn.h>

int main(void)
{
    char path[PATH_MAX];
    alarm(120);
    keep_blas_serial();
    set_setting("HYLA_DEVICES", "emu");
    CHECK(hyla_start() == 1 && get_sibling_path(hyla_version(), "hyla/emu.so", path));
    void *library = require_nonnull(dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    stall_peer_copies((struct backend *)((backend_entry *)dlsym(library, "hyla_backend"))(NULL));

    set_setting("HYLA_DEVICES", "emu,emu");
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "4");
    capture_stderr();
    const int device_count = hyla_start();
    CHECK(is_one_line(end_stderr_capture(), "hyla: device emu timed out in a test copy from emu"));
    CHECK_EQUAL(device_count, 2);

    stalled_queue = NULL;
    const struct hyla_matrix A = create_filled_matrix(24, 24, 0, 16);
    CHECK(hdpotrf('L', A.n, A.a, A.lda) == 0 && has_entries(A, 0, 4) && get_offload_count() == 1);
    hyla_free(A.a);
    CHECK(!stalled_queue);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES), 0);
    return check_status();
}
