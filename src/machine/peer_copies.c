#include "src/machine/peer_copies.h"

#include "dag/copy_probe.h"

enum { MAX_WORDS = 16384 };

static bool upload_words(struct device *device, struct block target, int *words)
{
    const struct argument to = {target, MODE_UPDATE, MEMORY_DEVICE, device};
    const struct argument from = {make_block(TYPE_INT, words, target.rows, 1, target.rows),
                                  MODE_UPDATE, MEMORY_PAGEABLE, NULL};
    struct graph *g = graph_open(&(struct graph_options){0});
    const bool copied = g && graph_copy_matrix(g, &to, &from) == 0;
    if (g)
        graph_free(g);
    return copied;
}

static void test_link(struct device *to, struct device *from)
{
    const int64_t memory =
        min64((int64_t)to->description.memory, (int64_t)from->description.memory);
    const int64_t count = min64(MAX_WORDS, ceil_div(memory, 4 * sizeof(int)));
    const size_t bytes = (size_t)count * sizeof(int);
    struct block source = make_block(TYPE_INT, NULL, count, 1, count);
    int *words = malloc(bytes);
    for (int i = 0; words && i < count; i++)
        words[i] = i + 1;
    const bool is_ready =
        words && from->backend->allocate(from->context, bytes, &source.buffer) == STATUS_OK &&
        upload_words(from, source, words);
    const enum probe_result result = is_ready ? probe_copy(to, source, false, words) : PROBE_FAILED;
    if (result != PROBE_PASSED) {
        to->no_peer_copies = true;
        device_record_warning(to, "%s a test copy from %s, so its copies go through the host",
                              result == PROBE_TIMED_OUT ? "timed out in" : "failed", from->name);
    }
    if (source.buffer && result != PROBE_TIMED_OUT)
        from->backend->release(from->context, source.buffer);
    free(words);
}

void test_peer_copies(const struct machine *machine)
{
    bool tested = false;
    for (int to = 0; to < machine->count; to++) {
        for (int from = 0; from < machine->count; from++) {
            if (to == from || !machine->devices[to]->capabilities.has_peer_links ||
                !device_can_copy_from(machine->devices[to], machine->devices[from]))
                continue;
            test_link(machine->devices[to], machine->devices[from]);
            tested = true;
        }
    }
    if (tested)
        device_trim_memory(NULL);
}
