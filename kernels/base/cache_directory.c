#include "kernels/base/cache_directory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_directories(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return (mkdir(path, 0700) == 0 || errno == EEXIST) && access(path, R_OK | W_OK | X_OK) == 0;
}

bool create_cache_directory(const char *name, char *path, size_t size)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/' && (size_t)snprintf(path, size, "%s/hyla/%s", cache, name) < size &&
        make_directories(path))
        return true;
    return home && *home == '/' && access(home, W_OK) == 0 &&
           (size_t)snprintf(path, size, "%s/.cache/hyla/%s", home, name) < size &&
           make_directories(path);
}
