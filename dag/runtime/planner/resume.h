/* Resumes a blocking call after a device loss. The algorithm runs again from its start, and the
   tasks whose results have been written back are skipped. */
#ifndef DAG_RUNTIME_PLANNER_RESUME_H
#define DAG_RUNTIME_PLANNER_RESUME_H

#include "dag/runtime/state.h"

/* Records the effect of an ended job on the caller's memory, and the result that it reported. */
void resume_record_job(struct recovery_log *recovery, const struct job *job);

/* Discards the reports of the tasks numbered `sequence` and above, since those numbers will be
   reused. */
void resume_discard_reports(struct recovery_log *recovery, int64_t sequence);

/* Returns whether the graph is resumable, and every modified region of the caller's memory is
   covered by a checkpoint. */
bool resume_is_possible(const struct recovery_log *recovery);

/* Undoes the reversible kernel calls in the caller's memory, since the tasks that run again may
   need the original values. */
void resume_undo_calls(struct recovery_log *recovery);

/* Returns whether task number `sequence` need not run again. If so, repeats its recorded report. */
bool resume_skip_task(struct graph *g, const struct task *task, int64_t sequence);

/* Returns whether a checkpoint contains `region`, with the results of all tasks before
   `sequence`. */
bool resume_is_written_back(const struct recovery_log *recovery,
                            const struct scalapack_array *array, struct region region,
                            int64_t sequence);

/* Frees the records. arrays_free_all frees the persistent arrays. */
void resume_free_log(struct recovery_log *recovery);

#endif
