#include "src/machine/link_cache.h"

#include "kernels/base/cache_directory.h"
#include "src/machine/settings.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A measurement that differs by more than this factor shows that the link has changed. */
static const double MAX_NOISE_FACTOR = 3;

/* Round trips shorter than this many seconds are dominated by thread scheduling, and are treated as
   equal. */
static const double MIN_ROUND_TRIP = 2e-3;

/* The stored values are integers, whose format does not depend on the locale. */
struct link_measurement {
    long long round_trip_nanoseconds, bytes_per_second;
};

/* The file name contains both host names, because the nodes of a cluster share a home directory. */
static bool get_cache_path(const char *host, char path[PATH_MAX])
{
    char directory[PATH_MAX - 256];
    struct utsname system;
    if (uname(&system) != 0 || !create_cache_directory("links", directory, sizeof directory))
        return false;
    snprintf(path, PATH_MAX, "%s/%.64s-%.128s.txt", directory, system.nodename, host);
    for (char *slash; (slash = strchr(path + strlen(directory) + 1, '/'));)
        *slash = '_';
    return true;
}

/* Returns zeros if the file is missing or malformed. */
static struct link_measurement read_measurement(const char *path)
{
    char line[64] = "", *rest;
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    const long long round_trip_nanoseconds = strtoll(line, &rest, 10);
    return (struct link_measurement){round_trip_nanoseconds, strtoll(rest, NULL, 10)};
}

static void write_measurement(const char *path, struct link_measurement measurement)
{
    char temporary_path[PATH_MAX + 16];
    snprintf(temporary_path, sizeof temporary_path, "%s.%d", path, (int)getpid());
    FILE *file = fopen(temporary_path, "we");
    if (!file)
        return;
    fprintf(file, "%lld %lld\n", measurement.round_trip_nanoseconds, measurement.bytes_per_second);
    if (fclose(file) != 0 || rename(temporary_path, path) != 0)
        unlink(temporary_path);
}

static bool is_within_noise(long long cached, long long measured, double min_significant)
{
    const double ratio =
        fmax((double)cached, min_significant) / fmax((double)measured, min_significant);
    return cached > 0 && ratio <= MAX_NOISE_FACTOR && ratio >= 1 / MAX_NOISE_FACTOR;
}

void apply_link_cache(const char *host, struct gpu_info *description)
{
    struct settings settings;
    char path[PATH_MAX];
    settings_read(&settings);
    if (!settings.reproducible || !get_cache_path(host, path))
        return;
    const struct link_measurement measured = {llround(1e9 * description->round_trip_seconds),
                                              llround(ceil(1e9 * description->network_gbs))};
    struct link_measurement cached = read_measurement(path);
    if (!is_within_noise(cached.round_trip_nanoseconds, measured.round_trip_nanoseconds,
                         1e9 * MIN_ROUND_TRIP) ||
        !is_within_noise(cached.bytes_per_second, measured.bytes_per_second, 1)) {
        cached = measured;
        write_measurement(path, measured);
    }
    description->round_trip_seconds = 1e-9 * (double)cached.round_trip_nanoseconds;
    description->network_gbs = 1e-9 * (double)cached.bytes_per_second;
}
