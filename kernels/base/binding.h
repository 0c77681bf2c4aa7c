/* Binds a rank's helper threads and pinned memory to the NUMA nodes of its GPUs, within the cores
   that its launcher has assigned. The program's own threads keep their affinity. */
#ifndef KERNELS_BASE_BINDING_H
#define KERNELS_BASE_BINDING_H

#include <sched.h>
#include <stdbool.h>

struct core_affinity {
    cpu_set_t memory;  /* the cores of the GPUs' NUMA nodes */
    cpu_set_t threads; /* `memory`, and more cores if those are too few */
};

/* Sets the binding. The first `affinity` with a nonempty `threads` applies for the life of the
   process. Callers must not run concurrently. */
void binding_set(const struct core_affinity *affinity);

/* Whether the process's affinity mask excludes all cores that are local to its GPUs. */
bool binding_has_no_local_cores(void);

/* Binds the calling helper thread, once. Later calls cost one load. */
void binding_apply_to_thread(void);

/* Pages that are first touched between binding_bind_to_memory and binding_restore_affinity are
   allocated on the GPUs' NUMA nodes. */
struct saved_affinity {
    bool is_changed;
    cpu_set_t mask;
};

struct saved_affinity binding_bind_to_memory(void);
void binding_restore_affinity(const struct saved_affinity *saved);

#endif
