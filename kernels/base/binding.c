#include "kernels/base/binding.h"

#include "kernels/base/cores.h"

#include <stdatomic.h>

static struct core_affinity local_cores;
static atomic_bool has_binding;

/* The machine's lock serializes the callers. */
void binding_set(const struct core_affinity *affinity)
{
    if (has_binding || CPU_COUNT(&affinity->threads) == 0)
        return;
    local_cores = *affinity;
    has_binding = true;
}

/* Sets `allowed` to the cores of `requested` that the process may use, and returns their count. */
static int get_allowed_cores(const cpu_set_t *requested, cpu_set_t *allowed)
{
    if (!get_process_affinity(allowed))
        return 0;
    CPU_AND(allowed, allowed, requested);
    return CPU_COUNT(allowed);
}

bool binding_has_no_local_cores(void)
{
    cpu_set_t cores;
    return has_binding && get_allowed_cores(&local_cores.threads, &cores) == 0;
}

/* The thread stays unbound if there are too few local cores: remote cores are then faster. */
void binding_apply_to_thread(void)
{
    static _Thread_local bool is_applied;
    if (is_applied || !has_binding)
        return;
    is_applied = true;
    cpu_set_t cores;
    if (get_allowed_cores(&local_cores.threads, &cores) >= count_cores())
        sched_setaffinity(0, sizeof cores, &cores);
}

struct saved_affinity binding_bind_to_memory(void)
{
    struct saved_affinity saved = {0};
    cpu_set_t cores;
    saved.is_changed = has_binding && get_allowed_cores(&local_cores.memory, &cores) > 0 &&
                       sched_getaffinity(0, sizeof saved.mask, &saved.mask) == 0 &&
                       sched_setaffinity(0, sizeof cores, &cores) == 0;
    return saved;
}

void binding_restore_affinity(const struct saved_affinity *saved)
{
    if (saved->is_changed)
        sched_setaffinity(0, sizeof saved->mask, &saved->mask);
}
