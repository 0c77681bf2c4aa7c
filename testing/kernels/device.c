#include "testing/kernels/fixture.h"

#include "kernels/host/host.h"
#include "src/tune/median.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SENTINEL = 0xc5, GAP = 256 };

const struct backend *backend;
bool has_tensor_cores;
static const struct kernel_table *table = &host_kernels;
static struct context *context;
static struct queue *queue;
static struct event *event;
static struct kernel_result *result;

static char *arena, *snapshot;
static void *device_arena;
static int64_t capacity, used;

static _Noreturn void abort_test(const char *action, const char *reason)
{
    fprintf(stderr, "kernel-test: %s: %s: %s\n", case_name, action, reason);
    exit(1);
}

static void require_success(enum status status, const char *action)
{
    if (status != STATUS_OK)
        abort_test(action, backend ? backend->get_last_error() : "the host's kernel failed");
}

void *calloc_or_exit(int64_t count, size_t size)
{
    void *memory = calloc((size_t)max64(count, 1), size);
    if (!memory)
        abort_test("allocating", "out of memory");
    return memory;
}

static void load_backend(const char *name)
{
    char program[PATH_MAX] = "", path[PATH_MAX + 64], text[256];
    if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0)
        abort_test("loading", "cannot find this program's folder");
    *strrchr(program, '/') = '\0';
    snprintf(path, sizeof path, "%s/../lib/hyla/%s.so", program, name);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    backend_entry *entry = handle ? (backend_entry *)dlsym(handle, "hyla_backend") : NULL;
    if (!entry)
        abort_test("loading", dlerror());
    backend = entry(&host_kernels);
    if (!backend || backend->version != BACKEND_VERSION)
        abort_test(path, "is of another version");
    if (backend->probe_gpus(text, sizeof text) < 1)
        abort_test("no GPU", text);
    struct gpu_info gpu;
    require_success(backend->describe_gpu(0, &gpu), "describe");
    printf("%s: %s, %s\n", name, gpu.model, text);
    table = &backend->kernels;
    has_tensor_cores = strcmp(name, "cuda") == 0;
}

static bool can_child_read(char *address)
{
    *address = 1;
    const pid_t child = fork();
    if (child == 0)
        _exit(*(volatile char *)address != 1);
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void open_fixture(const char *name, size_t arena_bytes)
{
    char text[512];
    snprintf(case_name, sizeof case_name, "%s", name);
    if (!host_is_loaded && !host_load("auto", text, sizeof text))
        abort_test("host library", text);
    host_describe(text, sizeof text);
    printf("host: %s\n", text);
    capacity = (int64_t)arena_bytes;
    snapshot = calloc_or_exit(capacity, 1);
    if (strcmp(name, "host") == 0) {
        result = calloc_or_exit(1, sizeof *result);
        device_arena = arena = aligned_alloc(4096, arena_bytes);
        if (!arena)
            abort_test("allocating", "out of memory");
        return;
    }
    load_backend(name);
    require_success(backend->open(&(struct open_options){.seed = 1}, &context), "open");
    require_success(backend->open_queue(context, true, &queue), "open_queue");
    require_success(backend->open_event(context, &event), "open_event");
    require_success(backend->allocate(context, arena_bytes, &device_arena), "allocate");
    require_success(backend->allocate_pinned(context, arena_bytes, (void **)&arena),
                    "allocate_pinned");
    require_success(backend->allocate_pinned(context, sizeof *result, (void **)&result),
                    "allocate_pinned");
    expect_true(backend->locate_address(arena + 8).memory_kind == MEMORY_PINNED, "locate: pinned");
    expect_true(backend->locate_address(snapshot).memory_kind == MEMORY_PAGEABLE,
                "locate: ordinary");
    expect_true(can_child_read(arena + capacity - 1), "a forked child cannot read pinned memory");
}

void close_fixture(void)
{
    free(snapshot);
    if (!backend) {
        free(arena);
        free(result);
        return;
    }
    backend->close_queue(queue);
    backend->close_event(event);
    backend->release(context, device_arena);
    backend->release_pinned(context, arena);
    backend->release_pinned(context, result);
    expect_true(backend->locate_address(arena).memory_kind == MEMORY_PAGEABLE, "locate: released");
    expect_true(backend->locate_address(result).memory_kind == MEMORY_PAGEABLE, "locate: released");
    backend->close(context);
}

bool has_kernel(enum kernel kernel)
{
    return table->run[kernel];
}

void begin_case(enum type type, const char *format, ...)
{
    const int length = snprintf(case_name, sizeof case_name, "%c ", "sdczi"[type]);
    va_list values;
    va_start(values, format);
    vsnprintf(case_name + length, sizeof case_name - (size_t)length, format, values);
    va_end(values);
    used = 0;
}

static struct block allocate_in_arena(enum type type, int64_t rows, int64_t cols, int64_t ld,
                                      int64_t shift)
{
    const int64_t size = get_element_size(type), offset = (used + GAP) / size + shift;
    const int64_t end = ceil_div((offset + ld * cols) * size + GAP, GAP) * GAP;
    if (end > capacity)
        abort_test("placing an operand", "the arena is full");
    memset(arena + used, SENTINEL, (size_t)(end - used));
    used = end;
    return (struct block){type, arena, offset, rows, cols, ld};
}

struct block create_block(enum type type, int64_t rows, int64_t cols)
{
    const int64_t ld = rows + next_random_index(4);
    return allocate_in_arena(type, rows, cols, ld, 1 + 2 * next_random_index(4));
}

struct block create_dense_block(enum type type, int64_t rows, int64_t cols)
{
    return allocate_in_arena(type, rows, cols, rows, 0);
}

struct block get_snapshot(struct block A)
{
    A.buffer = snapshot;
    return A;
}

static void synchronize_queue(void)
{
    if (!backend)
        return;
    require_success(backend->record_event(queue, event), "record");
    enum status status;
    while ((status = backend->query_event(event)) == STATUS_PENDING)
        sched_yield();
    require_success(status, "waiting");
}

static void transfer_arena(enum kernel kernel, const void *from, void *to)
{
    const int64_t count = used / get_element_size(TYPE_INT);
    const struct arguments x = {.a = make_block(TYPE_INT, from, count, 1, count),
                                .c = make_block(TYPE_INT, to, count, 1, count),
                                .band = make_full_band()};
    if (backend)
        require_success(table->run[kernel](queue, kernel, &x), "moving the arena");
}

/* Adds the workspace and the kernel result, and redirects the blocks to the device's arena. */
static struct arguments make_device_arguments(enum kernel kernel, struct arguments x)
{
    if (table->get_workspace_size && get_kernel_descriptor(kernel)->has_workspace) {
        const int64_t elements = table->get_workspace_size(
            kernel, x.c.type, get_panel_operand(&x).rows, get_panel_operand(&x).cols);
        if (elements > 0)
            x.work = create_dense_block(x.c.type, elements, 1);
    }
    struct block *const blocks[] = {&x.a, &x.b, &x.c, &x.work, &x.scratch, NULL};
    for (int i = 0; blocks[i]; i++)
        if (blocks[i]->buffer == arena && !(kernel == KERNEL_UPLOAD && blocks[i] == &x.a) &&
            !(kernel == KERNEL_DOWNLOAD && blocks[i] == &x.c))
            blocks[i]->buffer = device_arena;
    x.result = result;
    *result = (struct kernel_result){0};
    return x;
}

struct span {
    int64_t begin, end;
};

static int compare_spans(const void *x, const void *y)
{
    const int64_t left = ((const struct span *)x)->begin, right = ((const struct span *)y)->begin;
    return (left > right) - (left < right);
}

static struct span make_span(struct block A, int64_t j, int64_t begin, int64_t end)
{
    const int64_t size = get_element_size(A.type), start = A.offset + j * A.ld;
    return (struct span){(start + begin) * size, (start + max64(begin, end)) * size};
}

static void expect_rest_unchanged(enum kernel kernel, const struct arguments *x, struct band band)
{
    struct span *written = calloc_or_exit(x->a.cols + x->b.cols + x->c.cols + 3, sizeof *written);
    size_t count = 0;
    for (int64_t j = 0; j < x->c.cols; j++)
        written[count++] = make_span(x->c, j, min64(max64(j + band.low, 0), x->c.rows),
                                     min64(j + band.high + 1, x->c.rows));
    for (int64_t j = 0; j < x->b.cols && (get_kernel_descriptor(kernel)->b.mode & MODE_WRITE); j++)
        written[count++] = make_span(x->b, j, 0, x->b.rows);
    for (int64_t j = 0; j < x->a.cols && (get_kernel_descriptor(kernel)->a.mode & MODE_WRITE); j++)
        written[count++] = make_span(x->a, j, 0, x->a.rows);
    written[count++] = make_span(x->work, 0, 0, x->work.rows);
    written[count++] = make_span(x->scratch, 0, 0, x->scratch.rows);
    written[count++] = (struct span){used, used};
    qsort(written, count, sizeof *written, compare_spans);

    int64_t offset = 0;
    bool intact = true;
    for (size_t i = 0; i < count && intact; i++) {
        const int64_t gap = written[i].begin - offset;
        if (gap > 0 && memcmp(arena + offset, snapshot + offset, (size_t)gap) == 0)
            offset += gap;
        while (offset < written[i].begin && arena[offset] == snapshot[offset])
            offset++;
        intact = offset >= written[i].begin;
        offset = intact ? max64(offset, written[i].end) : offset;
    }
    const long index = offset / get_element_size(x->c.type) - x->c.offset, ld = max64(x->c.ld, 1);
    expect_true(intact, "wrote outside its result, at c(%ld,%ld)", index % ld, index / ld);
    free(written);
}

struct kernel_result run_kernel_in_band(enum kernel kernel, struct arguments arguments,
                                        struct band written)
{
    const struct arguments x = make_device_arguments(kernel, arguments);
    memcpy(snapshot, arena, (size_t)used);
    transfer_arena(KERNEL_UPLOAD, arena, device_arena);
    require_success(table->run[kernel](queue, kernel, &x), "enqueuing");
    if (kernel != KERNEL_DOWNLOAD)
        transfer_arena(KERNEL_DOWNLOAD, device_arena, arena);
    synchronize_queue();
    expect_rest_unchanged(kernel, &x, written);
    return *result;
}

struct kernel_result run_test_kernel(enum kernel kernel, struct arguments arguments)
{
    return run_kernel_in_band(kernel, arguments, make_full_band());
}

double measure_kernel_seconds(enum kernel kernel, struct arguments arguments)
{
    const struct arguments x = make_device_arguments(kernel, arguments);
    const bool in_place = !backend && kernel > KERNEL_SWAP;
    if (in_place)
        memcpy(snapshot, arena, (size_t)used);
    double times[7];
    for (int i = 0; i < COUNT(times); i++) {
        if (in_place)
            memcpy(arena, snapshot, (size_t)used);
        transfer_arena(KERNEL_UPLOAD, arena, device_arena);
        synchronize_queue();
        *result = (struct kernel_result){0};
        const double start = read_clock();
        require_success(table->run[kernel](queue, kernel, &x), "enqueuing");
        synchronize_queue();
        times[i] = read_clock() - start;
    }
    if (in_place)
        memcpy(arena, snapshot, (size_t)used);
    return compute_median(times, COUNT(times));
}
