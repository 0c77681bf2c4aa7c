/* Closing every file descriptor above standard error. glibc has functions for that from 2.34. */
#ifndef KERNELS_BASE_DESCRIPTORS_H
#define KERNELS_BASE_DESCRIPTORS_H

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

enum { FIRST_NONSTANDARD_DESCRIPTOR = STDERR_FILENO + 1 };

#if __GLIBC_PREREQ(2, 34)
static inline void close_nonstandard_descriptors(void)
{
    closefrom(FIRST_NONSTANDARD_DESCRIPTOR);
}

/* Returns 0 or an errno. */
static inline int add_nonstandard_close_actions(posix_spawn_file_actions_t *actions)
{
    return posix_spawn_file_actions_addclosefrom_np(actions, FIRST_NONSTANDARD_DESCRIPTOR);
}
#else
/* A container's limit can be 2^30, which would take minutes to scan. */
static inline int get_descriptor_limit(void)
{
    return getdtablesize() < 1 << 20 ? getdtablesize() : 1 << 20;
}

static inline void close_nonstandard_descriptors(void)
{
    for (int i = FIRST_NONSTANDARD_DESCRIPTOR, limit = get_descriptor_limit(); i < limit; i++)
        close(i);
}

static inline int add_nonstandard_close_actions(posix_spawn_file_actions_t *actions)
{
    int error = 0;
    for (int i = FIRST_NONSTANDARD_DESCRIPTOR, limit = get_descriptor_limit(); i < limit && !error;
         i++)
        if (fcntl(i, F_GETFD) == 0) /* open, and not FD_CLOEXEC */
            error = posix_spawn_file_actions_addclose(actions, i);
    return error;
}
#endif

#endif
