/* Attributes the process's wall time to its calls. Calls may nest, and may overlap on several
   threads. Only the longest sequence of non-overlapping calls is counted, so the sum never exceeds
   the wall time, and a call that never returns, as when xerbla throws, has no effect. */
#ifndef SRC_CORE_WALL_TIME_H
#define SRC_CORE_WALL_TIME_H

/* Time that belongs to two categories is attributed to the earlier enumerator. So an offloaded gemm
   inside a geev counts as offloaded, and a gemm on the host is attributed to its caller. */
enum time_category {
    TIME_OFFLOADED,
    TIME_FORWARDED, /* a routine that Hyla lacks */
    TIME_ON_HOST,   /* one of Hyla's routines, not offloaded although it is large enough */
    TIME_TOO_SMALL, /* one of Hyla's routines, too small for a speedup */
    TIME_CATEGORY_COUNT
};

struct stopwatch {
    double start_time; /* 0 if it was not started */
    double cumulative_at_start[TIME_CATEGORY_COUNT];
};

/* stopwatch_stop attributes the seconds since stopwatch_start to `category`, and returns them. For
   a stopwatch that was not started, it only returns 0. Both are thread-safe. */
struct stopwatch stopwatch_start(void);
double stopwatch_stop(const struct stopwatch *stopwatch, enum time_category category);

/* Returns the seconds since the process was created, with the resolution of a clock tick; 0 without
   /proc. */
double get_process_age(void);

struct wall_time {
    double total_seconds; /* the process's age */
    double category_seconds[TIME_CATEGORY_COUNT];
};

/* Returns the totals so far. Thread-safe. */
struct wall_time get_wall_time(void);

#endif
