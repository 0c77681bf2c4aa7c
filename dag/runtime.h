/* The runtime's interface for the entry points: graphs of steps, each of which runs one algorithm.
   One thread at a time may use a graph. Unless stated otherwise, an int result is 0, an info value
   or a HYLA_ERROR code. */
#ifndef DAG_RUNTIME_H
#define DAG_RUNTIME_H

#include "dag/graph.h"
#include "kernels/backend.h"

enum { MAX_ARGUMENTS = 11 };

/* One of the caller's matrices. */
struct argument {
    struct block block;
    enum mode mode; /* MODE_WRITE guarantees that no old value is read */
    enum memory_kind residence;
    struct device *device; /* for MEMORY_DEVICE */
};

struct step {
    struct argument arguments[MAX_ARGUMENTS]; /* the unused ones are empty */
    struct tuning tuning;
    bool can_fail;
    /* The step updates the previous step's result in place, and may start before the previous step
       is known to have succeeded. */
    bool is_speculative;
    /* A later step that overwrites this step's result may start before this step is known to have
       succeeded. */
    bool allows_speculation;
    /* The algorithm uses no temporary under geometry.is_replay, acquires no result, reports no
       info, and uses one partition_columns result at a time. graph_run can then finish the step
       without allocating memory. */
    bool is_replayable;
    /* Submits the step's tasks. views[i] is the view of arguments[i]. */
    void (*build)(struct graph *g, const struct view *views, const void *context);
    const void *context;
};

struct graph_options {
    struct device *const *devices;
    int device_count;
    int64_t cap;            /* the maximum bytes on each device; 0 for no limit */
    const char *trace_path; /* NULL for no trace */
    bool is_serial; /* with no devices: each task runs on the calling thread, without StarPU */
    /* The program's stream on the graph's only device, or NULL. With a stream, each step is ordered
       on it, skips no task after a failure, and releases its matrices to the caller. */
    void *const *stream;
    bool is_deterministic; /* the kernels' shapes must not depend on timing */
};

/* Starts or joins StarPU, and returns whether it is available. If it is not, as in a forked child,
   no device can be used. */
bool scheduler_start(void);
/* Writes the scheduler's name and version to `text`. */
void scheduler_describe(char *text, size_t size);

/* Returns whether this thread is running a job, or one of the program's StarPU tasks. */
bool is_inside_job(void);

/* Returns a graph to be freed with graph_free. Returns NULL when out of memory, or if
   options->stream cannot be used. The devices must outlive the graph. */
struct graph *graph_open(const struct graph_options *options);

/* Waits for the submitted jobs and frees the graph, without writing back any matrix. */
void graph_free(struct graph *g);

/* For a blocking call: reserves up to `max_bytes` on each device, and waits for other calls while
   less than `required_bytes` is available. A deterministic graph that gets `required_bytes` is
   planned as if it had `max_bytes`. `expected_seconds` sets the deadline, which gives a short call
   priority over a long one. */
void graph_reserve_memory(struct graph *g, int64_t required_bytes, int64_t max_bytes,
                          double expected_seconds);

/* Return the bytes that the graph may use on every device, and on `device`. The result is 0 if the
   graph has no such device. */
int64_t graph_get_budget(struct graph *g);
int64_t graph_get_device_budget(struct graph *g, const struct device *device);

/* Returns whether any device has a valid copy of any part of `block`. */
bool graph_has_copy(const struct graph *g, struct block block);

/* Returns whether `block` is part of a matrix that the graph has not released. */
bool graph_owns_matrix(const struct graph *g, struct block block);

/* Returns the width of the widest block column so far. */
int64_t graph_get_max_width(const struct graph *g);

/* The bulk work that a device has completed. */
struct run_statistics {
    double flops, seconds;
};

/* Returns the statistics of `device`, or of the host if `device` is NULL. `seconds` is 0 if other
   calls have used the device concurrently. */
struct run_statistics graph_get_statistics(const struct graph *g, const struct device *device);

/* Runs one step to completion on a new graph. Results are written back in chunks. If a device is
   lost, the step resumes on the remaining devices or on the host. */
int graph_run(struct graph *g, const struct step *step);

/* After graph_run: returns whether the step's inputs are unmodified. */
bool graph_has_intact_inputs(const struct graph *g);

/* Plans a step, and returns without waiting for it to run. */
void graph_add_step(struct graph *g, const struct step *step);
int64_t graph_get_step_count(const struct graph *g);

/* Waits for all steps. Returns the graph's error, or else the first nonzero info since the previous
   graph_wait. */
int graph_wait(struct graph *g);
/* Returns the info of the step with index `step`, or HYLA_ERROR_PENDING if that is not yet
   known. */
int graph_get_info(const struct graph *g, int64_t step);

/* Between steps: evicts the matrices from the devices that are draining, which get no more tasks.
   Unless `is_caller`, it does nothing while a PLACE_CALLER task is unfinished. */
void graph_drain_devices(struct graph *g, bool is_caller);

/* RELEASE_MODE_FETCH writes a matrix back and keeps its replicas. RELEASE_MODE_WRITE_BACK writes it
   back and invalidates them. RELEASE_MODE_DISCARD only invalidates them. */
enum release_mode { RELEASE_MODE_FETCH, RELEASE_MODE_WRITE_BACK, RELEASE_MODE_DISCARD };

/* Both functions wait for all steps. graph_release_matrix returns the error or info, if any, that
   has left `block` without its result. graph_release_all writes back every matrix. */
int graph_release_matrix(struct graph *g, struct block block, enum release_mode release_mode);
void graph_release_all(struct graph *g);

/* The capacity of a message buffer. A connection has up to two such buffers: on the first device,
   and in pinned memory. */
enum { CHUNKS_PER_MESSAGE_BUFFER = 16 };

struct connection_options {
    bool allows_ipc, allows_device; /* TRANSPORT_IPC and TRANSPORT_DEVICE */
    int64_t chunk_bytes; /* equal on all ranks: a multiple of 16, up to MAX_MESSAGE_BYTES */
};

/* Both functions are collective, and graph_disconnect must be called even after a failure.
   graph_connect returns a mask with 1 << transport for each transport in use. graph_disconnect
   returns the info that all processes agree on. While the graph is connected, a step cannot resume
   after a failure. */
int graph_connect(struct graph *g, const struct network *network,
                  struct connection_options options);
int graph_disconnect(struct graph *g, int info);

/* Copies `source` to `target`, and waits. They have the same shape, and at least one is on a
   device. */
int graph_copy_matrix(struct graph *g, const struct argument *target,
                      const struct argument *source);

#endif
