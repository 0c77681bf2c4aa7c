/* The list of settings in the help of `hyla` and of `hyla run`. */
#ifndef SRC_CLI_HELP_H
#define SRC_CLI_HELP_H

#include <stdbool.h>
#include <stdio.h>

enum { MAX_FLAG_LENGTH = 32 };

/* Writes the flag of `hyla run` for a setting: --device-memory for HYLA_DEVICE_MEMORY. */
void format_setting_flag(const char *setting, char flag[MAX_FLAG_LENGTH]);

/* Prints each setting with its values and its purpose, in groups. With `as_flags` it prints the
   flags' names in place of the variables'. */
void print_settings_help(FILE *file, bool as_flags);

#endif
