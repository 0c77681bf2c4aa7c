#include "src/machine/unknown_variables.h"

#include "kernels/block.h"
#include "src/machine/setting_values.h"

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PREFIX "HYLA_"

enum { MAX_NAME_LENGTH = 63 };

/* Module systems and build scripts describe an installation by names that end like these, and
   `hyla run` sets HYLA_RUN_MARKER. */
static bool has_other_purpose(const char *name)
{
    static const char *const SUFFIXES[] = {"ROOT", "HOME",    "DIR",   "PATH",    "PREFIX",
                                           "BIN",  "LIB",     "LIBS",  "LIBRARY", "LIBRARIES",
                                           "INC",  "INCLUDE", "FLAGS", "VERSION", "RUN_MARKER"};
    for (size_t i = 0; i < sizeof SUFFIXES / sizeof *SUFFIXES; i++) {
        const size_t length = strlen(SUFFIXES[i]);
        if (strlen(name) > length && strcmp(name + strlen(name) - length, SUFFIXES[i]) == 0)
            return true;
    }
    return false;
}

/* Levenshtein's distance, ignoring case. `name` has at most MAX_NAME_LENGTH characters. */
static int64_t compute_edit_distance(const char *name, const char *setting_name)
{
    const size_t length = strlen(name);
    int64_t distances[MAX_NAME_LENGTH + 1]; /* from each prefix of `name` */
    for (size_t j = 0; j <= length; j++)
        distances[j] = (int64_t)j;
    for (const char *c = setting_name; *c; c++) {
        int64_t diagonal = distances[0]++;
        for (size_t j = 1; j <= length; j++) {
            const int64_t substitution = diagonal + (strncasecmp(c, &name[j - 1], 1) != 0);
            diagonal = distances[j];
            distances[j] = min64(substitution, 1 + min64(distances[j], distances[j - 1]));
        }
    }
    return distances[length];
}

/* Returns the setting name that equals `name` or is nearest to it within the edit distance limit,
   or NULL. */
static const char *find_nearest_setting(const char *name)
{
    const char *nearest = NULL;
    int64_t distance_limit = strlen(name) < strlen(PREFIX) + 5 ? 1 : 2;
    for (int i = 0; i < SETTING_COUNT; i++) {
        const int64_t distance = compute_edit_distance(name, setting_table[i].name);
        if (distance <= distance_limit) {
            nearest = setting_table[i].name;
            distance_limit = distance;
        }
    }
    return nearest;
}

bool warn_about_unknown_variables(void)
{
    bool has_misspelling = false;
    for (char *const *entry = environ; entry && *entry && !getauxval(AT_SECURE); entry++) {
        char name[MAX_NAME_LENGTH + 1];
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) != 0)
            continue;
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "=\r\n"), *entry);
        const char *nearest = find_nearest_setting(name);
        if (nearest && strcmp(nearest, name) != 0) {
            fprintf(stderr, "hyla: %s is not a setting; did you mean %s?\n", name, nearest);
            has_misspelling = true;
        } else if (!nearest && !has_other_purpose(name)) {
            fprintf(stderr, "hyla: %s is not a setting; `hyla --help` lists them\n", name);
        }
    }
    return has_misspelling;
}
