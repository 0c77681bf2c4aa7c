#include "kernels/base/cores.h"

#include "kernels/base/launcher.h"
#include "kernels/block.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool get_process_affinity(cpu_set_t *mask)
{
    return sched_getaffinity(getpid(), sizeof *mask, mask) == 0;
}

/* Reads the first two numbers of a file. A missing number, or a word such as "max", gives 0. */
static void read_numbers(const char *directory, const char *name, int64_t numbers[2])
{
    char path[PATH_MAX + 64], line[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

/* Returns the quota of one cgroup (v1 or v2) in cores, or INT_MAX if it has none. */
static int64_t read_quota(const char *directory)
{
    int64_t quota[2], period[2];
    read_numbers(directory, "cpu.max", quota);
    if (quota[0] > 0 && quota[1] > 0)
        return ceil_div(quota[0], quota[1]);
    read_numbers(directory, "cpu.cfs_quota_us", quota);
    read_numbers(directory, "cpu.cfs_period_us", period);
    return quota[0] > 0 && period[0] > 0 ? ceil_div(quota[0], period[0]) : INT_MAX;
}

/* The quotas of a cgroup's ancestors also apply to it. */
static int64_t read_min_quota(const char *root, const char *group)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s%s", root, group);
    int64_t min_quota = read_quota(directory);
    for (char *slash; (slash = strrchr(directory + strlen(root), '/'));) {
        *slash = '\0';
        min_quota = min64(min_quota, read_quota(directory));
    }
    return min_quota;
}

static int64_t read_cgroup_quota(void)
{
    int64_t min_quota = INT_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return min_quota;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0)
            min_quota = min64(min_quota, read_min_quota("/sys/fs/cgroup", group));
        else if (group && (strstr(line, ":cpu,") || strstr(line, "cpu:")))
            min_quota = min64(min_quota, read_min_quota("/sys/fs/cgroup/cpu", group));
    }
    fclose(file);
    return min_quota;
}

static int64_t count_affinity_cores(pid_t process)
{
    cpu_set_t mask;
    return sched_getaffinity(process, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 0;
}

/* The ranks of a node divide its cores. A bound rank can infer the node's core count only from the
   masks of its parent and of process 1. */
int count_cores(void)
{
    const int64_t process_cores = count_affinity_cores(getpid()),
                  allowed = process_cores ? process_cores : sysconf(_SC_NPROCESSORS_ONLN);
    const int64_t node_cores =
        max64(allowed, max64(count_affinity_cores(getppid()), count_affinity_cores(1)));
    return (int)max64(
        1, min64(allowed, min64(node_cores, read_cgroup_quota()) / get_local_rank().rank_count));
}
