/* Compiled programs in the user's cache directory. A file is a checksum and then the driver's
   binary, because drivers may crash on a corrupt binary. Any failure here only costs a
   compilation. */
#include "kernels/base/cache_directory.h"
#include "kernels/opencl/opencl.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* FNV-1a */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
    uint64_t state = seed ^ UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        state = (state ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return state;
}

static bool get_cache_path(uint64_t key, char path[PATH_MAX])
{
    char directory[PATH_MAX - 32];
    return create_cache_directory("opencl", directory, sizeof directory) &&
           snprintf(path, PATH_MAX, "%s/%016" PRIx64, directory, key) > 0;
}

unsigned char *cache_read(uint64_t key, size_t *size)
{
    char path[PATH_MAX];
    const int file = get_cache_path(key, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    struct stat status;
    uint64_t checksum;
    unsigned char *binary = NULL;
    if (fstat(file, &status) == 0 && (size_t)status.st_size > sizeof checksum) {
        *size = (size_t)status.st_size - sizeof checksum;
        binary = malloc(*size);
    }
    const bool is_complete = binary && read(file, &checksum, sizeof checksum) == sizeof checksum &&
                             read(file, binary, *size) == (ssize_t)*size &&
                             hash_bytes(key, binary, *size) == checksum;
    close(file);
    if (is_complete)
        return binary;
    free(binary);
    return NULL;
}

/* The temporary file is renamed once it is complete. */
void cache_write(uint64_t key, const unsigned char *binary, size_t size)
{
    char path[PATH_MAX], temporary_path[PATH_MAX + 8];
    if (!get_cache_path(key, path))
        return;
    snprintf(temporary_path, sizeof temporary_path, "%s.XXXXXX", path);
    const int file = mkostemp(temporary_path, O_CLOEXEC);
    if (file < 0)
        return;
    const uint64_t checksum = hash_bytes(key, binary, size);
    const bool is_complete = write(file, &checksum, sizeof checksum) == sizeof checksum &&
                             write(file, binary, size) == (ssize_t)size;
    if (close(file) != 0 || !is_complete || rename(temporary_path, path) != 0)
        unlink(temporary_path);
}
