/* scopy_ to zcopy_. NumPy converts each matrix to column-major order and back with one call for
   each column, which takes longer on one core than the computation takes on the GPU. So a sequence
   of long, consecutive copies runs on all the cores. All other copies go to the program's
   library. */
#include "kernels/base/clock.h"
#include "src/api/standard/intercept.h"

enum { MIN_PARALLEL_ELEMENTS = 2048 };

/* The maximum gap within a sequence, the minimum duration of a copy that is worth parallelizing,
   and the length of the initial trial of each method. Times are integer nanoseconds, so that a copy
   raises no floating-point flag. */
enum { MAX_GAP_NS = 20000, MIN_PARALLEL_NS = 12000, TRIAL_NS = 2000000 };

/* The longest call is excluded from call_count and total_ns: it may have faulted in every page of a
   new matrix, started threads, or been preempted. */
struct copy_timing {
    int64_t call_count, total_ns, max_ns;
};

static void add_sample(struct copy_timing *timing, int64_t duration_ns)
{
    timing->call_count += timing->max_ns > 0;
    timing->total_ns += min64(duration_ns, timing->max_ns);
    timing->max_ns = max64(duration_ns, timing->max_ns);
}

/* The thread's latest sequence of copies of one shape. */
static _Thread_local struct sequence {
    struct vector_copy shape;
    int64_t end_time;
    struct copy_timing serial, parallel;
    bool is_rejected;
} sequence;

static bool is_in_sequence(const struct vector_copy *c, int64_t now)
{
    return now < sequence.end_time + MAX_GAP_NS && c->n == sequence.shape.n &&
           c->size == sequence.shape.size && c->x_stride == sequence.shape.x_stride &&
           c->y_stride == sequence.shape.y_stride;
}

/* Programs also shift and fill vectors with overlapping copies, and rely on the element order. */
static bool are_vectors_disjoint(const struct vector_copy *c)
{
    const uintptr_t x = (uintptr_t)c->x, y = (uintptr_t)c->y;
    return c->x_stride > 0 && c->y_stride > 0 &&
           (x + (uintptr_t)((c->n - 1) * c->x_stride + c->size) <= y ||
            y + (uintptr_t)((c->n - 1) * c->y_stride + c->size) <= x);
}

/* A parallel copy may be slower, as when other processes occupy the cores. Parallel copies are then
   suspended until the time lost is a 20th of the serial time. */
static bool try_parallel_copy(const struct vector_copy *c)
{
    if (sequence.is_rejected || sequence.serial.total_ns < TRIAL_NS || !are_vectors_disjoint(c))
        return false;
    const int64_t serial_ns = sequence.serial.total_ns / sequence.serial.call_count;
    const int64_t saved_ns = sequence.parallel.call_count * serial_ns - sequence.parallel.total_ns;
    if (serial_ns < MIN_PARALLEL_NS || saved_ns < -TRIAL_NS - sequence.serial.total_ns / 20)
        return false;
    const struct interposer *hyla = open_interposer();
    sequence.is_rejected = !hyla || !hyla->copy_in_parallel(c, saved_ns);
    return !sequence.is_rejected;
}

NOT_INLINED void copy(struct target target, int64_t size, const void *n, const char *x,
                      const void *incx, char *y, const void *incy)
{
    typedef void routine(const void *, const void *, const void *, void *, const void *);
    routine *const library = (routine *)target.function;
    const int64_t count = load_integer_argument(target.is_ilp64, n);
    if (library && count < MIN_PARALLEL_ELEMENTS) {
        library(n, x, incx, y, incy);
        return;
    }
    if (count <= 0)
        return;
    const int64_t x_step = load_integer_argument(target.is_ilp64, incx) * size;
    const int64_t y_step = load_integer_argument(target.is_ilp64, incy) * size;
    const struct vector_copy c = {size,
                                  count,
                                  x - min64(x_step, 0) * (count - 1),
                                  x_step,
                                  y - min64(y_step, 0) * (count - 1),
                                  y_step};
    const int64_t start_time = get_monotonic_ns();
    const bool is_continuation = is_in_sequence(&c, start_time),
               is_parallel = is_continuation && try_parallel_copy(&c);
    if (!is_parallel && library)
        library(n, x, incx, y, incy);
    else if (!is_parallel)
        copy_elements(c);
    if (!is_continuation)
        sequence = (struct sequence){.shape = c};
    sequence.end_time = get_monotonic_ns();
    add_sample(is_parallel ? &sequence.parallel : &sequence.serial, sequence.end_time - start_time);
}

#define DEFINE(p)                                                                                  \
    FOR_EACH_FORTRAN_SYMBOL(DEFINE_SYMBOL, p##copy,                                                \
                            (get_element_size(TYPE_OF_##p), n, x, incx, y, incy))
#define DEFINE_SYMBOL(spelling, wide, name, arguments)                                             \
    EXPORT(spelling, wide, copy, void, ,                                                           \
           (const void *n, const void *x, const void *incx, void *y, const void *incy), arguments)

DEFINE(s)
DEFINE(d)
DEFINE(c)
DEFINE(z)
