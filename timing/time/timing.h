/* The internal interface of hyla-time: measurement, prediction and output. */
#ifndef TIMING_TIME_TIMING_H
#define TIMING_TIME_TIMING_H

#include "testing/routines/cases.h"

#define PEER_NAMES "auto,none,openblas,cuda,cublasxt,blocking"

struct plan {
    int64_t repeats, peer_repeats;
    bool predicts, measures;
    struct list peers, tiles, callers, background_orders;
};

/* One implementation's results for one case. */
struct row {
    char implementation[32];
    double seconds;       /* the median */
    double first_seconds; /* the warm-up call, or 0 if it was not timed separately */
    double residual;
    const char *failure_reason; /* NULL if the result passed its check */
    char note[160];

    bool is_hyla, offloaded, simulated;
    int64_t block_width, uploaded, downloaded; /* of one call */
    int64_t peak_bytes; /* maximum over the devices, if their memory is limited */
};

enum caller { CALLER_BLOCKING, CALLER_GRAPH, CALLER_OPENBLAS };

/* Times `p`, whose operands must be allocated, and checks the last result. If `openblas` is not
   NULL and the call is a short one on the host, OpenBLAS samples are interleaved, and their row is
   stored in *openblas. */
struct row measure_problem(struct problem *p, enum caller caller, int64_t repeats,
                           struct row *openblas);

/* Measures the time per call while `callers` threads run the case concurrently, each on separate
   operands. `serial_seconds` is the time with one thread. */
struct row measure_callers(const struct problem *p, const struct case_spec *choice, int64_t callers,
                           int64_t repeats, double serial_seconds);

/* Times the case while a background thread repeatedly calls the same routine at size `order`. */
struct row measure_under_load(const struct case_spec *choice, const char *order, int64_t repeats);

/* Waits for up to 0.5 s until the process's threads are idle. OpenBLAS's threads spin after a call,
   such as one that checked a result. */
void wait_for_idle_cores(void);

/* Returns whether `plan` selects OpenBLAS as a peer for `p`, whose operands must then all be in
   host memory. */
bool should_time_openblas(const struct plan *plan, const struct problem *p);

enum { MAX_PEER_ROWS = 3 };

/* Times the NVIDIA libraries that `plan` requests and that support `p`. Returns the number of rows
   written to `rows`. */
int measure_peers(const struct plan *plan, struct problem *p, struct row rows[MAX_PEER_ROWS]);

/* The command-line options that describe the simulated machine of --predict. An option that was not
   given is NULL. */
struct simulation_options {
    const char *profile, *gpus, *speeds, *link, *peer_link, *host_copy;
    const char *grids, *layout, *latency, *network;
};

/* Prints a predicted row for each simulated machine, and returns the row count. `measured_seconds`
   is the baseline of the ratio, or 0. */
int predict_case(const struct simulation_options *x, const struct problem *p,
                 const struct case_spec *choice, double measured_seconds);

/* Prints a Linpack prediction for each combination of order, panel width, grid and simulated
   machine. Returns the row count. */
int predict_grids(const struct simulation_options *x, const struct list *orders,
                  const struct list *widths);

/* Selects the format of standard output: CSV if `csv`, otherwise a table. CSV is also written to
   `file` unless it is NULL. Exits if `file` cannot be opened. */
void output_open(bool csv, const char *file);
/* Prints the device list, the initialization time `seconds`, and the table header. */
void print_startup(const struct case_spec *choice, int devices, double seconds);
/* Prints the table header for a run that only predicts. */
void print_simulation_header(void);
/* Prints the sustained cuBLAS DGEMM rate `gflops`, measured at size `order`. */
void print_sustained_rate(const struct case_spec *choice, int64_t order, double gflops);
/* Prints the prediction for `grid`. row->seconds is the time of the solve. */
void print_linpack_prediction(const struct hyla_grid *grid, const struct row *row);
void print_case_heading(const struct problem *p, const struct case_spec *choice);

/* Prints `row` in each output format. The ratio column is row->seconds / baseline_seconds, or empty
   if baseline_seconds is 0. */
void print_result_row(const struct problem *p, const struct case_spec *choice,
                      const struct row *row, double baseline_seconds);
/* Closes the CSV file, and exits if writing it failed. */
void output_close(void);

#endif
