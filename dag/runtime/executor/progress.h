/* Posts and polls messages between processes. Only the thread that plans the graph does so: between
   submissions, and continuously while it waits. */
#ifndef DAG_RUNTIME_EXECUTOR_PROGRESS_H
#define DAG_RUNTIME_EXECUTOR_PROGRESS_H

#include "dag/runtime/executor/job.h"

/* Starts `message`, which must remain valid until it completes. If the execution has failed, the
   message completes immediately. */
void progress_post_message(struct execution *execution, struct message *message);

/* Exchanges errors with the other processes, and ends the jobs of completed messages. Returns
   whether any message completed. */
bool progress_poll_messages(struct execution *execution);

#endif
