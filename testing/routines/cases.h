/* Enumerates the test cases that the option lists define, and prints them. */
#ifndef TESTING_ROUTINES_CASES_H
#define TESTING_ROUTINES_CASES_H

#include "testing/routines/problem.h"

#include <stdio.h>

/* Validates the routine names, and replaces "all" by the name of every routine. */
void expand_routines(struct options *options);
/* Prints the routine names for --help. */
void print_routine_names(void);

/* Prints a line for each of the library's routines: its name, its kind, and its standard names. */
void list_routines(void);

/* Iterates over every combination of the axes that each routine has, the last axis fastest. */
struct case_iterator {
    const struct options *options;
    int index[AXIS_COUNT];
    struct case_spec case_spec;
    enum axis changed_axis; /* the outermost axis that differs from the previous case */
};

/* Selects the first case. `options` must have no empty axis, and must outlive `cases`. */
void start_cases(struct case_iterator *cases, const struct options *options);
/* Selects the next case. Returns false after the last one. */
bool advance_case(struct case_iterator *cases);

/* Applies a case's settings to the library. Returns the number of devices, and exits if a requested
   device is missing. */
int apply_settings(const struct case_spec *case_spec);

/* Returns the value of `axis` as text: a normalized size, written to `buffer`, or else the option's
   text. */
const char *format_axis_value(const struct problem *p, const struct case_spec *case_spec,
                              enum axis axis, char buffer[static 32]);

/* Prints a case as "dpotrf n=100 uplo=L", omitting settings that have their defaults. Returns the
   number of characters. */
int print_case(FILE *file, const struct problem *p, const struct case_spec *case_spec);

/* Prints the command-line arguments that run only this case. */
void print_arguments(FILE *file, const struct problem *p, const struct case_spec *case_spec);

#endif
