/* The table of settings, with the parser for each setting's values. */
#ifndef SRC_MACHINE_SETTING_VALUES_H
#define SRC_MACHINE_SETTING_VALUES_H

#include "src/machine/settings.h"

enum { SETTING_COUNT = 19, VALUE_SIZE = sizeof((struct settings *)0)->report };

struct setting {
    const char *name, *default_value;
    /* Returns whether `text` is valid. On failure, `settings` may be partially modified. */
    bool (*parse)(const char *text, struct settings *settings);
    const char *accepts;
    /* the values that boolean words such as "yes" and "no" map to, or NULL */
    const char *on, *off;
    /* "1" means `on`, except for VALUE_NUMBER */
    enum { VALUE_WORD, VALUE_NUMBER, VALUE_FILE } kind;
};

extern const struct setting setting_table[SETTING_COUNT];

/* Parses `raw_text` into `settings`, and writes the normalized text to `value`. NULL or empty text
   selects the default. Returns false if the text is invalid, and `settings` may then be partially
   modified. Requires the settings lock once the environment has been read. */
bool parse_setting(const struct setting *setting, const char *raw_text, char value[VALUE_SIZE],
                   struct settings *settings);

#endif
