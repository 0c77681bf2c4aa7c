/* LAPACK's workspace arguments, for the interfaces that have them. Hyla needs no workspace, so the
   optimal size is the minimum that LAPACK allows. */
#ifndef SRC_API_WORKSPACE_H
#define SRC_API_WORKSPACE_H

#include "src/core/call.h"

enum workspace_kind { WORK_ELEMENTS, WORK_REALS, WORK_INTEGERS, WORK_KIND_COUNT };

/* The routine's work, rwork and iwork arguments, if present. They come in that order, each followed
   by its size. */
struct workspaces {
    int position;  /* the argument position of the first workspace; 0 if the other members are not
                      set */
    bool is_ilp64; /* integers have 64 bits */
    struct {
        bool present; /* if false, `address` may still receive the result of a query */
        void *address;
        int64_t size;
    } arrays[WORK_KIND_COUNT];
    void *estimator_work; /* the work argument of a condition estimator, or NULL */
};

static inline bool has_sized_workspaces(const struct workspaces *workspaces)
{
    return workspaces->arrays[WORK_ELEMENTS].present;
}

static inline bool is_workspace_query(const struct workspaces *workspaces)
{
    return workspaces->position &&
           (workspaces->arrays[0].size == -1 || workspaces->arrays[1].size == -1 ||
            workspaces->arrays[2].size == -1);
}

/* `info` is the result of the argument check, and is returned unless it is 0. Returns minus the
   argument position for a workspace that is too small or NULL. Otherwise stores the optimal size in
   the first element of each workspace, which completes a query, and returns 0. */
int check_workspaces(const struct call *call, int info, const struct workspaces *workspaces);

/* Whether LAPACK's minimum size exceeds the range of the caller's integers. Hyla then reports a
   smaller size, so only Hyla can run the call. */
bool has_workspace_overflow(const struct call *call, const struct workspaces *workspaces);

/* Raises the sizes that another library returned for a query, if rounding has made them too
   small. */
void correct_workspace_sizes(const struct call *call, const struct workspaces *workspaces);

#endif
