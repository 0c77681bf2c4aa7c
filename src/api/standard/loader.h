/* Loads libhyla at the first call, with local symbol scope. A process that makes no call does not
   load it, and the symbols of StarPU's dependencies never take precedence over the program's. */
#ifndef SRC_API_STANDARD_LOADER_H
#define SRC_API_STANDARD_LOADER_H

#include "src/api/interposer.h"

/* `hyla run` sets this variable to a path. The first intercepted call creates a directory there. */
#define MARKER_VARIABLE "HYLA_RUN_MARKER"

/* Loads libhyla if necessary, and returns its table. Returns NULL if libhyla cannot be used, and
   warns the first time. Thread-safe. */
const struct interposer *open_interposer(void);

#endif
