/* A progress line for the solve, shown if standard error is a terminal. */
#ifndef TIMING_HPL_PROGRESS_H
#define TIMING_HPL_PROGRESS_H

/* Starts a thread that updates the line every 0.2 s. */
void progress_start(void);

/* Stops the thread, if it is running, and erases the line. */
void progress_stop(void);

#endif
