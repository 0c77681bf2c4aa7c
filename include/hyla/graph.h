/* Several calls as one task graph. Include <hyla.h> rather than this file.

       hyla_graph *g = hyla_graph_open();
       hyla_graph_record(g);
       hpotrf('L', n, a, lda);               step 0
       hpotrs('L', n, 1, a, lda, b, ldb);    step 1
       hyla_graph_record(NULL);
       int info = hyla_graph_close(g);

   A matrix that a step names belongs to the graph until it is released or the graph is closed.
   One thread at a time may use a graph. */
#ifndef HYLA_GRAPH_H
#define HYLA_GRAPH_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hyla_graph hyla_graph;

/* A column-major matrix. `type` is 's', 'd', 'c', 'z', or 'i' for pivots. */
struct hyla_matrix {
    char type;
    int64_t m, n;
    void *a;
    int64_t lda;
};

/* A matrix in any layout: element (i,j) is a[i * row_step + j * column_step]. */
struct hyla_strided {
    char type;
    int64_t m, n;
    void *a;
    int64_t row_step, column_step;
};

enum hyla_task_flags {
    HYLA_READ = 1,
    HYLA_WRITE = 2,    /* without HYLA_READ, the task must set every element */
    HYLA_ON_CALLER = 4 /* run on the thread that waits for the graph, in the order added */
};

/* A user's task. `a` is in host memory, and may differ from the pointer passed to hyla_graph_task.
   The result becomes the step's info; any nonzero value is a failure. */
typedef int hyla_task(int64_t m, int64_t n, void *a, int64_t lda, void *context);

/* Creates an empty graph, which hyla_graph_close frees. Returns NULL when out of memory. */
hyla_graph *hyla_graph_open(void);

/* As hyla_graph_open, but each step is ordered on the cudaStream_t `stream` like a kernel: it sees
   the stream's earlier work, and later work sees its results. The caller keeps ownership of the
   matrices. No step is skipped after a failure. Also returns NULL if the stream's GPU cannot be
   used. */
hyla_graph *hyla_graph_open_on(void *stream);

/* Makes this thread's later h* calls steps of `graph`. They return immediately, with 0 or an
   argument error. A NULL `graph` makes them blocking again. Returns the graph that was recording
   before. */
hyla_graph *hyla_graph_record(hyla_graph *graph);

/* Adds a step that runs `task` on a CPU. Returns 0 or an error. */
int hyla_graph_task(hyla_graph *graph, hyla_task *task, void *context, struct hyla_matrix matrix,
                    int flags);

/* Adds a step that copies a matrix on the devices. `part` is 'A' for the full matrix, or 'L' or 'U'
   for a triangle. The rest of `to`, which may be larger, is set to zero. `to` must be column-major
   or row-major, and must not overlap `from`.
   In host memory, `from` may have any strides and another precision, and may be real if `to` is
   complex. Returns 0, an error, or minus the position of an invalid argument. */
int hyla_graph_copy(hyla_graph *graph, char part, struct hyla_strided from, struct hyla_strided to);

/* Adds a step that computes a determinant from getrf's factors: `result` gets the logarithm of its
   modulus, and the real and imaginary parts of its sign. Returns as hyla_graph_copy. */
int hyla_graph_determinant(hyla_graph *graph, struct hyla_matrix factors, const int *ipiv,
                           double result[3]);

/* Returns the number of steps so far, which is the index of the next step. A call that is rejected
   for its arguments adds no step. */
int64_t hyla_graph_steps(const hyla_graph *graph);

/* Waits for all steps. Matrices stay on the devices. Returns the first info that is not 0 among
   the steps added since the last wait, or 0. */
int hyla_graph_wait(hyla_graph *graph);

/* Returns the info of `step`, once hyla_graph_wait has returned. */
int hyla_graph_info(const hyla_graph *graph, int64_t step);

/* Updates `matrix` in the caller's memory, for reading. The devices keep their copies. Returns 0,
   the info of the failed step that should have produced the matrix, or -2 if no step has used the
   matrix. */
int hyla_graph_fetch(hyla_graph *graph, struct hyla_matrix matrix);

/* Fetches `matrix` and returns its ownership to the caller, who may then modify or free it. Returns
   as hyla_graph_fetch. */
int hyla_graph_release(hyla_graph *graph, struct hyla_matrix matrix);

/* Returns the ownership of `matrix` to the caller without fetching it. Its contents are then
   unspecified. */
int hyla_graph_discard(hyla_graph *graph, struct hyla_matrix matrix);

/* Waits, releases every matrix, stops recording on all threads and frees the graph.
   Returns as hyla_graph_wait. */
int hyla_graph_close(hyla_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
