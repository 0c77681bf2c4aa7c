/* hyla_strerror and hyla_version. */
#include <hyla/control.h>
#include <pthread.h>
#include <stdio.h>

/* Hyla's own errors begin at -(MAX_ARGUMENT_INDEX + 1). */
enum { MAX_ARGUMENT_INDEX = -HYLA_ERROR_NO_MEMORY - 1 };

static char argument_messages[MAX_ARGUMENT_INDEX][40];

static void format_argument_messages(void)
{
    for (int i = 0; i < MAX_ARGUMENT_INDEX; i++)
        snprintf(argument_messages[i], sizeof argument_messages[i],
                 "argument %d has an illegal value", i + 1);
}

static const char *get_argument_message(int argument_index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, format_argument_messages);
    return argument_messages[argument_index - 1];
}

const char *hyla_strerror(int info)
{
    if (info == 0)
        return "success";
    if (info > 0)
        return "the matrix is singular, not positive definite or rank deficient, or a task failed";
    if (info >= -MAX_ARGUMENT_INDEX)
        return get_argument_message(-info);
    switch ((enum hyla_error)info) {
    case HYLA_ERROR_NO_MEMORY:
        return "out of memory";
    case HYLA_ERROR_DEVICE_LOST:
        return "a device failed while it held the only copy of some data";
    case HYLA_ERROR_NO_DEVICE:
        return "no device can be used; `hyla info` says why";
    case HYLA_ERROR_NO_HOST_BLAS:
        return "the host's BLAS and LAPACK library did not open; `hyla info` says why";
    case HYLA_ERROR_SETTING:
        return "unknown setting, or a value that it does not accept";
    case HYLA_ERROR_RUNTIME:
        return "the task runtime did not start";
    case HYLA_ERROR_SKIPPED:
        return "skipped, because a step that it depends on failed";
    case HYLA_ERROR_PENDING:
        return "the step has not been waited for";
    case HYLA_ERROR_BUSY:
        return "not allowed inside a task or a prediction, or once the host's library is open";
    case HYLA_ERROR_TOO_LARGE:
        return "a size is beyond what 32-bit pivots and BLAS can index";
    case HYLA_ERROR_INTERNAL:
        return "an internal error in Hyla, such as a failed host kernel";
    }
    return "unknown error";
}

const char *hyla_version(void)
{
    return HYLA_VERSION;
}
