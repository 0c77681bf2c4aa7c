/* Chooses how a call is partitioned and distributed, by searching for the plan with the minimum
   estimated time. */
#ifndef SRC_PLAN_SEARCH_H
#define SRC_PLAN_SEARCH_H

#include "src/plan/cost.h"

/* `hyla tune` measures no wider panel, and larger products draw more power: at n=32768 an H100
   takes 1.43 s in blocks of 1024 x 1024, 1.50 s in 2048 x 2048 and 1.54 s in 2048 x 4096. */
enum { MIN_BLOCK_WIDTH = 128, MAX_BLOCK_WIDTH = 1024 };

/* The minimum estimated speedup at which the cost model is trusted. */
#define MODEL_MARGIN 1.1

/* Returns the minimum width worth offloading. Under OFFLOAD_AUTO, narrower block columns are no
   faster than the host. */
static inline int64_t get_min_useful_width(enum offload policy)
{
    return policy == OFFLOAD_AUTO ? 32 : 1;
}

/* Returns the width at which block columns and panels of `C` are transferred at the link's full
   bandwidth. */
int64_t get_transfer_width(struct block C);

/* Returns the maximum block column width that `budget` bytes on each device allow. */
int64_t get_width_for_budget(const struct workload *work, int64_t budget);

/* Returns the bytes on each device that block columns of `width` need. */
double get_budget_for_width(const struct workload *work, int64_t width);

/* Returns the bytes on each device that the plan uses in addition to the matrices and the large
   temporaries. */
double get_workspace_bytes(const struct workload *work, const struct tuning *tuning);

/* Returns the bytes on each device beyond which more memory would not change the plan. */
int64_t get_max_useful_budget(const struct workload *work, const struct tuning *tuning);

struct search {
    const struct workload *work;
    const struct machine *machine;
    const struct settings *settings;
    struct resources resources;
    int64_t max_width; /* that the memory budget allows */
    struct plan best;
    double seconds; /* estimated for `best` */
};

/* Initializes `search`, which keeps the three pointers. `machine` is NULL if the devices are not
   initialized yet. Call search_estimate_savings or search_use_all_devices next. */
void search_begin(struct search *search, const struct workload *work, const struct machine *machine,
                  const struct settings *settings);

/* Searches for a blocking call on host memory: the host may compute block columns, and devices that
   would not help are excluded. Returns the seconds that offloading would save. search->best is
   valid only if the result is positive. */
double search_estimate_savings(struct search *search);

/* Searches among the plans that use every device, for a step whose block columns must stay where
   the next step expects them. `resident` means that the matrices are in the memory of the only
   device. */
void search_use_all_devices(struct search *search, bool resident);

/* Converts search->best to the tuning of a step. */
struct tuning search_get_tuning(const struct search *search);

/* Returns the tuning that search_use_all_devices finds. */
struct tuning choose_tuning(const struct workload *work, const struct machine *machine,
                            const struct settings *settings, bool resident);
/* Returns the duration of that plan if the devices' arithmetic were `speedup` times as fast. */
double estimate_device_seconds(const struct workload *work, const struct machine *machine,
                               const struct settings *settings, bool resident, double speedup);

/* Removes from `machine` the devices whose memory budget in `g` is much smaller than the others',
   unless they still clearly shorten the call. The minimum budget determines the widths and
   superpanels of all devices. Returns whether any device was removed. */
bool exclude_low_memory_devices(const struct workload *work, struct machine *machine,
                                struct graph *g, const struct settings *settings);

#endif
