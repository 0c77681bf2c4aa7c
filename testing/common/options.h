/* The command line of hyla-test and hyla-time. Each axis holds a list of values, and a case is one
   value from each. */
#ifndef TESTING_COMMON_OPTIONS_H
#define TESTING_COMMON_OPTIONS_H

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

/* Outermost loop first. The axes from AXIS_MEMORY on do not change the matrices. */
enum axis {
    AXIS_DEVICES,
    AXIS_EMU_SEED,
    AXIS_ROUTINE,
    AXIS_TYPE,
    AXIS_SHAPE,
    AXIS_N,
    AXIS_M,
    AXIS_K,
    AXIS_NRHS,
    AXIS_SIDE,
    AXIS_UPLO,
    AXIS_TRANS,
    AXIS_TRANSB,
    AXIS_DIAG,
    AXIS_NORM,
    AXIS_JOB,
    AXIS_RANGE,
    AXIS_ITYPE,
    AXIS_ALPHA,
    AXIS_BETA,
    AXIS_PAD,
    AXIS_MATRIX,
    AXIS_COND,
    AXIS_SEED,
    AXIS_MEMORY,
    AXIS_MODE,
    AXIS_OFFLOAD,
    AXIS_PANEL,
    AXIS_NB,
    AXIS_DEVICE_MEMORY,
    AXIS_COUNT
};

struct list {
    int count;
    char **values;
};

struct options {
    struct list axes[AXIS_COUNT];
    bool given[AXIS_COUNT];
};

/* A program-specific option. A table of extra options ends with a null name. */
struct extra_option {
    const char *name;
    const char **value; /* receives the argument, if the option takes one */
    bool *flag;         /* set to true, if the option takes no argument */
};

extern const char OPTIONS_HELP[];

/* Returns the name of the axis's option, without the leading "--". */
const char *get_axis_name(enum axis axis);

/* Returns the name of the HYLA_ setting that `axis` controls, or NULL. */
const char *get_axis_setting(enum axis axis);

/* Initializes `options` from the command line. On a usage error, this function and those below
   print one line and exit with status 2. */
void options_parse(struct options *options, int argc, char **argv,
                   const struct extra_option *extras);

/* Fills the axes that are still empty from `text`, such as "--n 1,2 --type d". */
void options_set_defaults(struct options *options, const char *text);

/* Fills the remaining empty axes: each setting with its initial value, and each other axis with its
   default. */
void options_complete(struct options *options);

void options_free(struct options *options);

/* Appends the comma-separated values of `text`, expanding the ranges first:last, first:last:step
   and first:last:xfactor. `option` is the name for error messages. */
void list_extend(struct list *list, const char *option, const char *text);
void list_append(struct list *list, char *value); /* takes ownership of `value` */
bool list_has(const struct list *list, const char *value);
void list_free(struct list *list);

/* Returns the index of `word` in the comma-separated list `words`, or -1. */
int find_word_index(const char *words, const char *word);

/* Parses an integer from min_value to INT32_MAX. `option` is the name for error messages. */
int64_t parse_integer(const char *option, const char *text, int64_t min_value);
/* Returns the index of `text` in the comma-separated list `words`, which must contain it. */
int parse_choice(const char *option, const char *text, const char *words);

/* Parses a finite scalar such as "2", "-0.5" or "0.7-0.4i". */
double complex parse_scalar(const char *option, const char *text);

/* Parses MxN or MxNxK into `sizes`. K defaults to N. */
void parse_shape(const char *text, int64_t sizes[3]);

#endif
