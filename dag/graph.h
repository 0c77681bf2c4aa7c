/* The runtime's interface for algorithms, in addition to the tasks of dag/task.h. Only the thread
   that is planning the graph may call these functions.

   After a device is lost, a blocking call runs its algorithm again and skips the tasks whose
   results have been written back. An algorithm must therefore submit the same tasks in each run,
   and may call graph_write_back on a chunk only when no unfinished chunk needs the values that this
   overwrites.

   Errors are sticky: once the graph has failed, tasks are skipped and matrices have no block
   columns. An algorithm need only check returned pointers for NULL. */
#ifndef DAG_GRAPH_H
#define DAG_GRAPH_H

#include "dag/network.h"
#include "dag/task.h"

enum { MAX_OWNERS = 64, MAX_MAPPING_PERIOD = 256 };

struct device;
struct block_columns;

/* The devices that run a step, with their speeds in flop/s. If `count` is 0, all devices of the
   graph get equal fractions of the work. */
struct work_partition {
    int count;
    struct device_speed {
        struct device *device;
        double speed;
    } devices[MAX_OWNERS]; /* sorted by descending speed */
    double host_speed;     /* 0 if the host owns no block columns */
};

/* A speed of at least this fraction of the maximum is treated as the maximum, so that similar GPUs
   are assigned block columns round robin. */
#define EQUAL_SPEED_RATIO 0.9

/* The blocking and placement parameters of one step. */
struct tuning {
    int64_t width;         /* of a block column, unless the memory budget limits it */
    int64_t min_width;     /* block columns narrow to this width toward the end of a matrix */
    int64_t depth;         /* the width of the panels streamed through a product or a solve */
    int64_t group_width;   /* columns per device in each group of independent block columns */
    int64_t merge_width;   /* the maximum number of columns of a merged task */
    int64_t merge_divisor; /* if above 1, static merging stops at merge_width / merge_divisor */
    enum arithmetic arithmetic;
    int64_t scratch_bytes; /* requested by `arithmetic` for each large kernel */
    struct work_partition partition;
    /* independent block columns may go to any idle owner, depending on timing */
    bool is_dynamic;
    bool cpu_panels;
    bool skips_write_back; /* so block columns need not fit in pinned memory */
    bool hides_width;      /* `width` is not an algorithmic block size, and is not reported */
    /* block columns need device memory even if the matrix is on the device */
    bool needs_workspace;
};

/* The parameters on which an algorithm may base its tasks. They are constant during a step, except
   within a transaction that calls graph_set_tuning. */
struct geometry {
    struct tuning tuning;
    /* no owner has more than max_per_period of any `period` block indices */
    int period, max_per_period;
    uint8_t owners[MAX_MAPPING_PERIOD]; /* the owner of each block index, modulo `period` */
    bool is_dynamic;
    bool is_replay;          /* tasks run immediately in the caller's memory, with no temporaries */
    int64_t budget;          /* bytes on each device */
    int64_t max_chunk_bytes; /* the maximum size of one atomic write-back */
};

const struct geometry *graph_get_geometry(const struct graph *g);

/* Returns whether A needs no device buffer, because its origin is on the step's only device. */
bool graph_is_in_place(const struct graph *g, struct view A);

/* Returns whether A will be valid in the caller's host memory after the tasks submitted so far. */
bool graph_is_valid_on_host(struct view A);

/* Returns whether the step has devices, and all of them implement `kernel`. */
bool graph_has_device_kernel(const struct graph *g, enum kernel kernel);

bool graph_has_failed(const struct graph *g);

/* Returns zeroed memory that the graph frees after the step has run, or NULL after failing the
   graph. */
void *graph_allocate(struct graph *g, size_t bytes);

/* Returns whether `address` is not NULL. If it is NULL, fails the graph with
   HYLA_ERROR_NO_MEMORY. */
bool graph_check_memory(struct graph *g, const void *address);

/* Returns a temporary matrix with the type, transposition and conjugation of `prototype`, valid
   until the end of the step. Memory is allocated only where tasks use the matrix. */
struct view graph_create_temporary(struct graph *g, struct view prototype, int64_t rows,
                                   int64_t cols);

/* Returns a matrix in host memory for an algorithm's intermediate results, which survives a device
   loss. The graph owns the memory. It is not initialized, and its pages are touched only when
   used. */
struct view graph_create_host_matrix(struct graph *g, enum type type, int64_t rows, int64_t cols);

/* Starts the transfer of A to its owner, ahead of the tasks that need A. */
void graph_prefetch(struct graph *g, struct view A);

/* Declares that no later task reads the current values of A, which is part of a temporary. */
void graph_discard(struct graph *g, struct view A);

/* Keeps block columns first .. end - 1 contiguous and resident on their devices until
   graph_allow_eviction. A nonzero `reserved_bytes` means that the matrix is out of core, and is the
   buffer size to reserve for this and later superpanels. */
void graph_keep_resident(struct graph *g, const struct block_columns *A, int64_t first, int64_t end,
                         int64_t reserved_bytes);
void graph_allow_eviction(struct graph *g);

/* Returns the flop count of the bulk tasks submitted so far. */
double graph_get_assigned_flops(const struct graph *g);

/* Waits until a device or the host is about to become idle, and assigns it all tasks until
   graph_allow_eviction. `column_flops` estimates the work of those tasks, and `remaining_flops` all
   work that is not yet assigned. */
void graph_assign_dynamically(struct graph *g, double column_flops, double remaining_flops);

/* Declares that the last task that writes A has been submitted, so that A can be written back. */
void graph_write_back(struct graph *g, struct view A);

/* Later tasks of the step run only if its info is still 0 after the tasks submitted so far. */
void graph_add_info_barrier(struct graph *g);

/* Waits only for the tasks that use A, and returns A in host memory. The caller may access the
   block according to `mode` until it submits the next task; a host matrix keeps its address. The
   block's buffer is NULL if the graph or the step has failed. In a prediction, every element read
   is 1. */
struct block graph_acquire(struct graph *g, struct view A, enum mode mode);

/* Waits for the tasks that report an info, then returns the step's info and clears it, so that the
   step continues. */
int graph_pop_info(struct graph *g);
/* Reports `info` for the step, which keeps the minimum nonzero value. Tasks are skipped only after
   a later info barrier. */
void graph_set_info(struct graph *g, int info);

enum { MAX_TRANSACTION_OUTPUTS = 8 };

/* A part of an algorithm that has no intermediate state from which it could resume: its tasks
   depend on computed values, or no block of its outputs is final while another needs the input. */
struct transaction {
    /* Submits the tasks, and returns an info. It writes only `outputs`, `result`, and temporaries
       and host matrices. outputs[i] stands for the matrix of the same index below. To commit only a
       leading submatrix of an output, or nothing, the function reduces its `rows` or `cols`. */
    int (*run)(struct graph *g, struct view *outputs, const void *context, void *result);
    const void *context;
    /* With MODE_WRITE, an output is initially undefined; with MODE_UPDATE, it has the matrix's
       values. Outputs may overlap the matrices that `run` reads. */
    struct operand outputs[MAX_TRANSACTION_OUTPUTS];
    void *result; /* `result_size` bytes on which later tasks may depend, or NULL */
    size_t result_size;
    /* If set, submits tasks that precede the transaction and modify the caller's matrices. It is
       called once the staging memory is allocated, so a failed allocation leaves them intact. */
    void (*prepare)(struct graph *g, const void *context);
};

/* Runs `transaction`, and reports and returns its info. If the step could resume after a device
   loss, the outputs are staged in host memory, and are copied to their matrices only when all are
   complete. A resumed run then repeats that copy instead of transaction->run, and gets the same
   result and info.

   Temporaries and host matrices created inside the outermost transaction are freed at its end. An
   older host matrix keeps, in a resumed run, the values that the transaction acquired. */
int graph_run_transaction(struct graph *g, const struct transaction *transaction);

/* Within a transaction, sets the tuning of the following tasks. A NULL `tuning`, or the end of the
   transaction, restores the step's tuning. */
void graph_set_tuning(struct graph *g, const struct tuning *tuning);

/* Records a block column width for graph_get_max_width. */
void graph_record_width(struct graph *g, int64_t width);

/* Messages, for a graph that is connected to other processes. To prevent deadlock, every process
   must submit its messages in an order that is consistent with one global order. */

enum { LOCAL_SOURCE = -1 };

/* Receives A from `source_rank`, unless that is LOCAL_SOURCE, and sends A to each of
   `target_ranks`. Like task_submit, it does not wait. A must have the same transposition on all
   processes, and is received by its owner. */
void graph_relay_matrix(struct graph *g, enum priority_class priority, struct view A,
                        int source_rank, const int *target_ranks, int target_count);

/* Posts `messages`, whose buffers belong to the algorithm, and waits for them while other jobs
   continue. Returns false if the graph has failed. */
bool graph_exchange_messages(struct graph *g, struct message *messages, int count);

/* Starts a new panel, for look-ahead: while memory allows, its temporaries reuse no buffer of the
   previous panel, and so do not wait for that panel's tasks. */
void graph_begin_panel(struct graph *g);

#endif
