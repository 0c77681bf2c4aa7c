/* A pipe that is open during the first call on a remote device must reach end of file when the
   program closes it. */
#include "testing/unit/runtime.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { TIMEOUT_MILLISECONDS = 10000 };

int main(void)
{
    int pipe_ends[2];
    FILE *child_input = popen("cat", "w"); // NOLINT(cert-env33-c): popen is under test
    if (!CHECK(child_input && pipe(pipe_ends) == 0))
        return check_status();

    double a = 4;
    set_setting("HYLA_OFFLOAD", "always");
    CHECK(hdpotrf('L', 1, &a, 1) == 0 && a == 2);
    CHECK_EQUAL(get_offload_count(), 1);

    close(pipe_ends[1]);
    struct pollfd reader = {.fd = pipe_ends[0]};
    if (CHECK(poll(&reader, 1, TIMEOUT_MILLISECONDS) == 1 && reader.revents == POLLHUP))
        CHECK_EQUAL(pclose(child_input), 0);
    return check_status();
}
