#include "src/machine/settings.h"
#include "kernels/base/process_handlers.h"
#include "kernels/host/thread_limit.h"
#include "src/machine/setting_values.h"
#include "src/machine/unknown_variables.h"

#include <hyla/control.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct settings current;
static char values[SETTING_COUNT][VALUE_SIZE];
static bool has_invalid_environment, is_host_blas_frozen;

/* Copies of three settings for lock-free readers. */
static _Atomic enum offload offload;
static atomic_bool reporting, reproducible;

static atomic_bool loaded;

/* A child must inherit neither a locked mutex nor a partial update. */
__attribute__((constructor)) static void register_fork_handlers(void)
{
    static const struct process_handlers HANDLERS = {.lock = &mutex};
    register_process_handlers(MODULE_SETTINGS, &HANDLERS);
}

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; name && i < SETTING_COUNT; i++)
        if (strcmp(name, setting_table[i].name) == 0)
            return &setting_table[i];
    return NULL;
}

/* Returns 0, or a HYLA_ERROR code with the settings unchanged. */
static int apply_setting(const struct setting *setting, const char *text)
{
    struct settings changed = current;
    char value[VALUE_SIZE];
    if (!parse_setting(setting, text, value, &changed))
        return HYLA_ERROR_SETTING;
    if (is_host_blas_frozen && strcmp(changed.host_blas, current.host_blas) != 0)
        return HYLA_ERROR_BUSY;
    current = changed;
    memcpy(values[setting - setting_table], value, strlen(value) + 1);
    offload = current.offload;
    reproducible = current.reproducible;
    requested_thread_count = current.thread_count;
    reporting = current.report[0] != '\0';
    return 0;
}

static void warn_invalid_value(const struct setting *setting, const char *text)
{
    const size_t line_length = strcspn(text, "\r\n");
    const int shown_length = line_length < 60 ? (int)line_length : 60;
    fprintf(stderr, "hyla: %s=%.*s%s is not understood; it accepts %s\n", setting->name,
            shown_length, text, text[shown_length] ? "..." : "", setting->accepts);
}

static void read_environment(void)
{
    for (const struct setting *setting = setting_table; setting < setting_table + SETTING_COUNT;
         setting++) {
        /* Some settings name files to write, so a set-user-ID program reads none. */
        const char *text = secure_getenv(setting->name);
        if (text && apply_setting(setting, text) == 0)
            continue;
        apply_setting(setting, NULL);
        if (text) {
            warn_invalid_value(setting, text);
            has_invalid_environment = true;
        }
    }
    has_invalid_environment |= warn_about_unknown_variables();
    loaded = true;
}

static inline void load_settings_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&loaded, memory_order_acquire))
        pthread_once(&once, read_environment);
}

void settings_read(struct settings *settings)
{
    load_settings_once();
    pthread_mutex_lock(&mutex);
    *settings = current;
    pthread_mutex_unlock(&mutex);
}

enum offload settings_get_offload(void)
{
    load_settings_once();
    return atomic_load_explicit(&offload, memory_order_relaxed);
}

bool settings_is_reproducible(void)
{
    load_settings_once();
    return atomic_load_explicit(&reproducible, memory_order_relaxed);
}

bool settings_is_reporting(void)
{
    load_settings_once();
    return atomic_load_explicit(&reporting, memory_order_relaxed);
}

const atomic_bool *settings_get_reporting_flag(void)
{
    load_settings_once();
    return &reporting;
}

void settings_freeze_host_blas(void)
{
    pthread_mutex_lock(&mutex);
    is_host_blas_frozen = true;
    pthread_mutex_unlock(&mutex);
}

bool settings_expand_file_name(const char *value, char *name, size_t size)
{
    size_t length = 0;
    while (*value && length < size) {
        const bool is_pid = strncmp(value, "%p", 2) == 0;
        if (is_pid)
            length += (size_t)snprintf(name + length, size - length, "%ld", (long)getpid());
        else
            name[length++] = *value;
        value += is_pid ? 2 : 1;
    }
    if (length >= size)
        return false;
    name[length] = '\0';
    return true;
}

int hyla_set(const char *name, const char *value)
{
    const struct setting *setting = find_setting(name);
    if (!setting)
        return HYLA_ERROR_SETTING;
    load_settings_once();
    pthread_mutex_lock(&mutex);
    const int error = apply_setting(setting, value);
    pthread_mutex_unlock(&mutex);
    return error;
}

int hyla_get(const char *name, char *value, size_t size)
{
    const struct setting *setting = find_setting(name);
    if (!setting || (!value && size > 0))
        return HYLA_ERROR_SETTING;
    load_settings_once();
    pthread_mutex_lock(&mutex);
    snprintf(value, size, "%s", values[setting - setting_table]);
    pthread_mutex_unlock(&mutex);
    return 0;
}

const char *hyla_accepts(const char *name)
{
    const struct setting *setting = find_setting(name);
    return setting ? setting->accepts : NULL;
}

const char *hyla_setting_name(int index)
{
    return index >= 0 && index < SETTING_COUNT ? setting_table[index].name : NULL;
}

int hyla_check_environment(void)
{
    load_settings_once();
    return has_invalid_environment ? HYLA_ERROR_SETTING : 0;
}
