/* The private entry points of the Python package.

   A signal handler can raise an exception between any two Python statements. So each function here
   completes a change of state that Python could only make in several steps: no thread returns to
   Python in dry-run or recording mode, and no graph is open without a record of its handle. */
#include <hyla.h>
#include <stdbool.h>

enum { MAX_GRAPH_MATRICES = 16 };

/* The layout is that of CGraph in python/hyla/_library.py. Python appends each matrix before a step
   uses it, and keeps its array alive until it is discarded. */
struct python_graph {
    hyla_graph *handle;
    int64_t matrix_count;
    struct hyla_matrix matrices[MAX_GRAPH_MATRICES];
};

void hyla_python_open_graph(struct python_graph *graph, bool on_stream, void *stream);
void hyla_python_discard_matrices(struct python_graph *graph, int64_t kept_count);
void hyla_python_close_graph(struct python_graph *graph, const void *exception_type,
                             const void *exception, const void *traceback);

/* Sets graph->handle, to NULL on failure. */
void hyla_python_open_graph(struct python_graph *graph, bool on_stream, void *stream)
{
    graph->handle = on_stream ? hyla_graph_open_on(stream) : hyla_graph_open();
}

/* Discards all matrices except the first `kept_count`. */
void hyla_python_discard_matrices(struct python_graph *graph, int64_t kept_count)
{
    while (graph->matrix_count > kept_count)
        hyla_graph_discard(graph->handle, graph->matrices[--graph->matrix_count]);
}

/* Closes the graph, if it is open, without writing any matrix back. This function is a context
   manager's __exit__ method, and ignores the last three arguments. */
void hyla_python_close_graph(struct python_graph *graph, const void *exception_type,
                             const void *exception, const void *traceback)
{
    (void)exception_type, (void)exception, (void)traceback;
    if (!graph->handle)
        return;
    hyla_python_discard_matrices(graph, 0);
    hyla_graph_close(graph->handle);
    graph->handle = NULL;
}

#define EXPAND_LIST(...) __VA_ARGS__

/* hyla_python_hdgesv(graph, ...) records hdgesv(...) in `graph`, or makes a dry run of it if
   `graph` is NULL. The thread's modes are restored on return. */
#define DEFINE_ROUTINE(h, name, parameters, arguments)                                             \
    int hyla_python_##h##name(hyla_graph *graph, EXPAND_LIST parameters);                          \
    int hyla_python_##h##name(hyla_graph *graph, EXPAND_LIST parameters)                           \
    {                                                                                              \
        const int was_dry_run = hyla_dry_run(!graph);                                              \
        hyla_graph *previous_graph = hyla_graph_record(graph);                                     \
        const int info = h##name arguments;                                                        \
        hyla_graph_record(previous_graph);                                                         \
        hyla_dry_run(was_dry_run);                                                                 \
        return info;                                                                               \
    }

HYLA_ROUTINES(DEFINE_ROUTINE, hs, float, float, float)
HYLA_ROUTINES(DEFINE_ROUTINE, hd, double, double, double)
HYLA_ROUTINES(DEFINE_ROUTINE, hc, hyla_complex_float, hyla_complex_float, float)
HYLA_ROUTINES(DEFINE_ROUTINE, hz, hyla_complex_double, hyla_complex_double, double)
