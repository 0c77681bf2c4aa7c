/* Reads the benchmark's configuration from the command line and HPL.dat. */
#ifndef TIMING_HPL_REQUEST_H
#define TIMING_HPL_REQUEST_H

#include "timing/hpl/input.h"

#include <limits.h>
#include <stdint.h>

/* Contains no pointers, so it can be broadcast as bytes. */
struct request {
    struct plan plan;    /* Hyla chooses the values of an empty list */
    char file[PATH_MAX]; /* empty if none was read */
    char width[16];      /* for HYLA_NB, unless it is empty */
    bool help, compare_dgemm, suggest, mixed;
};

extern const char USAGE[];

/* Fills `request` from the arguments and the input file. Exits with a one-line error if they are
   invalid, or need more than `ranks` ranks. */
void request_read(struct request *request, int argc, char **argv, int ranks);

/* Returns an error prefix such as "HPL.dat:6: ", or "" for line 0. The string is valid until the
   next call. */
const char *format_input_location(const struct request *request, int line);

/* Returns a list that contains only `value`, limited to INT_MAX. */
struct value_list make_single_value_list(int64_t value);

/* Returns P of the most nearly square grid with P * Q = ranks and P <= Q. */
int choose_grid_rows(int ranks);

#endif
