/* Makes emu's copies from other devices and processes hang: their queue never completes them. */
#ifndef TESTING_UNIT_STALLED_COPY_H
#define TESTING_UNIT_STALLED_COPY_H

#include "kernels/backend.h"

static struct backend original_emu;
static struct queue *_Atomic stalled_queue;
static struct event *_Atomic stalled_event;

static enum status run_or_stall(struct queue *queue, enum kernel kernel,
                                const struct arguments *arguments)
{
    if (!arguments->from_peer)
        return original_emu.kernels.run[kernel](queue, kernel, arguments);
    stalled_queue = queue;
    return STATUS_OK;
}

static enum status record_or_stall(struct queue *queue, struct event *event)
{
    if (queue == stalled_queue && !stalled_event)
        stalled_event = event;
    return original_emu.record_event(queue, event);
}

static enum status query_or_stall(struct event *event)
{
    return event == stalled_event ? STATUS_PENDING : original_emu.query_event(event);
}

/* `emu` is the function table of the loaded back end. No device may be active. */
static void stall_peer_copies(struct backend *emu)
{
    original_emu = *emu;
    emu->kernels.run[KERNEL_COPY] = run_or_stall;
    emu->record_event = record_or_stall;
    emu->query_event = query_or_stall;
}

#endif
