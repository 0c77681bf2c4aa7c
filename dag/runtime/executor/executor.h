/* The interface of an executor, which determines how an execution's jobs run. There are three:
   StarPU (job.c), a device's stream (stream.c), and the simulator (simulation.c). */
#ifndef DAG_RUNTIME_EXECUTOR_EXECUTOR_H
#define DAG_RUNTIME_EXECUTOR_EXECUTOR_H

#include <stdbool.h>

struct execution;
struct job;
struct simulation;

struct executor {
    /* Runs the job after its dependencies. */
    void (*submit_job)(struct job *job);
    /* Accepts a ready CPU job that StarPU's workers must not run. NULL if submit_job does not use
       StarPU. Thread-safe. */
    void (*dispatch_cpu_job)(struct job *job);
    /* Counts a job that has run. Thread-safe. */
    void (*record_statistics)(const struct job *job);
    /* Returns the current time in seconds. */
    double (*get_time)(const struct execution *execution);

    /* These four may be NULL, and are called by the planning thread. */
    void (*charge_planning_time)(struct execution *execution); /* after each job_submit */
    void (*finish_jobs)(struct execution *execution);          /* before each wait */
    void (*advance)(
        struct execution *execution); /* repeatedly during a wait, instead of blocking */
    void (*close)(struct execution *execution);

    bool uses_workers; /* jobs run on other threads while the planning thread continues */
    /* It launches the jobs of a single device, and merges them, in submission order. */
    bool is_in_order;
    bool is_simulated; /* no job accesses a matrix, and no device can be lost */
};

/* Makes `simulation` the executor of an open execution that has no jobs. The simulation must
   outlive the execution. */
void simulation_attach(struct execution *execution, struct simulation *simulation);

/* The record_statistics and get_time of the executors that are not simulated. */
void record_job_statistics(const struct job *job);
double get_real_time(const struct execution *execution);

#endif
