/* Helpers for the tests of the runtime: settings, counters, matrices of doubles, and the capture of
   stderr. */
#ifndef TESTING_UNIT_RUNTIME_H
#define TESTING_UNIT_RUNTIME_H

#include "testing/unit/check.h"

#include <hyla.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

static inline void set_setting(const char *name, const char *value)
{
    check_true(hyla_set(name, value) == 0, name, __FILE__, __LINE__);
}

/* A `value` of 0 restores the default. */
static inline void set_number(const char *name, int64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%lld", (long long)value);
    set_setting(name, value ? text : NULL);
}

/* Returns the environment's HYLA_DEVICES, or `default_devices` if it is unset. */
static inline const char *get_test_devices(const char *default_devices)
{
    const char *from_environment = getenv("HYLA_DEVICES");
    return from_environment ? from_environment : default_devices;
}

/* Must precede the first call of Hyla. OpenBLAS's threads busy-wait for some time after each
   operation. */
static inline void keep_blas_serial(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", 0);
}

static inline int64_t get_offload_count(void)
{
    return hyla_count(HYLA_COUNT_OFFLOADED);
}

static inline int64_t get_uploaded_bytes(void)
{
    return hyla_count(HYLA_COUNT_UPLOADED_BYTES);
}

static inline int64_t get_downloaded_bytes(void)
{
    return hyla_count(HYLA_COUNT_DOWNLOADED_BYTES);
}

/* Returns `pointer`, or fails the test and exits if it is NULL. */
static inline void *require_nonnull(void *pointer)
{
    CHECK(pointer != NULL);
    if (!pointer)
        exit(1);
    return pointer;
}

static inline void *allocate_or_exit(enum hyla_memory kind, size_t bytes)
{
    return require_nonnull(hyla_malloc(kind, bytes));
}

static inline size_t get_matrix_bytes(struct hyla_matrix x)
{
    return (size_t)(x.lda * x.n) * (x.type == 'i' ? sizeof(int) : sizeof(double));
}

static inline double *get_entry_pointer(struct hyla_matrix x, int64_t i, int64_t j)
{
    return (double *)x.a + i + j * x.lda;
}

static inline struct hyla_matrix get_submatrix(struct hyla_matrix x, int64_t i, int64_t j,
                                               int64_t m, int64_t n)
{
    return (struct hyla_matrix){
        x.type, m, n, x.type == 'i' ? (void *)((int *)x.a + i) : get_entry_pointer(x, i, j), x.lda};
}

static inline void fill_entries(struct hyla_matrix x, double off_diagonal, double diagonal)
{
    for (int64_t j = 0; j < x.n; j++)
        for (int64_t i = 0; i < x.m; i++)
            *get_entry_pointer(x, i, j) = i == j ? diagonal : off_diagonal;
}

/* Returns an m x n matrix of doubles in host memory. The caller frees its data with hyla_free. */
static inline struct hyla_matrix create_filled_matrix(int64_t m, int64_t n, double off_diagonal,
                                                      double diagonal)
{
    struct hyla_matrix x = {'d', m, n, NULL, m};
    x.a = allocate_or_exit(HYLA_MEMORY_HOST, get_matrix_bytes(x));
    fill_entries(x, off_diagonal, diagonal);
    return x;
}

static inline bool has_entries(struct hyla_matrix x, double off_diagonal, double diagonal)
{
    for (int64_t j = 0; j < x.n; j++)
        for (int64_t i = 0; i < x.m; i++)
            if (*get_entry_pointer(x, i, j) != (i == j ? diagonal : off_diagonal))
                return false;
    return true;
}

/* Compares integers exactly and doubles within 1e-11, including the padding rows. */
static inline bool are_matrices_close(struct hyla_matrix x, struct hyla_matrix y)
{
    if (x.type == 'i')
        return memcmp(x.a, y.a, get_matrix_bytes(x)) == 0;
    for (int64_t i = 0; i < x.lda * x.n; i++)
        if (!(fabs(*get_entry_pointer(x, i, 0) - *get_entry_pointer(y, i, 0)) <= 1e-11))
            return false;
    return true;
}

/* Returns whether the process uses under 5% of a core while this thread sleeps for 1 s. */
static inline bool is_process_idle(void)
{
    const clock_t before = clock();
    sleep(1);
    return clock() - before < CLOCKS_PER_SEC / 20;
}

/* stderr is redirected to an in-memory file from capture_stderr until end_stderr_capture, which
   returns the text in a static buffer. */
static int saved_stderr;

static inline void capture_stderr(void)
{
    const int file = memfd_create("stderr", 0);
    saved_stderr = dup(STDERR_FILENO);
    if (CHECK(file >= 0 && saved_stderr >= 0))
        dup2(file, STDERR_FILENO);
    close(file);
}

static inline const char *end_stderr_capture(void)
{
    static char text[4096];
    const ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    dup2(saved_stderr, STDERR_FILENO);
    close(saved_stderr);
    return text;
}

static inline bool is_one_line(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 &&
           strchr(text, '\n') == text + strlen(text) - 1;
}

#endif
