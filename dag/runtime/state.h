/* The planner's state for one graph. It describes the time at which all jobs submitted so far will
   have run. Only the thread that uses the graph accesses it. */
#ifndef DAG_RUNTIME_STATE_H
#define DAG_RUNTIME_STATE_H

#include "dag/device.h"
#include "dag/runtime.h"
#include "dag/runtime/executor/accesses.h"
#include "dag/runtime/executor/domain.h"
#include "dag/runtime/executor/pool.h"
#include "dag/runtime/index.h"
#include "dag/runtime/region_set.h"

#include <sys/queue.h>

/* A copy of a rectangle of an array. The caller's memory is also a replica: the array's origin. */
struct replica {
    struct scalapack_array *array;
    struct region extent;
    struct block block;
    enum memory_kind residence;
    struct device *device; /* NULL on the host */
    struct buffer *buffer; /* NULL if the runtime does not manage the memory */
    bool is_resident;
    bool is_slot;            /* it is in a message buffer, so another process waits for it */
    struct region_set valid; /* the elements that have current values */
    struct access_list accesses;
};

struct scalapack_array {
    union {
        struct block shape; /* with the origin's address, if it has one */
        struct index_entry entry;
    };
    TAILQ_ENTRY(scalapack_array) link;
    int64_t serial;
    struct replica *origin; /* NULL for a temporary */
    LIST(struct replica *) replicas;
    bool is_input, is_written;
    /* A retired array has been written back, because it was released or a new array overlaps it. */
    bool is_retired;
    struct job *retirement_job;
    bool is_internal; /* created by the algorithm, and not passed by the caller */
};

/* The unit in which memory is acquired from a pool and reused. */
struct buffer {
    struct allocation *allocation; /* NULL for pageable memory */
    void *memory;
    int64_t bytes;
    LIST(struct replica *) replicas;
    struct access_list fences; /* the last jobs that used its former replicas */
    struct memory_node *node;
    TAILQ_ENTRY(buffer) link;
    struct buffer *next_resident;
    int64_t last_use_time; /* a value of memory_manager.clock */
    int lock_count;
    bool is_resident;
};

/* One graph's buffers in one kind of memory. */
struct memory_node {
    enum memory_kind residence;
    struct device *device; /* allocates the memory; NULL for pageable memory */
    int64_t capacity;      /* of the pool, which other graphs share */
    int64_t limit, bytes;
    /* The size that planning assumes instead of `limit`. In a deterministic call that fits, it does
       not depend on the free memory, and may exceed `limit`. */
    int64_t budget;
    int64_t padding_bytes;  /* by which the allocations exceed their buffers; part of `bytes` */
    bool is_drained;        /* the draining device has been emptied, and gets no more work */
    bool has_reservation;   /* limit - bytes is reserved in the pool */
    int64_t reserved_bytes; /* this node's part of pool->reserved_bytes */
    /* with this many suitable buffers, the node reuses one instead of allocating */
    int reuse_depth;
    /* The empty buffers [0] and the occupied buffers [1], least recently used first. */
    TAILQ_HEAD(buffers, buffer) buffers[2];
    struct pool *pool;
    struct load load;
    struct job *last_peer_copy; /* from this device to another */
    /* partitioned among the device's queues; not counted in `limit` */
    struct allocation *scratch;
};

/* The mapping of block columns to devices: block index i goes to owners[order[i mod period]]. */
struct mapping {
    int count, period;
    struct owner {
        struct memory_node *node;
        double speed;
    } owners[MAX_OWNERS + 1];
    uint8_t order[MAX_MAPPING_PERIOD];
    struct memory_node *dynamic_owner; /* if set, it owns every block column */
};

/* A matrix that a step wrote, recorded while the step has failed or may still fail. */
struct output {
    struct index_entry entry;
    int64_t step;
    struct domain *domain; /* NULL once the step is known to have failed */
    int failure;           /* then the step's info, or that of the failed step that it depends on */
    bool is_removed;       /* from graph.outputs */
};

/* What a resumed run needs in order to skip a completed transaction. */
struct transaction_record {
    int64_t sequence; /* of the task that follows the transaction */
    int info;
    struct {
        int64_t rows, cols;
    } committed[MAX_TRANSACTION_OUTPUTS];
    char result[];
};

/* The result that a task reported before a device was lost. */
struct task_report {
    int64_t sequence;
    struct kernel_result result;
};

/* The graph's memory nodes, and the arrays whose replicas they hold. */
struct memory_manager {
    int64_t cap;
    int64_t max_bytes;         /* no memory node needs more than this */
    int64_t required_bytes;    /* on each device, for a call with a reservation to run in core */
    bool has_concurrent_calls; /* another call has used one of the devices at the same time */
    bool has_current_limits;

    int node_count, device_count;
    struct memory_node nodes[MAX_OWNERS]; /* one for each device; `device_count` of them compute */
    struct memory_node staging; /* pinned: results being written back, and the CPU's copies */
    struct memory_node ring;    /* pinned: a ring of staging buffers for pageable memory */
    struct memory_node heap;
    int64_t clock;
    struct buffer *resident_buffers;

    TAILQ_HEAD(arrays, scalapack_array) arrays, retired_arrays; /* the caller's, oldest first */
    struct index_entry *array_index;
    LIST(struct scalapack_array *) temporaries;
    LIST(void *) arena; /* freed when the steps have ended */
    double arena_bytes;
};

/* The step that is being planned. */
struct step_state {
    struct domain *domain;
    struct view views[MAX_ARGUMENTS]; /* a resumed run must find its results in the same arrays */
    struct geometry geometry;
    struct geometry base_geometry; /* the step's geometry, which a transaction may override */
    struct mapping mapping;
    int64_t sequence; /* of the next task */
    struct view kernel_workspace;
    int64_t panel_start_time, previous_panel_start_time; /* values of memory_manager.clock, or 0 */
    bool out_of_core;
    int transaction_depth; /* the number of open transactions */
};

/* What a blocking call has done to the caller's memory, from which its step can run again. */
struct recovery_log {
    bool is_resumable; /* no array has its origin on a device */
    bool is_resuming;
    bool has_modified_input;
    void *replay_buffer; /* set only while replay.c runs the algorithm */
    LIST(struct effect) effects;
    /* the jobs that may append to `effects`, which has capacity for all */
    int64_t commit_count;
    LIST(struct task_report) reports;
    LIST(struct kernel_call) reversible_calls; /* applied in the caller's memory, oldest first */
    LIST(struct transaction_record *) transactions;
    /* host matrices that a resumed run reuses */
    LIST(struct scalapack_array *) persistent_arrays;
    int64_t next_transaction, next_persistent_array; /* indices in those two lists */
};

struct graph {
    struct execution execution;
    struct memory_manager memory;
    struct step_state step;
    struct recovery_log recovery;
    struct connection *connection;

    char *trace_path;
    double expected_seconds; /* of a call with a reservation; otherwise 0 */
    bool is_deterministic;
    bool is_blocking;               /* finished chunks are written back immediately */
    bool skips_transfer_statistics; /* the transfers belong to no routine */
    struct job *last_write_back, *last_caller_job, *last_host_owned_job;

    /* The results of all steps. */
    LIST(int) infos;
    int64_t first_unreported;
    LIST(struct domain *) domains;
    struct index_entry *outputs;
    LIST(struct output *) pending_outputs; /* those that have a domain */
    int64_t max_width;
};

/* Waits for all submitted jobs, records their effects and trace events, and frees them. All job
   pointers become invalid. */
void graph_drain_jobs(struct graph *g);

/* Returns whether the caller's memory must be kept in a state from which the step can resume. */
static inline bool is_checkpointing(const struct graph *g)
{
    return g->recovery.is_resumable && g->step.transaction_depth == 0;
}

#endif
