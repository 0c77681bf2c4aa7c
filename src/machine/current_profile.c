#include "src/machine/current_profile.h"

#include "kernels/base/cache_directory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* Entries are never freed, because other threads may still use them. */
struct cache_entry {
    char setting[sizeof((struct settings *)0)->profile];
    int generation;
    struct loaded_profile loaded;
    struct profile profile;
    struct cache_entry *next;
};

static struct cache_entry *_Atomic cache_head;
static _Atomic int generation;

void get_cpu_model(char model[128])
{
    char line[256];
    struct utsname system;
    normalize_model_name(uname(&system) == 0 ? system.machine : "unknown", model);
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && fgets(line, sizeof line, file) && *line != '\n')
        if (strncmp(line, "model name", strlen("model name")) == 0 && strchr(line, ':'))
            normalize_model_name(strchr(line, ':') + 1, model);
    if (file)
        fclose(file);
}

/* The default file name contains the host name, because the nodes of a cluster share a home
   directory. */
static void get_profile_path(const char *setting, char file[PATH_MAX])
{
    char directory[PATH_MAX - 128];
    struct utsname system;
    if (strcmp(setting, "auto") != 0)
        snprintf(file, PATH_MAX, "%s", setting);
    else if (uname(&system) == 0 && create_cache_directory("profiles", directory, sizeof directory))
        snprintf(file, PATH_MAX, "%s/%s.txt", directory, system.nodename);
}

static void load_cache_entry(struct cache_entry *entry)
{
    struct loaded_profile *loaded = &entry->loaded;
    char model[128];
    get_profile_path(entry->setting, loaded->file);
    if (!loaded->file[0]) {
        snprintf(loaded->reason, sizeof loaded->reason, "%s",
                 entry->setting[0] ? "there is no cache directory" : "HYLA_PROFILE is off");
        return;
    }
    if (!profile_read(loaded->file, &entry->profile, loaded->reason))
        return;
    get_cpu_model(model);
    if (strcmp(model, entry->profile.host.model) == 0)
        loaded->profile = &entry->profile;
    else
        snprintf(loaded->reason, sizeof loaded->reason, "it is from a machine with another CPU");
}

const struct loaded_profile *get_current_profile(const struct settings *settings)
{
    static const struct loaded_profile no_memory = {.reason = "out of memory"};
    struct cache_entry *entry = cache_head;
    for (; entry && entry->generation == generation; entry = entry->next)
        if (strcmp(entry->setting, settings->profile) == 0)
            return &entry->loaded;
    if (!(entry = calloc(1, sizeof *entry)))
        return &no_memory;
    memcpy(entry->setting, settings->profile, sizeof entry->setting);
    entry->generation = generation;
    load_cache_entry(entry);
    entry->next = cache_head;
    while (!atomic_compare_exchange_weak(&cache_head, &entry->next, entry))
        continue;
    return &entry->loaded;
}

void invalidate_profile_cache(void)
{
    generation++;
}
