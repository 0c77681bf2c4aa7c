/* Launches one device's jobs from the planning thread, in submission order. A job is launched
   without waiting for its dependencies: its queue waits for their events. So no dependency involves
   the host, and the work can be ordered on one of the program's streams. The thread blocks only for
   a CPU job or to read a result. */
#ifndef DAG_RUNTIME_EXECUTOR_STREAM_H
#define DAG_RUNTIME_EXECUTOR_STREAM_H

#include "dag/runtime/executor/job.h"

/* Makes a stream on `device` the executor of an execution that has no jobs. `program_stream` points
   to the program's stream, or is NULL. Returns false, and changes nothing, if the back end does not
   support streams or if creation fails. */
bool stream_attach(struct execution *execution, struct device *device, void *const *program_stream);

/* Frees the streams that the device has cached since their executions were closed. */
void free_idle_streams(struct device *device);

/* Launches the submitted jobs. They are buffered until this call or a wait, so that adjacent
   updates can be merged. */
void stream_flush(struct stream *stream);

#endif
