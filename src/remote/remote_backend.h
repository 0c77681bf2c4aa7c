/* The back end for remote GPUs, which forwards each call over a link. A `kind` is an enum
   backend_id on the server. */
#ifndef SRC_REMOTE_REMOTE_BACKEND_H
#define SRC_REMOTE_REMOTE_BACKEND_H

#include "kernels/backend.h"

struct remote_name {
    int kind, gpu;
};

/* Fills `names` with at most `max_count` GPUs that the server selects for `auto`. Returns their
   count, or -1 on failure. */
int remote_list_gpus(struct link *link, struct remote_name *names, int max_count);

/* Fills `offer` with the description of the GPU `name`. Returns the back end that can open the GPU,
   which `link` owns, or NULL on failure. */
const struct backend *remote_describe_gpu(struct link *link, struct remote_name name,
                                          struct remote_gpu *offer);

/* Returns the message of this back end's last failure on the calling thread. */
const char *remote_get_error(void);

#endif
