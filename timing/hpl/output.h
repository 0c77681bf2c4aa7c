/* Prints the results in HPL's format, for the scripts that parse it. Only rank 0 calls these
   functions. */
#ifndef TIMING_HPL_OUTPUT_H
#define TIMING_HPL_OUTPUT_H

#include "timing/hpl/cluster.h"
#include "timing/hpl/trial.h"

/* Open and close the output stream that the plan selects. Both exit with an error if the results
   cannot be written. */
FILE *output_open(const struct request *request);
void output_close(FILE *out);

/* Print the start of the report, the result of one trial, and the final pass and fail counts. Each
   flushes `out`. */
void print_header(FILE *out, const struct request *request, const struct cluster *cluster,
                  double startup_seconds);
void print_trial_result(FILE *out, const struct plan *plan, struct trial trial,
                        const struct trial_result *result);
void print_summary(FILE *out, const struct plan *plan, int passed, int failed);

#endif
