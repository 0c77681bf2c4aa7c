#include "dag/runtime/executor/progress.h"

static void complete_message(struct execution *execution, const struct message *message)
{
    execution->messages_in_flight--;
    if (!message->job) {
        execution->jobless_message_count--;
        return;
    }
    message->job->end_time = execution_get_time(execution);
    job_end(message->job, !execution->error);
}

void progress_post_message(struct execution *execution, struct message *message)
{
    const struct network *network = execution->network;
    execution->messages_in_flight++;
    execution->jobless_message_count += !message->job;
    if (message->job) {
        message->job->track = message->is_send ? "send" : "receive";
        message->job->start_time = execution_get_time(execution);
    }
    if (execution->error || !check_allocation(execution, network->post_message(network, message)))
        complete_message(execution, message);
}

/* The execution fails before any message completes undelivered, so no job reads the buffer of such
   a message. */
bool progress_poll_messages(struct execution *execution)
{
    const struct network *network = execution->network;
    const int64_t initial_count = execution->messages_in_flight;
    if (initial_count == 0)
        return false;
    execution_fail(execution, network->propagate_error(network, execution->error));
    for (const struct message *message; (message = network->poll_message(network));)
        complete_message(execution, message);
    return execution->messages_in_flight < initial_count;
}
