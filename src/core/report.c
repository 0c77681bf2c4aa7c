#include "src/core/report.h"

#include "dag/statistics.h"
#include "kernels/base/launcher.h"
#include "kernels/base/process_handlers.h"
#include "src/machine/c_locale.h"
#include "src/machine/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* A decision's key in the JSON report, and its phrase in the text report. */
struct decision_label {
    const char *key, *phrase;
};

static const struct decision_label decision_labels[DECISION_COUNT] = {
    [DECISION_TOO_SMALL] = {"too_small", "too small to gain"},
    [DECISION_START_COST] = {"start_cost", "not yet worth opening the devices"},
    [DECISION_NO_DEVICE] = {"no_device", "with no device"},
    [DECISION_DISABLED] = {"disabled", "under HYLA_OFFLOAD=never"},
    [DECISION_NO_MEMORY] = {"no_memory", "short of device memory"},
    [DECISION_NESTED] = {"nested", "inside a task"},
    [DECISION_TOO_LARGE] = {"too_large", "with a size beyond 32 bits"},
    [DECISION_NO_HOST_BLAS] = {"no_openblas", "with no host BLAS"},
    [DECISION_UNSUPPORTED] = {"unsupported", "left to ScaLAPACK, for their layout or arguments"},
    [DECISION_BLAS_ON_HOST] = {"blas_on_host", "with no BLAS call offloaded inside"},
    [DECISION_ROUNDING] = {"rounding", "under directed rounding"},
};

static const char *const time_category_phrases[TIME_CATEGORY_COUNT] = {
    [TIME_OFFLOADED] = "offloaded",
    [TIME_FORWARDED] = "in routines that Hyla lacks",
    [TIME_ON_HOST] = "in Hyla's routines on the host",
    [TIME_TOO_SMALL] = "in calls too small to gain",
};

struct report_row {
    const char *name;
    int64_t call_count, decision_counts[DECISION_COUNT];
    double flops, seconds;
};

/* Sorted by name. The capacity is twice the number of routine names. */
struct report_table {
    struct report_row rows[512];
    size_t count;
};

static struct report_table routines, forwarded_routines;
static atomic_bool has_rows;
static int64_t parent_emulated_count;
static atomic_int transports;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* A forked child reports only its own calls. The tables are cleared, so it does not matter if
   another thread of the parent was modifying them. */
static void reset_after_fork(void)
{
    pthread_mutex_init(&mutex, NULL);
    routines.count = forwarded_routines.count = 0;
    has_rows = false;
    transports = 0;
    parent_emulated_count = hyla_count(HYLA_COUNT_EMULATED);
}

static struct report_row *find_or_add_row(struct report_table *table, const char *name)
{
    struct report_row *rows = table->rows;
    size_t i = 0;
    while (i < table->count && strcmp(rows[i].name, name) < 0)
        i++;
    if (i < table->count && strcmp(rows[i].name, name) == 0)
        return &rows[i];
    if (table->count == sizeof table->rows / sizeof *rows)
        return NULL;
    memmove(&rows[i + 1], &rows[i], (table->count++ - i) * sizeof *rows);
    rows[i] = (struct report_row){.name = name};
    has_rows = true;
    return &rows[i];
}

static const struct report_row *get_table_end(const struct report_table *table)
{
    return table->rows + table->count;
}

bool is_report_enabled(void)
{
    return settings_is_reporting();
}

static void report_at_exit(void);

static void add_call(struct report_table *table, const char *name, enum decision decision,
                     double flops, double seconds)
{
    static const struct process_handlers HANDLERS = {.in_child = reset_after_fork,
                                                     .at_exit = report_at_exit};
    register_process_handlers(MODULE_REPORT, &HANDLERS);
    pthread_mutex_lock(&mutex);
    struct report_row *row = find_or_add_row(table, name);
    if (row) {
        row->call_count++;
        row->decision_counts[decision]++;
        row->flops += flops;
        row->seconds += seconds;
    }
    pthread_mutex_unlock(&mutex);
}

void report_call(const char *name, enum decision decision, double flops,
                 const struct stopwatch *stopwatch)
{
    const enum time_category category = decision == DECISION_OFFLOADED   ? TIME_OFFLOADED
                                        : decision == DECISION_TOO_SMALL ? TIME_TOO_SMALL
                                                                         : TIME_ON_HOST;
    if (stopwatch->start_time > 0)
        add_call(&routines, name, decision, flops, stopwatch_stop(stopwatch, category));
}

void report_add_seconds(const char *name, double seconds)
{
    pthread_mutex_lock(&mutex);
    struct report_row *row = find_or_add_row(&routines, name);
    if (row)
        row->seconds += seconds;
    pthread_mutex_unlock(&mutex);
}

/* The report shows only the seconds, since the call count would include workspace queries. */
void report_forwarded_call(const char *name, const struct stopwatch *stopwatch)
{
    if (stopwatch->start_time > 0)
        add_call(&forwarded_routines, name, DECISION_UNSUPPORTED, 0,
                 stopwatch_stop(stopwatch, TIME_FORWARDED));
}

void report_transports(int transport_mask)
{
    transports |= transport_mask;
}

/* Writes the transports' names, each enclosed in `quote`, which may be empty. */
static void write_transports(FILE *file, const char *quote)
{
    const char *separator = "";
    for (enum transport transport = 0; transport < TRANSPORT_COUNT; transport++) {
        if (!(transports & 1 << transport))
            continue;
        fprintf(file, "%s%s%s%s", separator, quote, get_transport_name(transport), quote);
        separator = ", ";
    }
}

/* Returns 0 if nothing was offloaded, since a forked child inherits its parent's peak. */
static int64_t get_peak_device_bytes(void)
{
    for (size_t i = 0; i < routines.count; i++)
        if (routines.rows[i].decision_counts[DECISION_OFFLOADED] > 0)
            return statistics_get_lifetime_peak();
    return 0;
}

static int64_t get_integer_product_count(void)
{
    return hyla_count(HYLA_COUNT_EMULATED) - parent_emulated_count;
}

/* A host name may contain any bytes. Those that JSON would require to be escaped become '?'. */
static struct utsname get_sanitized_uname(void)
{
    struct utsname host = {0};
    uname(&host);
    for (char *c = host.nodename; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            *c = '?';
    return host;
}

static void write_wall_time(FILE *file)
{
    for (const struct report_row *row = forwarded_routines.rows;
         row < get_table_end(&forwarded_routines); row++)
        fprintf(file, "hyla: not in Hyla: %s, %.3f seconds\n", row->name, row->seconds);
    const struct wall_time time = get_wall_time();
    if (time.total_seconds <= 0)
        return;
    double other_seconds = time.total_seconds;
    fprintf(file, "hyla: wall time: %.2f seconds, of which\n", time.total_seconds);
    for (int s = 0; s < TIME_CATEGORY_COUNT; s++) {
        fprintf(file, "hyla: %5.0f%% %s\n", 100 * time.category_seconds[s] / time.total_seconds,
                time_category_phrases[s]);
        other_seconds -= time.category_seconds[s];
    }
    fprintf(file, "hyla: %5.0f%% elsewhere\n", 100 * other_seconds / time.total_seconds);
}

static void write_text(FILE *file)
{
    if (get_job_rank() >= 0)
        fprintf(file, "hyla: rank %ld on %s\n", get_job_rank(), get_sanitized_uname().nodename);
    fprintf(file, "hyla: %-8s %10s %10s %10s %10s  %s\n", "routine", "calls", "offloaded",
            "seconds", "GFLOP/s", "on the host");
    for (const struct report_row *row = routines.rows; row < get_table_end(&routines); row++) {
        fprintf(file, "hyla: %-8s %10" PRId64 " %10" PRId64 " %10.3f", row->name, row->call_count,
                row->decision_counts[DECISION_OFFLOADED], row->seconds);
        if (row->seconds > 0)
            fprintf(file, " %10.1f", 1e-9 * row->flops / row->seconds);
        else
            fprintf(file, " %10s", "-");
        const char *separator = "  ";
        for (int d = 0; d < DECISION_COUNT; d++) {
            if (d == DECISION_OFFLOADED || row->decision_counts[d] == 0)
                continue;
            fprintf(file, "%s%" PRId64 " %s", separator, row->decision_counts[d],
                    decision_labels[d].phrase);
            separator = ", ";
        }
        fputc('\n', file);
    }
    write_wall_time(file);
    fprintf(file, "hyla: peak memory on one device: %" PRId64 " bytes\n", get_peak_device_bytes());
    if (get_integer_product_count() > 0)
        fprintf(file, "hyla: products formed from integers: %" PRId64 "\n",
                get_integer_product_count());
    if (!transports)
        return;
    fprintf(file, "hyla: received %" PRId64 " bytes in %" PRId64 " messages, by transport ",
            hyla_count(HYLA_COUNT_RECEIVED_BYTES), hyla_count(HYLA_COUNT_MESSAGES));
    write_transports(file, "");
    fputc('\n', file);
}

/* Uses one write, so that the output of several ranks does not interleave. */
static void print_text(void)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    write_text(stream ? stream : stderr);
    if (stream && fclose(stream) == 0)
        fwrite(text, 1, length, stderr);
    free(text);
}

static void write_wall_time_json(FILE *file)
{
    const struct wall_time time = get_wall_time();
    if (time.total_seconds > 0)
        fprintf(file, "  \"wall_seconds\": %.9f,\n", time.total_seconds);
    fprintf(file, "  \"offloaded_seconds\": %.9f,\n", time.category_seconds[TIME_OFFLOADED]);
    fprintf(file, "  \"host_seconds\": %.9f,\n",
            time.category_seconds[TIME_ON_HOST] + time.category_seconds[TIME_TOO_SMALL]);
    fprintf(file, "  \"too_small_seconds\": %.9f,\n", time.category_seconds[TIME_TOO_SMALL]);
    fprintf(file, "  \"passed_on_seconds\": %.9f,\n", time.category_seconds[TIME_FORWARDED]);
    fputs("  \"passed_on\": {", file);
    for (const struct report_row *row = forwarded_routines.rows;
         row < get_table_end(&forwarded_routines); row++)
        fprintf(file, "%s\"%s\": %.9f", row > forwarded_routines.rows ? ", " : "", row->name,
                row->seconds);
    fputs("},\n", file);
}

static void write_json(FILE *file)
{
    fprintf(file, "{\n  \"version\": \"%s\",\n  \"peak_device_bytes\": %" PRId64 ",\n",
            HYLA_VERSION, get_peak_device_bytes());
    fprintf(file, "  \"integer_products\": %" PRId64 ",\n", get_integer_product_count());
    if (get_job_rank() >= 0)
        fprintf(file, "  \"rank\": %ld,\n  \"host\": \"%s\",\n", get_job_rank(),
                get_sanitized_uname().nodename);
    if (transports) {
        fprintf(file,
                "  \"received_bytes\": %" PRId64 ",\n  \"messages\": %" PRId64
                ",\n  \"transports\": [",
                hyla_count(HYLA_COUNT_RECEIVED_BYTES), hyla_count(HYLA_COUNT_MESSAGES));
        write_transports(file, "\"");
        fputs("],\n", file);
    }
    write_wall_time_json(file);
    fputs("  \"routines\": {\n", file);
    for (const struct report_row *row = routines.rows; row < get_table_end(&routines); row++) {
        fprintf(file, "    \"%s\": {\"calls\": %" PRId64 ", \"offloaded\": %" PRId64, row->name,
                row->call_count, row->decision_counts[DECISION_OFFLOADED]);
        fprintf(file, ", \"flops\": %.0f, \"seconds\": %.9f, \"host\": {", row->flops,
                row->seconds);
        const char *separator = "";
        for (int d = 0; d < DECISION_COUNT; d++) {
            if (d == DECISION_OFFLOADED || row->decision_counts[d] == 0)
                continue;
            fprintf(file, "%s\"%s\": %" PRId64, separator, decision_labels[d].key,
                    row->decision_counts[d]);
            separator = ", ";
        }
        fprintf(file, "}}%s\n", row + 1 < get_table_end(&routines) ? "," : "");
    }
    fputs("  }\n}\n", file);
}

/* Returns false and sets errno on failure. */
static bool save_json(const char *setting)
{
    char name[PATH_MAX];
    if (!settings_expand_file_name(setting, name, sizeof name)) {
        errno = ENAMETOOLONG;
        return false;
    }
    const struct c_locale locale = enter_c_locale();
    FILE *file = locale.installed ? fopen(name, "we") : NULL;
    if (file)
        write_json(file);
    leave_c_locale(locale);
    if (!file)
        return false;
    const bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

/* Runs after the program's exit handlers, so their calls are included. A process that made no call
   writes nothing, so that it does not overwrite another process's report. */
static void report_at_exit(void)
{
    if (!has_rows)
        return;
    struct settings settings;
    settings_read(&settings);
    pthread_mutex_lock(&mutex);
    if (strcmp(settings.report, "1") == 0)
        print_text();
    else if (settings.report[0] && !save_json(settings.report))
        fprintf(stderr, "hyla: cannot write HYLA_REPORT=%s: %s\n", settings.report,
                strerror(errno));
    pthread_mutex_unlock(&mutex);
}
