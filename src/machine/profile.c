#include "src/machine/profile.h"

#include "kernels/sim/estimates.h"
#include "src/machine/c_locale.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char TITLE[] = "Hyla profile", TYPES[] = "sdcz";
enum { FORMAT = 1, MAX_FILE_BYTES = 1 << 20 };

static const char LEGEND[] =
    "# A kernel takes its launch, and then so long for each step, byte and operation.\n";

static const struct metric {
    const char *name, *unit;
    /* `scale` converts `unit` to SI; the limits are in `unit` */
    double scale, min_value, max_value;
    size_t offset;
} METRICS[] = {{"launch", "us", 1e-6, 1e-3, 1e6, offsetof(struct rates, launch)},
               {"latency", "us", 1e-6, 1e-3, 1e6, offsetof(struct rates, latency)},
               {"link", "GB/s", 1e9, 1e-4, 1e6, offsetof(struct rates, link)},
               {"duplex", "GB/s", 1e9, 1e-4, 1e6, offsetof(struct rates, duplex)},
               {"memory", "GB/s", 1e9, 1e-4, 1e7, offsetof(struct rates, memory)},
               {"crowding", "times", 1, 1, 100, offsetof(struct rates, contention)},
               {"fatigue", "times", 1, 1, 100, offsetof(struct rates, throttling)}};

enum { METRIC_COUNT = sizeof METRICS / sizeof *METRICS };

static const char *get_family_name(enum family family)
{
    static const char *const names[FAMILY_COUNT] = {"gemm",  "syrk",  "trsm",  "swap",
                                                    "getrf", "potrf", "geqrf", "library"};
    return names[family];
}

void normalize_model_name(const char *name, char model[128])
{
    name += strspn(name, " \t");
    size_t length = strcspn(name, "\r\n");
    for (length = length < 127 ? length : 127; length > 0 && strchr(" \t", name[length - 1]);)
        length--;
    snprintf(model, 128, "%.*s", (int)length, name);
}

static double get_metric(const struct rates *rates, const struct metric *metric)
{
    double value;
    memcpy(&value, (const char *)rates + metric->offset, sizeof value);
    return value;
}

static bool fail_with_reason(char reason[REASON_BYTES], const char *message)
{
    snprintf(reason, REASON_BYTES, "%s", message);
    return false;
}

static void write_section(FILE *file, const struct profile_section *section, const char *unit)
{
    fprintf(file, "\n%s %" PRId64 " %s %s\n", section->kind, section->size, unit, section->model);
    for (const struct metric *x = METRICS; x < METRICS + METRIC_COUNT; x++)
        fprintf(file, "  %-9s %9.4g %s\n", x->name,
                fmin(fmax(get_metric(&section->rates, x) / x->scale, x->min_value), x->max_value),
                x->unit);
    for (enum type type = TYPE_S; type < TYPE_INT; type++) {
        for (enum family family = 0; family < FAMILY_COUNT; family++) {
            const double *seconds = section->rates.seconds[type][family];
            if (has_family(&section->rates, type, family))
                fprintf(file, "  %c %-7s %9.4g us %9.5g GB/s %9.5g GFLOP/s\n", TYPES[type],
                        get_family_name(family), 1e6 * seconds[TERM_STEPS],
                        1e-9 / seconds[TERM_BYTES], 1e-9 / seconds[TERM_FLOPS]);
        }
    }
}

static bool write_profile_text(FILE *file, const struct profile *profile)
{
    const struct c_locale locale = enter_c_locale();
    fprintf(file, "%s %d\n%s", TITLE, FORMAT, LEGEND);
    write_section(file, &profile->host, "threads");
    for (int i = 0; i < profile->count; i++)
        write_section(file, &profile->gpus[i], "MiB");
    fputs("\nend\n", file);
    leave_c_locale(locale);
    return fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
}

static int create_temporary_file(const char *name, char temporary_path[PATH_MAX + 8])
{
    snprintf(temporary_path, PATH_MAX + 8, "%s.XXXXXX", name);
    return mkostemp(temporary_path, O_CLOEXEC);
}

static bool is_profile_or_empty(const char *name)
{
    char start[sizeof TITLE] = "";
    FILE *file = fopen(name, "re");
    const bool found = file && (!fgets(start, sizeof start, file) || strcmp(start, TITLE) == 0);
    if (file)
        fclose(file);
    return found;
}

/* A symbolic link to a profile is preserved, and its target is replaced. */
static const char *resolve_profile_symlinks(const char *name, char target[PATH_MAX])
{
    return is_profile_or_empty(name) && realpath(name, target) ? target : name;
}

bool profile_can_replace(const char *name, bool is_default_path, char reason[REASON_BYTES])
{
    char temporary_path[PATH_MAX + 8], target[PATH_MAX];
    struct stat status;
    if (stat(name, &status) == 0 &&
        !(S_ISREG(status.st_mode) && (is_default_path || is_profile_or_empty(name))))
        return fail_with_reason(reason, "it exists, and is no profile");
    const int descriptor =
        create_temporary_file(resolve_profile_symlinks(name, target), temporary_path);
    if (descriptor < 0)
        return fail_with_reason(reason, strerror(errno));
    close(descriptor);
    unlink(temporary_path);
    return true;
}

bool profile_write(const char *name, const struct profile *profile, char reason[REASON_BYTES])
{
    char temporary_path[PATH_MAX + 8], target[PATH_MAX];
    name = resolve_profile_symlinks(name, target);
    const int descriptor = create_temporary_file(name, temporary_path);
    if (descriptor < 0)
        return fail_with_reason(reason, strerror(errno));
    FILE *file = fdopen(descriptor, "w");
    const bool written = file && fchmod(descriptor, 0644) == 0 && write_profile_text(file, profile);
    if ((file ? fclose(file) : close(descriptor)) == 0 && written &&
        rename(temporary_path, name) == 0)
        return true;
    fail_with_reason(reason, strerror(errno));
    unlink(temporary_path);
    return false;
}

/* Each consume_ function advances *text past leading blanks and the token that it parses. */

static bool consume_word(const char **text, const char *word)
{
    const char *start = *text + strspn(*text, " \t");
    const size_t length = strlen(word);
    if (strncmp(start, word, length) != 0 || !strchr(" \t", start[length]))
        return false;
    *text = start + length;
    return true;
}

static bool consume_number(const char **text, double min_value, double max_value, double *number)
{
    char *end;
    *number = strtod(*text, &end);
    const bool found = end != *text && *number >= min_value && *number <= max_value;
    *text = end;
    return found;
}

static bool parse_metric(const char *text, const struct metric *metric, struct rates *rates)
{
    double value;
    if (!consume_number(&text, metric->min_value, metric->max_value, &value))
        return false;
    value *= metric->scale;
    memcpy((char *)rates + metric->offset, &value, sizeof value);
    return consume_word(&text, metric->unit) && !*text;
}

static bool parse_terms(const char *text, double seconds[TERM_COUNT])
{
    double step, gbs, gflops;
    if (!consume_number(&text, 0, 1e6, &step) || !consume_word(&text, "us") ||
        !consume_number(&text, 1e-6, INFINITY, &gbs) || !consume_word(&text, "GB/s") ||
        !consume_number(&text, 1e-6, INFINITY, &gflops) || !consume_word(&text, "GFLOP/s"))
        return false;
    seconds[TERM_STEPS] = 1e-6 * step;
    seconds[TERM_BYTES] = 1e-9 / gbs;
    seconds[TERM_FLOPS] = 1e-9 / gflops;
    return !*text;
}

static bool parse_rate(const char *text, struct rates *rates)
{
    for (const struct metric *metric = METRICS; metric < METRICS + METRIC_COUNT; metric++)
        if (consume_word(&text, metric->name))
            return parse_metric(text, metric, rates);
    enum type type = TYPE_S;
    while (type < TYPE_INT && !consume_word(&text, (const char[]){TYPES[type], '\0'}))
        type++;
    for (enum family family = 0; family < FAMILY_COUNT && type < TYPE_INT; family++)
        if (consume_word(&text, get_family_name(family)))
            return parse_terms(text, rates->seconds[type][family]);
    return false;
}

/* Returns the section that the heading `text` begins, or NULL if the heading is invalid. */
static struct profile_section *parse_heading(const char *text, struct profile *profile)
{
    const bool is_host = !profile->host.kind[0];
    const size_t length = strcspn(text, " \t");
    struct profile_section *section = is_host ? &profile->host : &profile->gpus[profile->count];
    if (profile->count == MAX_DEVICES || length >= sizeof section->kind)
        return NULL;
    profile->count += !is_host;
    memcpy(section->kind, text, length);
    text += length;
    double size;
    if (!consume_number(&text, 1, INT_MAX, &size) ||
        !consume_word(&text, is_host ? "threads" : "MiB"))
        return NULL;
    section->size = (int64_t)size;
    section->rates.is_host = is_host;
    normalize_model_name(text, section->model);
    return is_host == (strcmp(section->kind, "host") == 0) ? section : NULL;
}

static bool has_any_panel(const struct rates *rates)
{
    bool found = false;
    for (enum type type = TYPE_S; type < TYPE_INT; type++)
        for (enum family family = FAMILY_GETRF; family < FAMILY_LIBRARY; family++)
            found |= has_family(rates, type, family);
    return found;
}

/* Estimates each kernel that a section lacks from the section's GEMM rate in that type. Returns
   false if a metric or a GEMM rate is missing. A GPU with no GEMM rate in double precision, or no
   rate for any panel, does not have those kernels. */
static bool estimate_missing_rates(struct profile_section *section)
{
    struct rates *rates = &section->rates;
    for (const struct metric *metric = METRICS; metric < METRICS + METRIC_COUNT; metric++)
        if (get_metric(rates, metric) <= 0)
            return false;
    const int threads = (int)section->size;
    const struct rates model =
        rates->is_host
            ? estimate_host_rates(threads, threads, 1)
            : estimate_gpu_rates(&(struct gpu_info){.gflops_single = 1, .gflops_double = 1});
    const enum family end = rates->is_host         ? FAMILY_COUNT
                            : has_any_panel(rates) ? FAMILY_LIBRARY
                                                   : FAMILY_GETRF;
    for (enum type type = TYPE_S; type < TYPE_INT; type++) {
        if (!rates->is_host && !is_single(type) && !has_family(rates, type, FAMILY_GEMM))
            continue;
        const double time_scale = rates->seconds[type][FAMILY_GEMM][TERM_FLOPS] /
                                  model.seconds[type][FAMILY_GEMM][TERM_FLOPS];
        if (time_scale <= 0)
            return false;
        for (enum family family = 0; family < end; family++) {
            const double *model_seconds = model.seconds[type][family];
            double *seconds = rates->seconds[type][family];
            if (has_family(rates, type, family))
                continue;
            seconds[TERM_STEPS] = model_seconds[TERM_STEPS];
            seconds[TERM_BYTES] = model_seconds[TERM_BYTES] * model.memory / rates->memory;
            seconds[TERM_FLOPS] = model_seconds[TERM_FLOPS] * time_scale;
        }
    }
    return true;
}

static bool read_trimmed_line(FILE *file, char *line, int size)
{
    if (!fgets(line, size, file))
        return false;
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t\r\n", line[length - 1]))
        line[--length] = '\0';
    return true;
}

static bool parse_profile_text(FILE *file, struct profile *profile, char reason[REASON_BYTES])
{
    char line[256] = "";
    const char *text = line;
    double format;
    if (!read_trimmed_line(file, line, sizeof line) || !consume_word(&text, TITLE))
        return fail_with_reason(reason, "it is no profile");
    if (!consume_number(&text, FORMAT, FORMAT, &format))
        return fail_with_reason(reason, "it is in the format of another version");
    struct profile_section *section = NULL;
    for (int line_number = 2; read_trimmed_line(file, line, sizeof line); line_number++) {
        if (!*line || *line == '#')
            continue;
        const bool indented = *line == ' ' || *line == '\t';
        const bool is_complete = indented || !section || estimate_missing_rates(section);
        if (is_complete && section && strcmp(line, "end") == 0)
            return true;
        if (is_complete && (indented ? section && parse_rate(line, &section->rates)
                                     : (section = parse_heading(line, profile)) != NULL))
            continue;
        snprintf(reason, REASON_BYTES,
                 is_complete ? "line %d is damaged" : "a line is missing before %d", line_number);
        return false;
    }
    return fail_with_reason(reason, "it is cut short");
}

bool profile_read(const char *name, struct profile *profile, char reason[REASON_BYTES])
{
    struct stat status;
    if (stat(name, &status) != 0)
        return fail_with_reason(reason,
                                errno == ENOENT ? "there is no such file" : strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        return fail_with_reason(reason, "it is no profile");
    FILE *file = fopen(name, "re");
    if (!file)
        return fail_with_reason(reason, strerror(errno));
    memset(profile, 0, sizeof *profile);
    const struct c_locale locale = enter_c_locale();
    const bool is_valid = parse_profile_text(file, profile, reason);
    leave_c_locale(locale);
    fclose(file);
    return is_valid;
}
