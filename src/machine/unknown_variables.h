/* Detects misspelled and unknown HYLA_ environment variables. */
#ifndef SRC_MACHINE_UNKNOWN_VARIABLES_H
#define SRC_MACHINE_UNKNOWN_VARIABLES_H

#include <stdbool.h>

/* Prints one line for each HYLA_ variable in the environment that is not a setting. Returns whether
   any is a misspelling of one. */
bool warn_about_unknown_variables(void);

#endif
