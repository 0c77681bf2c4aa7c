/* Reports why the scheduler is unavailable. */
#ifndef DAG_SCHEDULER_FAILURE_H
#define DAG_SCHEDULER_FAILURE_H

/* After scheduler_start has returned false: returns the reason as a static string. */
const char *scheduler_get_failure_reason(void);

#endif
