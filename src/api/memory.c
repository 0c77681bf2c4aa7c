/* hyla_malloc, hyla_free and hyla_memcpy. */
#include "dag/device.h"
#include "dag/runtime.h"
#include "kernels/base/caller.h"
#include "kernels/base/process_handlers.h"
#include "src/machine/machine.h"

#include <hyla.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A context that only allocates. It is never closed, so memory outlives a change of devices. */
struct allocator {
    struct device_name device;
    const struct backend *backend;
    struct context *context;
    pid_t process; /* a forked child cannot use it */
    struct allocator *next;
};

struct allocation {
    void *memory;
    enum hyla_memory kind;
    const struct allocator *allocator;
    struct allocation *next;
};

static pthread_mutex_t allocations_lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocator *allocators;
static struct allocation *allocations;

__attribute__((constructor)) static void register_fork_handlers(void)
{
    static const struct process_handlers HANDLERS = {.lock = &allocations_lock};
    register_process_handlers(MODULE_ALLOCATIONS, &HANDLERS);
}

static void ignore_wake(void *argument)
{
    (void)argument;
}

static const struct allocator *get_allocator(struct device_name device)
{
    static pthread_mutex_t allocators_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&allocators_lock);
    struct allocator *allocator = allocators;
    while (allocator &&
           (allocator->device.backend != device.backend || allocator->device.gpu != device.gpu))
        allocator = allocator->next;
    if (!allocator && (allocator = malloc(sizeof *allocator))) {
        *allocator = (struct allocator){device, backend_load(device.backend)->backend, NULL,
                                        getpid(), allocators};
        const struct open_options options = {.gpu = device.gpu, .wake = ignore_wake};
        if (open_context(allocator->backend, &options, &allocator->context) == STATUS_OK) {
            allocators = allocator;
        } else {
            free(allocator);
            allocator = NULL;
        }
    }
    pthread_mutex_unlock(&allocators_lock);
    return allocator;
}

static void *allocate_on_device(struct device_name device, enum hyla_memory kind, size_t bytes)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    void *memory = NULL;
    const struct caller caller = caller_save_state();
    const struct allocator *allocator =
        allocation && !process_is_exiting() ? get_allocator(device) : NULL;
    if (allocator && (kind == HYLA_MEMORY_PINNED ? allocator->backend->allocate_pinned
                                                 : allocator->backend->allocate)(
                         allocator->context, bytes, &memory) == STATUS_OK) {
        pthread_mutex_lock(&allocations_lock);
        *allocation = (struct allocation){memory, kind, allocator, allocations};
        allocations = allocation;
        pthread_mutex_unlock(&allocations_lock);
    } else {
        memory = NULL;
        free(allocation);
    }
    caller_restore_state(&caller);
    return memory;
}

static bool has_addressable_memory(struct device_name name)
{
    return get_backend_kind(name.backend)->capabilities.has_addressable_memory;
}

void *hyla_malloc(enum hyla_memory kind, size_t bytes)
{
    if ((unsigned)kind > HYLA_MEMORY_DEVICE || bytes > (size_t)UNBOUNDED)
        return NULL;
    bytes = bytes / 16 * 16 + 16; /* hyla_memcpy copies full words */
    if (kind == HYLA_MEMORY_HOST)
        return malloc(bytes);
    struct settings settings;
    struct machine machine;
    settings_read(&settings);
    machine_enter(&settings.devices, &machine);
    machine_filter_local(&machine);
    machine_leave();
    int first = 0;
    while (first + 1 < machine.count && !has_addressable_memory(machine.names[first]))
        first++;
    if (machine.count == 0)
        return kind == HYLA_MEMORY_PINNED ? malloc(bytes) : NULL;
    if (kind == HYLA_MEMORY_DEVICE && !has_addressable_memory(machine.names[first]))
        return NULL;
    void *memory = allocate_on_device(machine.names[first], kind, bytes);
    if (memory)
        return memory;
    hyla_release();
    return allocate_on_device(machine.names[first], kind, bytes);
}

void hyla_free(void *memory)
{
    pthread_mutex_lock(&allocations_lock);
    struct allocation **link = &allocations;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    struct allocation *allocation = *link;
    if (allocation)
        *link = allocation->next;
    pthread_mutex_unlock(&allocations_lock);
    if (!allocation) {
        free(memory);
        return;
    }
    const struct allocator *allocator = allocation->allocator;
    begin_active_call();
    if (allocator->process == getpid() && !process_is_exiting())
        (allocation->kind == HYLA_MEMORY_PINNED
             ? allocator->backend->release_pinned
             : allocator->backend->release)(allocator->context, memory);
    end_active_call();
    free(allocation);
}

static int copy_words(void *to, const void *from, size_t bytes)
{
    const int64_t words = (int64_t)(bytes / sizeof(int));
    struct settings settings;
    struct machine machine;
    struct argument target, source;
    settings_read(&settings);
    machine_enter(&settings.devices, &machine);
    int error =
        machine_make_argument(make_block(TYPE_INT, to, words, 1, words), MODE_WRITE, &target);
    if (!error)
        error =
            machine_make_argument(make_block(TYPE_INT, from, words, 1, words), MODE_READ, &source);
    struct graph *g = error ? NULL : graph_open(&(struct graph_options){0});
    if (g) {
        error = graph_copy_matrix(g, &target, &source);
        graph_free(g);
    }
    machine_leave();
    return g || error ? error : HYLA_ERROR_NO_MEMORY;
}

/* The aligned words that contain a byte range. `offset` is the range's distance from `start`. */
struct word_range {
    char *start;
    size_t offset, bytes;
};

static struct word_range get_word_range(const void *address, size_t bytes)
{
    const size_t word = sizeof(int), offset = (uintptr_t)address % word;
    return (struct word_range){(char *)address - offset, offset,
                               (offset + bytes + word - 1) / word * word};
}

/* Overwrites part of the device words `target`. Another thread may be writing the other bytes of
   the first and the last word, so the read-modify-write is a critical section. */
static int update_words(struct word_range target, const void *from, size_t bytes)
{
    static pthread_mutex_t update_lock = PTHREAD_MUTEX_INITIALIZER;
    char *words = malloc(target.bytes);
    if (!words)
        return HYLA_ERROR_NO_MEMORY;
    pthread_mutex_lock(&update_lock);
    int error = copy_words(words, target.start, target.bytes);
    if (!error) {
        memcpy(words + target.offset, from, bytes);
        error = copy_words(target.start, words, target.bytes);
    }
    pthread_mutex_unlock(&update_lock);
    free(words);
    return error;
}

/* A copy that is not word-aligned is staged in host memory, together with the enclosing words. */
static int copy_unaligned(void *to, const void *from, size_t bytes)
{
    const struct word_range source = get_word_range(from, bytes);
    char *source_words = malloc(source.bytes);
    int error = source_words ? 0 : HYLA_ERROR_NO_MEMORY;
    if (!error && is_on_device(from)) {
        error = copy_words(source_words, source.start, source.bytes);
        from = source_words + source.offset;
    }
    if (!error && is_on_device(to))
        error = update_words(get_word_range(to, bytes), from, bytes);
    else if (!error)
        memcpy(to, from, bytes);
    free(source_words);
    return error;
}

int hyla_memcpy(void *to, const void *from, size_t bytes)
{
    if (bytes == 0)
        return 0;
    if (!to || !from)
        return to ? -2 : -1;
    const struct pointer_attributes target = get_pointer_attributes(to),
                                    source = get_pointer_attributes(from);
    if ((target.shared || source.shared) && !is_inside_job())
        synchronize_all_gpus();
    if (target.residence != MEMORY_DEVICE && source.residence != MEMORY_DEVICE) {
        memcpy(to, from, bytes);
        return 0;
    }
    if (is_inside_job())
        return HYLA_ERROR_BUSY;
    const bool is_unaligned = ((uintptr_t)to | (uintptr_t)from | bytes) % sizeof(int) != 0;
    begin_active_call();
    const int error = (is_unaligned ? copy_unaligned : copy_words)(to, from, bytes);
    end_active_call();
    return error;
}
