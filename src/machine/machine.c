#include "src/machine/machine.h"

#include "dag/device.h"
#include "dag/runtime.h"
#include "dag/scheduler_failure.h"
#include "dag/statistics.h"
#include "kernels/base/caller.h"
#include "kernels/base/clock.h"
#include "kernels/base/process_handlers.h"
#include "kernels/base/thread.h"
#include "src/machine/automatic.h"
#include "src/machine/cuda_driver.h"
#include "src/machine/host_library.h"
#include "src/machine/hosts.h"
#include "src/machine/link_cache.h"
#include "src/machine/peer_copies.h"
#include "src/remote/link.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_opening; /* set by machine_open_async */
static atomic_bool is_in_use;  /* machine_enter has been called */
static bool forked;            /* a child has none of its parent's threads or contexts */

static struct {
    bool open;
    struct device_settings settings;
    int user_count;
    struct machine listed; /* includes devices that were lost after opening */
    int count;
    struct entry {
        struct device *device;
        struct device_name name;
        enum {
            LISTED,
            EXTRA,    /* opened only because an operand or stream is on it */
            UNLISTED, /* formerly listed; stays open while user_count > 0 */
            STALE     /* like UNLISTED, but cannot be listed again */
        } role;
        struct link *link; /* NULL for a local device */
        bool loss_reported, warned;
    } entries[MAX_OWNERS];
} state;

static void handle_fork_in_child(void)
{
    const bool unlocked = pthread_mutex_trylock(&lock) == 0;
    forked |= !unlocked || state.open || is_opening;
    if (!unlocked)
        return;
    hosts_detach_after_fork();
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void register_fork_handlers(void)
{
    static const struct process_handlers HANDLERS = {.in_child = handle_fork_in_child};
    register_process_handlers(MODULE_MACHINE, &HANDLERS);
}

/* Returns false, without locking, in a forked child that must not use the devices. */
static bool lock_machine(void)
{
    if (forked)
        return false;
    begin_active_call();
    pthread_mutex_lock(&lock);
    return true;
}

static void unlock_machine(void)
{
    pthread_mutex_unlock(&lock);
    end_active_call();
}

static bool is_lost_or_draining(const struct entry *entry)
{
    return entry->device->is_lost || (entry->link && (entry->link->lost || entry->link->draining));
}

/* Returns whether a device opened under state.settings is still usable, and would be configured
   identically under `requested`. */
static bool matches_settings(const struct entry *entry, const struct device_settings *requested)
{
    const struct device_settings *current = &state.settings;
    if (entry->link && (requested->remote_shell != current->remote_shell ||
                        requested->remote_timeout != current->remote_timeout))
        return false;
    return !is_lost_or_draining(entry) && (!entry->device->capabilities.is_emulated ||
                                           (requested->emu_seed == current->emu_seed &&
                                            requested->emu_fault.kind == current->emu_fault.kind &&
                                            requested->emu_fault.at == current->emu_fault.at));
}

/* Setting the same device list again reopens lost devices, and resets emu's operation counters. */
static bool is_up_to_date(const struct device_settings *requested)
{
    const struct device_settings *current = &state.settings;
    if (!state.open || requested->generation <= current->generation)
        return state.open;
    bool same = requested->automatic == current->automatic && requested->count == current->count &&
                requested->peer_copy == current->peer_copy && !state.listed.error_message[0];
    for (int i = 0; same && i < requested->count; i++)
        same = is_same_device(requested->names[i], current->names[i]);
    for (int i = 0; same && i < state.count; i++)
        same = matches_settings(&state.entries[i], requested) &&
               (!state.entries[i].device->capabilities.is_emulated || state.entries[i].link);
    return same;
}

static void format_device_label(struct device_name name, char *label, size_t size)
{
    char device_text[32] = "auto";
    if (name.backend == BACKEND_EMU)
        snprintf(device_text, sizeof device_text, "emu");
    else if (name.backend != ALL_HOST_DEVICES)
        snprintf(device_text, sizeof device_text, "%s:%d", get_backend_name(name.backend),
                 name.gpu);
    snprintf(label, size, "%s%s%s", device_text, name.host ? "@" : "", name.host ? name.host : "");
}

static void record_open_error(struct device_name name, const char *reason)
{
    char label[sizeof((struct device *)0)->name];
    format_device_label(name, label, sizeof label);
    if (!state.listed.error_message[0])
        snprintf(state.listed.error_message, sizeof state.listed.error_message,
                 "%.100s cannot be used: %s", label, reason);
}

static struct entry *open_device(struct device_name name, bool listed)
{
    char label[sizeof((struct device *)0)->name], reason[512] = "";
    struct remote_gpu offer = {0};
    format_device_label(name, label, sizeof label);
    struct open_options options = {
        .gpu = name.gpu, .seed = state.settings.emu_seed, .remote_gpu = name.host ? &offer : NULL};
    for (const struct entry *x = state.entries; x < state.entries + state.count; x++)
        options.ordinal += x->name.backend == name.backend && !x->link && x->role <= EXTRA;
    if (listed && !name.host)
        options.fault = state.settings.emu_fault;
    const struct backend *backend =
        name.host ? describe_remote_device(&state.settings, name, &offer, reason, sizeof reason)
                  : get_backend_for_gpu(name, reason, sizeof reason);
    if (backend && name.host)
        apply_link_cache(name.host, &offer.description);
    struct device *device = NULL;
    if (backend && state.count == MAX_OWNERS)
        snprintf(reason, sizeof reason, "%d devices are open already", MAX_OWNERS);
    else if (backend && !scheduler_start())
        snprintf(reason, sizeof reason, "the task runtime did not start: %s",
                 scheduler_get_failure_reason());
    else if (backend && host_open_with_reason(reason, sizeof reason))
        device = device_open(backend, label, options, reason, sizeof reason);
    if (!device) {
        if (listed)
            record_open_error(name, reason);
        return NULL;
    }
    device->capabilities = get_backend_kind(name.backend)->capabilities;
    device->capabilities.is_preferred_for_pinning &= !name.host;
    state.entries[state.count] =
        (struct entry){.device = device, .name = name, .role = EXTRA, .link = offer.link};
    return &state.entries[state.count++];
}

static void list_device(struct device_name name)
{
    struct entry *entry = NULL;
    if (state.listed.count == MAX_DEVICES) {
        record_open_error(name, "there are too many devices");
        return;
    }
    for (struct entry *x = state.entries; x < state.entries + state.count && !entry; x++)
        if (x->role == UNLISTED && is_same_device(x->name, name))
            entry = x;
    if (!entry && !(entry = open_device(name, true)))
        return;
    entry->role = LISTED;
    entry->device->no_peer_copies = !state.settings.peer_copy;
    state.listed.names[state.listed.count] = name;
    state.listed.devices[state.listed.count++] = entry->device;
}

static void list_host_devices(struct device_name wildcard)
{
    struct device_name names[MAX_DEVICES];
    char reason[512];
    const int count =
        list_remote_devices(&state.settings, wildcard.host, names, reason, sizeof reason);
    if (count == 0)
        record_open_error(wildcard, reason);
    for (int i = 0; i < count; i++)
        list_device(names[i]);
}

static void close_unlisted(void)
{
    int kept = 0;
    for (int i = 0; i < state.count; i++) {
        if (state.entries[i].role <= EXTRA) {
            state.entries[kept++] = state.entries[i];
            continue;
        }
        device_close(state.entries[i].device);
    }
    state.count = kept;
    hosts_close_unused();
}

/* Active calls and open graphs keep their current devices. */
static void apply_device_settings(const struct device_settings *settings)
{
    for (struct entry *x = state.entries; x < state.entries + state.count; x++)
        x->role = x->role == STALE || !matches_settings(x, settings) ? STALE : UNLISTED;
    if (state.user_count == 0)
        close_unlisted();
    state.open = true;
    state.settings = *settings;
    state.listed = (struct machine){0};
    struct device_settings requested = *settings;
    if (requested.automatic)
        requested.count = select_automatic_devices(requested.names);
    for (int i = 0; i < requested.count; i++)
        (requested.names[i].backend == ALL_HOST_DEVICES ? list_host_devices
                                                        : list_device)(requested.names[i]);
    hosts_close_unused();
    /* The test would advance the operation counters that trigger an injected fault. */
    if (settings->emu_fault.at == 0)
        test_peer_copies(&state.listed);
    if (state.listed.error_message[0])
        fprintf(stderr, "hyla: %s%s\n",
                settings->automatic ? "" : "HYLA_DEVICES: ", state.listed.error_message);
}

static void enter_machine(const struct device_settings *settings, struct machine *machine);

static void *open_in_background(void *unused)
{
    struct settings settings;
    struct machine machine;
    settings_read(&settings);
    enter_machine(&settings.devices, &machine);
    machine_leave();
    is_opening = false;
    add_active_work(-1);
    return unused;
}

void machine_open_async(void)
{
    static atomic_bool was_requested;
    if (atomic_exchange(&was_requested, true))
        return;
    is_opening = true;
    add_active_work(+1);
    if (!thread_start_detached("opening", open_in_background, NULL)) {
        is_opening = false;
        add_active_work(-1);
    }
}

bool machine_is_opening(void)
{
    return is_opening && !forked;
}

bool machine_wait_for_open(double timeout_seconds)
{
    for (const double deadline = get_monotonic_seconds() + timeout_seconds;
         machine_is_opening() && get_monotonic_seconds() < deadline;)
        usleep(500);
    return !machine_is_opening();
}

/* Copies each link's lost and draining state to its devices, since an idle device would not detect
   the change. */
static void propagate_link_state(void)
{
    for (const struct entry *x = state.entries; x < state.entries + state.count; x++) {
        if (x->link && x->link->draining)
            x->device->is_draining = true;
        if (x->link && x->link->lost &&
            x->device->backend->synchronize(x->device->context) != STATUS_OK)
            device_mark_lost(x->device);
    }
}

bool machine_is_unavailable(const struct device_settings *settings)
{
    return (!settings->automatic && settings->count == 0) || process_is_exiting() || forked;
}

bool machine_is_open(const struct device_settings *settings)
{
    if (machine_is_opening())
        return false;
    if (machine_is_unavailable(settings) || !lock_machine())
        return true;
    const bool open = state.open;
    unlock_machine();
    return open;
}

bool machine_is_in_use(void)
{
    return is_in_use;
}

void machine_enter(const struct device_settings *settings, struct machine *machine)
{
    is_in_use = true;
    enter_machine(settings, machine);
}

static void enter_machine(const struct device_settings *settings, struct machine *machine)
{
    machine->count = 0;
    machine->host = NULL;
    snprintf(machine->error_message, sizeof machine->error_message, "%s",
             forked ? "a forked child uses the host" : "the process is exiting");
    if (!lock_machine())
        return;
    if (!process_is_exiting()) {
        const struct caller caller = caller_save_state();
        if (!is_up_to_date(settings))
            apply_device_settings(settings);
        if (state.user_count == 0)
            close_unlisted();
        caller_restore_state(&caller);
        check_visible_devices();
        propagate_link_state();
        for (int i = 0; i < state.listed.count; i++) {
            if (state.listed.devices[i]->is_lost || state.listed.devices[i]->is_draining)
                continue;
            machine->names[machine->count] = state.listed.names[i];
            machine->devices[machine->count++] = state.listed.devices[i];
        }
        snprintf(machine->error_message, sizeof machine->error_message, "%s",
                 state.listed.error_message);
    }
    state.user_count++;
    unlock_machine();
}

void machine_filter_by_type(struct machine *machine, enum type type)
{
    int kept = 0;
    for (int i = 0; i < machine->count; i++) {
        if (!device_supports_type(machine->devices[i], type) || machine->devices[i]->is_draining)
            continue;
        machine->names[kept] = machine->names[i];
        machine->devices[kept++] = machine->devices[i];
    }
    machine->count = kept;
}

void machine_filter_local(struct machine *machine)
{
    int kept = 0;
    for (int i = 0; i < machine->count; i++) {
        machine->names[kept] = machine->names[i];
        machine->devices[kept] = machine->devices[i];
        kept += !machine->names[i].host;
    }
    machine->count = kept;
}

static void warn_once(struct entry *entry)
{
    const struct device *device = entry->device;
    const bool lost = device->is_lost || device->is_draining;
    if (lost ? entry->loss_reported : entry->warned || !device->has_warning)
        return;
    const struct caller caller = caller_save_state();
    if (device->is_draining)
        fprintf(stderr, "hyla: device %s has been asked back, so the work goes on without it\n",
                device->name);
    else if (lost)
        fprintf(stderr, "hyla: lost device %s: %s\n", device->name, device->loss_reason);
    else
        fprintf(stderr, "hyla: device %s %s\n", device->name, device->warning);
    caller_restore_state(&caller);
    entry->loss_reported = lost;
    entry->warned = true;
}

static void warn_about_devices(void)
{
    propagate_link_state();
    for (int i = 0; i < state.count; i++)
        warn_once(&state.entries[i]);
}

void machine_leave(void)
{
    if (!lock_machine())
        return;
    state.user_count--;
    warn_about_devices();
    unlock_machine();
}

void machine_print_warnings(void)
{
    if (!lock_machine())
        return;
    warn_about_devices();
    unlock_machine();
}

bool machine_disconnect_drained(void)
{
    bool has_busy_server = false;
    if (!lock_machine())
        return false;
    for (struct entry *x = state.entries; x < state.entries + state.count; x++) {
        if (!x->device->is_draining || x->link->lost)
            continue;
        bool idle = true;
        for (const struct entry *y = state.entries; y < state.entries + state.count; y++)
            idle &= y->link != x->link || device_is_idle(y->device);
        if (idle)
            link_disconnect(x->link);
        has_busy_server |= !idle;
    }
    unlock_machine();
    return has_busy_server;
}

static struct device *get_or_open_device(struct device_name gpu)
{
    if (!lock_machine())
        return NULL;
    struct entry *entry = NULL;
    for (struct entry *x = state.entries; x < state.entries + state.count; x++)
        if (is_same_device(x->name, gpu) && x->role != STALE && (!entry || x->role < entry->role))
            entry = x;
    if (!entry && !process_is_exiting() && (entry = open_device(gpu, false)))
        entry->device->no_peer_copies = true; /* its peer copies are untested */
    struct device *device = entry ? entry->device : NULL;
    unlock_machine();
    return device;
}

int machine_make_argument(struct block block, enum mode mode, struct argument *argument)
{
    *argument = (struct argument){.block = block};
    if (!mode || !block.buffer || block.rows == 0 || block.cols == 0)
        return 0;
    const struct pointer_attributes attributes =
        get_pointer_attributes(get_element_address(block, 0, 0));
    argument->mode = mode;
    argument->residence = attributes.residence;
    /* A program may have pinned only a part of an array. */
    if (attributes.residence == MEMORY_PINNED &&
        get_pointer_attributes(get_element_address(block, block.rows - 1, block.cols - 1))
                .residence != attributes.residence)
        argument->residence = MEMORY_PAGEABLE;
    if (attributes.residence != MEMORY_DEVICE)
        return 0;
    argument->device = get_or_open_device(attributes.gpu);
    return argument->device ? 0 : HYLA_ERROR_NO_DEVICE;
}

bool machine_filter_by_stream(struct machine *machine, void *stream, bool *is_listed)
{
    struct device_name name = {.backend = BACKEND_CUDA};
    for (int i = machine->count - 1; i >= 0; i--)
        name.backend =
            machine->devices[i]->backend->get_stream_gpu ? machine->names[i].backend : name.backend;
    const struct plug_in *plug_in = backend_load(name.backend);
    name.gpu = plug_in->gpu_count > 0 ? plug_in->backend->get_stream_gpu(stream) : -1;
    struct device *device = name.gpu >= 0 ? get_or_open_device(name) : NULL;
    *is_listed = false;
    for (int i = 0; i < machine->count; i++)
        *is_listed |= machine->devices[i] == device;
    machine->count = device != NULL;
    machine->devices[0] = device;
    machine->names[0] = name;
    return device && !device->is_lost;
}

struct graph *machine_open_graph(const struct machine *machine, const struct settings *settings,
                                 void *const *stream)
{
    char trace[PATH_MAX];
    const bool traced =
        settings->trace[0] && settings_expand_file_name(settings->trace, trace, sizeof trace);
    return graph_open(&(struct graph_options){machine->devices, machine->count,
                                              (int64_t)settings->device_memory,
                                              .trace_path = traced ? trace : NULL, .stream = stream,
                                              .is_deterministic = settings->reproducible});
}

int hyla_start(void)
{
    struct settings settings;
    struct machine machine;
    if (!host_open())
        return HYLA_ERROR_NO_HOST_BLAS;
    settings_read(&settings);
    machine_enter(&settings.devices, &machine);
    machine_leave();
    return machine.error_message[0] && !settings.devices.automatic ? HYLA_ERROR_NO_DEVICE
                                                                   : machine.count;
}

void hyla_release(void)
{
    if (process_is_exiting() || !lock_machine())
        return;
    device_trim_memory(NULL);
    for (int i = 0; i < state.count; i++)
        device_trim_memory(state.entries[i].device);
    statistics_reset_peak();
    unlock_machine();
}
