/* All replacements of StarPU's imports. They let StarPU start without side effects on the program,
   and survive a failed allocation. */
#ifndef DAG_RUNTIME_STARPU_WORKAROUNDS_H
#define DAG_RUNTIME_STARPU_WORKAROUNDS_H

#include <stdbool.h>

/* Starts StarPU for the lifetime of the process, with CPU workers only. Returns NULL on success,
   and otherwise the reason as a static string. Accesses no GPU and no file, prints nothing, and
   preserves the environment, the signal handlers and the affinity. Modifies only the shared library
   that libhyla depends on. Call it at most once. */
const char *start_starpu(void);

/* Allocates the memory reserve if there is none, and returns whether it exists. The reserve is
   freed when one of StarPU's allocations fails, and no task may be submitted without it.
   Thread-safe. */
bool ensure_memory_reserve(void);

#endif
