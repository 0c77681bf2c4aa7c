/* The public queries about the machine: hyla_device, hyla_device_name and hyla_describe. */
#include "dag/device.h"
#include "dag/runtime.h"
#include "kernels/base/binding.h"
#include "kernels/base/launcher.h"
#include "kernels/host/thread_pool.h"
#include "src/machine/current_profile.h"
#include "src/machine/host_library.h"
#include "src/plan/resources.h"

#include <hyla.h>
#include <stdarg.h>
#include <stdio.h>

static struct hyla_device describe_device(const struct machine *machine, int index,
                                          const struct settings *settings)
{
    struct device *device = machine->devices[index];
    const struct rates *rates = get_device_rates(machine, index, settings);
    const bool measured = rates != &device->estimates && device_supports_type(device, TYPE_D);
    struct hyla_device info = {
        .memory = (size_t)device_query_capacity(device, (int64_t)settings->device_memory, 1),
        .gflops = measured ? estimate_gemm_gflops(rates, TYPE_D) / rates->throttling
                           : device->description.gflops_double,
        .identity = device->description.identity};
    snprintf(info.model, sizeof info.model, "%s", device->description.model);
    return info;
}

/* Fills `device` unless it is NULL, and writes the full name to `name` as snprintf does. */
static int query_device(int index, struct hyla_device *device, char *name, size_t name_size)
{
    struct settings settings;
    struct machine machine;
    settings_read(&settings);
    machine_enter(&settings.devices, &machine);
    const bool exists = index >= 0 && index < machine.count;
    if (exists && device)
        *device = describe_device(&machine, index, &settings);
    if (exists)
        snprintf(name, name_size, "%s", machine.devices[index]->name);
    machine_leave();
    return exists ? 0 : HYLA_ERROR_NO_DEVICE;
}

int hyla_device(int index, struct hyla_device *device)
{
    return device ? query_device(index, device, device->name, sizeof device->name) : -2;
}

int hyla_device_name(int index, char *name, size_t size)
{
    return name ? query_device(index, NULL, name, size) : -2;
}

struct text_buffer {
    char *text;
    size_t size, length;
};

__attribute__((format(printf, 2, 3))) static void append_text(struct text_buffer *buffer,
                                                              const char *format, ...)
{
    const bool fits = buffer->text && buffer->length < buffer->size;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(fits ? buffer->text + buffer->length : NULL,
                                 fits ? buffer->size - buffer->length : 0, format, arguments);
    va_end(arguments);
    buffer->length += length > 0 ? (size_t)length : 0;
}

/* Only a running program knows which MPI it has, and whether it can open the other ranks'
   memory. */
static void append_transports(struct text_buffer *buffer, const struct machine *machine,
                              const struct settings *settings)
{
    const struct backend *backend = machine->count > 0 ? machine->devices[0]->backend : NULL;
    const enum transport requested =
        backend && backend->export_memory ? settings->transport : TRANSPORT_PINNED;
    const char *mpi_transport =
        requested == TRANSPORT_PINNED || requested == TRANSPORT_IPC ? "pinned"
        : backend->needs_cuda_aware_mpi
            ? (requested == TRANSPORT_AUTO ? "device with a CUDA-aware MPICH, or else pinned"
                                           : "device if the MPI is CUDA-aware, or else pinned")
            : "device";
    const bool ipc =
        requested == TRANSPORT_AUTO ? settings->devices.peer_copy : requested == TRANSPORT_IPC;
    append_text(buffer, "Transports between ranks\n  within a node: %s\n  between nodes: %s\n",
                ipc ? "ipc" : mpi_transport, mpi_transport);
}

static void append_devices(struct text_buffer *buffer)
{
    struct settings settings;
    struct machine machine;
    settings_read(&settings);
    machine_enter(&settings.devices, &machine);
    append_text(buffer, "Devices in use\n");
    for (int i = 0; i < machine.count; i++) {
        const struct hyla_device device = describe_device(&machine, i, &settings);
        const bool measured =
            get_device_rates(&machine, i, &settings) != &machine.devices[i]->estimates;
        append_text(buffer,
                    "  %-9s %s, %.4g GiB to use, about %.0f GFLOP/s in double precision%s\n",
                    machine.devices[i]->name, device.model, (double)device.memory / (1 << 30),
                    device.gflops, measured ? " (tuned)" : "");
        const struct gpu_info *description = &machine.devices[i]->description;
        if (machine.names[i].host)
            append_text(buffer, "  %-9s over a link of %.3g Gbit/s, with a round trip of %.3g ms\n",
                        "", 8 * description->network_gbs, 1e3 * description->round_trip_seconds);
    }
    if (machine.count == 0)
        append_text(buffer, "  none: the host does all the work\n");
    if (binding_has_no_local_cores())
        append_text(
            buffer,
            "  This rank is bound to cores far from its GPU. Give the ranks blocks of cores "
            "in order, or bind none\n");
    if (machine.error_message[0])
        append_text(buffer, "  %s\n", machine.error_message);
    append_transports(buffer, &machine, &settings);
    machine_leave();
}

static void append_profile(struct text_buffer *buffer)
{
    struct settings settings;
    settings_read(&settings);
    const struct loaded_profile *current = get_current_profile(&settings);
    if (current->profile)
        append_text(buffer, "Profile\n  %s\n", current->file);
    else
        append_text(buffer,
                    "Profile\n  none, so rates are estimated until `hyla tune` has run\n  %s%s%s\n",
                    current->file, current->file[0] ? ": " : "", current->reason);
}

static bool is_backend_selected(enum backend_id id)
{
    struct settings settings;
    settings_read(&settings);
    bool is_selected = settings.devices.automatic;
    for (int i = 0; i < settings.devices.count; i++)
        is_selected |= settings.devices.names[i].backend == id && !settings.devices.names[i].host;
    return is_selected;
}

size_t hyla_describe(char *text, size_t size)
{
    struct text_buffer buffer = {NULL, size, 0};
    char line[1024];
    buffer.text = text;
    scheduler_describe(line, sizeof line);
    append_text(&buffer, "Hyla %s on %s\n", hyla_version(), line);
    const bool loaded = host_open_with_reason(line, sizeof line);
    if (loaded)
        host_describe(line, sizeof line);
    append_text(&buffer, "Host\n  %d cores", thread_pool_count_cores());
    const struct local_rank position = get_local_rank();
    if (position.rank_count > 1)
        append_text(&buffer, ", as rank %d of %d on this node", position.rank, position.rank_count);
    append_text(&buffer, "\n  %s%s\nBack ends\n", loaded ? "" : "not loaded: ", line);
    for (enum backend_id id = 0; id < BACKEND_COUNT; id++) {
        if (get_backend_kind(id)->is_slow_to_load && !is_backend_selected(id)) {
            append_text(&buffer, "  %-9s loaded only when HYLA_DEVICES is auto or names it\n",
                        get_backend_name(id));
            continue;
        }
        const struct plug_in *plug_in = backend_load(id);
        append_text(&buffer, "  %-9s %s%s\n", get_backend_name(id),
                    plug_in->gpu_count > 0 ? "" : "not available: ", plug_in->status_text);
    }
    append_devices(&buffer);
    append_profile(&buffer);
    return buffer.length;
}
