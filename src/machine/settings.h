/* The settings: read from the environment at first use, changed by hyla_set. */
#ifndef SRC_MACHINE_SETTINGS_H
#define SRC_MACHINE_SETTINGS_H

#include "dag/network.h"
#include "kernels/backend.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_DEVICES 32

enum offload { OFFLOAD_AUTO, OFFLOAD_ALWAYS, OFFLOAD_NEVER };
enum panel { PANEL_AUTO, PANEL_CPU, PANEL_DEVICE };
enum grid_panel { GRID_PANEL_AUTO, GRID_PANEL_GATHERED, GRID_PANEL_DISTRIBUTED };
enum emulate { EMULATE_OFF, EMULATE_AUTO, EMULATE_ALWAYS };
enum backend_id { BACKEND_CUDA, BACKEND_OPENCL, BACKEND_EMU, BACKEND_COUNT };

struct device_name {
    enum backend_id backend;
    int gpu;
    const char *host; /* NULL if local. Interned, so it can be compared by address */
};

/* A device_name with this back end denotes all the devices of its host. */
#define ALL_HOST_DEVICES BACKEND_COUNT

static inline bool is_same_device(struct device_name a, struct device_name b)
{
    return a.backend == b.backend && a.gpu == b.gpu && a.host == b.host;
}

/* The settings that determine which devices are open. */
struct device_settings {
    uint64_t generation; /* incremented whenever one of these settings is set */
    bool automatic;
    int count;
    struct device_name names[MAX_DEVICES];
    uint64_t emu_seed; /* HYLA_EMU_SEED; 0 means no delays */
    struct fault emu_fault;
    bool peer_copy;
    const char *remote_shell; /* interned, so it can be compared by address */
    int remote_timeout;       /* in seconds */
};

struct settings {
    struct device_settings devices;
    enum offload offload;
    enum panel panel;
    int64_t nb;           /* 0 means auto */
    size_t device_memory; /* 0 means auto */
    int thread_count;     /* 0 means auto */
    bool reproducible;
    enum emulate emulate;
    enum transport transport;
    enum grid_panel grid_panel;
    char host_blas[1024];
    char profile[1024]; /* "auto", "" when off, or a file name */
    char report[1024];  /* "" when off, "1", or a file name */
    char trace[1024];   /* "" when off, or a file name */
};

/* Copies a consistent snapshot of all settings to `settings`. Thread-safe. */
void settings_read(struct settings *settings);

/* Lock-free getters of single settings, for the fast path of small calls. */
enum offload settings_get_offload(void);
bool settings_is_reproducible(void);
bool settings_is_reporting(void);

/* Returns the flag that settings_is_reporting reads, for callers that must avoid a function
   call. */
const atomic_bool *settings_get_reporting_flag(void);

/* After this call, hyla_set returns HYLA_ERROR_BUSY for any change of HYLA_HOST_BLAS. */
void settings_freeze_host_blas(void);

/* Copies `value`, from HYLA_REPORT or HYLA_TRACE, to `name` with each %p replaced by the process
   ID. Returns false if the result does not fit in `size` bytes. */
bool settings_expand_file_name(const char *value, char *name, size_t size);

#endif
