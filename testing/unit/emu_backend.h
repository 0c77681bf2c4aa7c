/* Access to the emu back end's table, in which a test may replace functions while no call runs. */
#ifndef TESTING_UNIT_EMU_BACKEND_H
#define TESTING_UNIT_EMU_BACKEND_H

#include "src/machine/origin.h"
#include "testing/unit/runtime.h"

/* testing/common/matrix.h declares functions of the same names. */
#define is_complex block_is_complex
#include "kernels/backend.h"
#undef is_complex

/* Returns emu's function table. hyla_start must have opened an emu device. */
static inline struct backend *get_emu_backend(void)
{
    char path[PATH_MAX];
    CHECK(get_sibling_path(hyla_version(), "hyla/emu.so", path));
    void *library = require_nonnull(dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    return (struct backend *)((backend_entry *)require_nonnull(dlsym(library, "hyla_backend")))(
        NULL);
}

#endif
