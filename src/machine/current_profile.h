/* Loads and caches the profile that HYLA_PROFILE selects. */
#ifndef SRC_MACHINE_CURRENT_PROFILE_H
#define SRC_MACHINE_CURRENT_PROFILE_H

#include "src/machine/profile.h"

#include <limits.h>

/* The result of loading a profile. This struct and `profile` are immutable and never freed. */
struct loaded_profile {
    char file[PATH_MAX];           /* "" if HYLA_PROFILE is off or there is no cache directory */
    const struct profile *profile; /* NULL if loading failed; estimated rates are then used */
    /* Explains why `profile` is NULL. */
    char reason[REASON_BYTES];
};

/* Returns the profile for settings->profile, reading the file only on the first call with that
   value. Thread-safe, and never returns NULL. */
const struct loaded_profile *get_current_profile(const struct settings *settings);

/* Makes get_current_profile read the file again. Earlier results remain valid. */
void invalidate_profile_cache(void);

/* Writes the CPU's model name from /proc/cpuinfo to `model`, or the architecture's name if that
   file has none. */
void get_cpu_model(char model[128]);

#endif
