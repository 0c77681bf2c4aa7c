/* Tests calls on a stream, with an emu queue as the stream. */
#include "testing/unit/streams.h"
#include "testing/unit/emu_backend.h"

static const struct backend *emu;
static struct event *event;
static _Atomic int pending_blockers;

/* emu calls this function on the queue's thread, for each event that the test records. */
static void handle_event(void *unused)
{
    if (pending_blockers > 0 && pending_blockers-- > 0)
        wait_for_unblock(unused);
}

static void enqueue_copy(void *stream, double *to, const double *from, int64_t count)
{
    const struct arguments x = {.a = make_block(TYPE_D, from, count, 1, count),
                                .c = make_block(TYPE_D, to, count, 1, count),
                                .band = make_full_band()};
    CHECK_EQUAL(emu->kernels.run[KERNEL_COPY](stream, KERNEL_COPY, &x), STATUS_OK);
}

static void enqueue_blocker(void *stream)
{
    pending_blockers++;
    CHECK_EQUAL(emu->record_event(stream, event), STATUS_OK);
}

static void synchronize_stream(void *stream)
{
    CHECK_EQUAL(emu->record_event(stream, event), STATUS_OK);
    while (emu->query_event(event) == STATUS_PENDING)
        usleep(100);
}

/* The only copy of the matrix was on the device. */
static void test_loss_is_reported_at_close(void *stream)
{
    set_setting("HYLA_NB", "16");
    struct problem x = create_problem_in(make_random_call(&GETRF, 0, 70, 70, 0), "device");
    set_setting("HYLA_EMU_FAIL", "4");
    hyla_graph *g = require_nonnull(hyla_graph_open_on(stream));
    capture_stderr();
    hyla_graph_record(g);
    CHECK_EQUAL(run_problem(&x), 0);
    CHECK_EQUAL(hyla_graph_close(g), HYLA_ERROR_DEVICE_LOST);
    CHECK(is_one_line(end_stderr_capture(), "hyla: lost device emu"));
    problem_free(&x);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_EMU_SEED", "1");
    CHECK_EQUAL(hyla_start(), 1);

    emu = get_emu_backend();
    struct context *context = NULL;
    struct queue *queue = NULL;
    if (!CHECK(!emu->open(&(struct open_options){.wake = handle_event}, &context) &&
               !emu->open_queue(context, false, &queue) && !emu->open_event(context, &event)))
        return check_status();
    run_stream_tests(queue);
    test_loss_is_reported_at_close(queue);
    emu->close_queue(queue);
    emu->close_event(event);
    emu->close(context);
    return check_status();
}
