#include "testing/common/peers.h"

#include "testing/common/program.h"

#include <dlfcn.h>
#include <hyla.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

struct gpu_list list_gpus_in_use(void)
{
    static const char PREFIX[] = "cuda:";
    struct gpu_list gpus = {0};
    struct hyla_device device;
    for (int i = 0; gpus.count < MAX_PEER_GPUS && hyla_device(i, &device) == 0; i++) {
        if (strncmp(device.name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        int ordinal = (int)strtol(device.name + strlen(PREFIX), NULL, 10), index = 0;
        while (index < gpus.count && gpus.ordinals[index] != ordinal)
            index++;
        if (index == gpus.count)
            gpus.ordinals[gpus.count++] = ordinal;
    }
    return gpus;
}

const struct peers *peers_open(const char **reason)
{
    *reason = "no CUDA device is in use";
    if (list_gpus_in_use().count == 0)
        return NULL;
    *reason = "this program's folder is unknown";
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return NULL;

    char *path = format_string("%s/../lib/hyla/peers.so", dirname(program));
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    free(program);
    const struct peers *(*get_peers)(void) = NULL;
    if (plugin)
        *(void **)&get_peers = dlsym(plugin, "hyla_peers");
    *reason = get_peers ? NULL : dlerror();
    return get_peers ? get_peers() : NULL;
}

double measure_sustained_gflops(int64_t *order)
{
    const char *reason;
    const struct peers *peers = peers_open(&reason);
    struct gpu_list gpus = list_gpus_in_use();
    double total = 0;
    hyla_release();
    for (int i = 0; peers && !reason && i < gpus.count; i++) {
        double gflops = 0;
        reason = peers->measure_sustained(gpus.ordinals[i], order, &gflops);
        total += gflops;
    }
    if (reason)
        exit_with_error(EXIT_FAILURE, "sustained DGEMM cannot be measured: %s", reason);
    return total;
}
