#include "timing/hpl/launch/launch.h"

#include "testing/common/program.h"

struct network *launch_join(int rank)
{
    if (rank > 0)
        exit_with_error(EXIT_USAGE, "this build has no MPI, so it runs as one process only");
    return NULL;
}

/* launch_join returns NULL, so the following functions are never called. */

struct network *launch_split(bool is_member, const int shape[2], const int position[2])
{
    (void)is_member, (void)shape, (void)position;
    return NULL;
}

void launch_close(struct network *network)
{
    (void)network;
}
