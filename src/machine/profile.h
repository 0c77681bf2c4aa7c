/* The profile, which holds the rates that `hyla tune` measured on a machine, and its text file
   format. */
#ifndef SRC_MACHINE_PROFILE_H
#define SRC_MACHINE_PROFILE_H

#include "kernels/sim/rates.h"
#include "src/machine/settings.h"

enum { REASON_BYTES = 160 };

/* The rates of the host or of one GPU model. An unsupported kernel family has all-zero rates. */
struct profile_section {
    char kind[8];    /* "host", or the name of a back end */
    char model[128]; /* of the CPU or the GPU */
    int64_t size;    /* the host library's thread count, or the GPU's memory in MiB */
    struct rates rates;
};

struct profile {
    struct profile_section host;
    int count;
    struct profile_section gpus[MAX_DEVICES];
};

static inline bool has_family(const struct rates *rates, enum type type, enum family family)
{
    const double *seconds = rates->seconds[type][family];
    return seconds[TERM_STEPS] + seconds[TERM_BYTES] + seconds[TERM_FLOPS] > 0;
}

/* Copies the first line of `name` to `model`, without surrounding blanks and truncated to 127
   bytes. */
void normalize_model_name(const char *name, char model[128]);

/* Returns whether `file` can be written without destroying unrelated data. An existing file must be
   a regular file and, unless `is_default_path`, a profile or empty. Otherwise sets `reason`. */
bool profile_can_replace(const char *file, bool is_default_path, char reason[REASON_BYTES]);

/* On failure, both return false and set `reason`. profile_read estimates the kernel rates that the
   file omits. profile_write replaces the file atomically. */
bool profile_read(const char *file, struct profile *profile, char reason[REASON_BYTES]);
bool profile_write(const char *file, const struct profile *profile, char reason[REASON_BYTES]);

#endif
