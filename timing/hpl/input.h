/* Parses and writes HPL.dat, in which the line number determines the meaning of a line. */
#ifndef TIMING_HPL_INPUT_H
#define TIMING_HPL_INPUT_H

#include <stdbool.h>
#include <stdio.h>

enum { MAX_VALUES = 20, MAX_WORD_LENGTH = 255 };
enum { OUTPUT_LINE = 3, FIRST_TUNING_LINE = 14, LAST_TUNING_LINE = 31 };
enum { UNIT_STDOUT = 6, UNIT_STDERR = 7 };

struct value_list {
    int count, items[MAX_VALUES];
    int line; /* 0 if the values are not from a file */
};

/* Every order is run with every block size on every grid. Grid i is rows.items[i] x
   columns.items[i]. */
struct plan {
    char output[MAX_WORD_LENGTH + 1]; /* a file name, unused for UNIT_STDOUT and UNIT_STDERR */
    int unit;
    struct value_list orders, block_sizes, rows, columns;
    bool column_major;
    double threshold; /* the residual is checked only if this is positive */
};

struct parse_error {
    int line;
    char text[200];
};

/* Parses `size` bytes of ASCII, UTF-8 or UTF-16 text, with LF, CR or CR LF line endings, into
   `plan`. On failure, returns false with the first error in `error`. */
bool input_parse(const void *bytes, size_t size, struct plan *plan, struct parse_error *error);

/* Writes `plan` as an HPL.dat that the reference HPL also accepts. */
void input_write(FILE *file, const struct plan *plan);

#endif
