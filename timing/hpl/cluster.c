#include "timing/hpl/cluster.h"

#include "testing/common/program.h"
#include "timing/hpl/ranks.h"
#include "timing/hpl/trial.h"

#include <hyla.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The fraction of memory for the matrix. The rest is for panels, buffers and the operating
   system. */
#define MATRIX_FRACTION 0.8
#define DEFAULT_RUN_SECONDS 2.0
/* CPUs reach their peak rate at small orders, and would take hours for a matrix that fills the
   memory. */
#define HOST_SECONDS 120.0
enum { SAMPLE_ORDER = 768, MIN_BLOCK_SIZE = 256, MAX_BLOCK_SIZE = 1024 };

/* Returns the minimum of the limit file `name` over the cgroup `group` and its ancestors. Truncates
   `group` in place. */
static double read_cgroup_limit(const char *root, char *group, const char *name)
{
    char *path = format_string("%s%s/%s", root, group, name), line[32],
         *slash = strrchr(group, '/');
    FILE *file = fopen(path, "r");
    const double limit = file && fgets(line, sizeof line, file) ? strtod(line, NULL) : 0;
    if (file)
        fclose(file);
    free(path);
    if (slash)
        *slash = '\0';
    return fmin(limit > 0 ? limit : INFINITY,
                slash ? read_cgroup_limit(root, group, name) : INFINITY);
}

/* Returns the physical memory in bytes, or the cgroup limit of the container or batch job if that
   is smaller. */
static double get_host_memory(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/proc/self/cgroup", "r");
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0)
            bytes = fmin(bytes, read_cgroup_limit("/sys/fs/cgroup", group, "memory.max"));
        else if (group && strstr(line, ":memory:"))
            bytes = fmin(
                bytes, read_cgroup_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
    if (file)
        fclose(file);
    return bytes;
}

static struct rank_group find_rank_group(const struct network *world, uint64_t key)
{
    uint64_t *keys = allgather_bytes(world, &key, sizeof key);
    struct rank_group group = {0};
    for (int rank = network_get_size(world) - 1; rank >= 0; rank--)
        if (keys[rank] == key)
            group = (struct rank_group){rank, group.count + 1};
    free(keys);
    return group;
}

struct cluster gather_cluster(const struct network *world, int device_count)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct rank_resources local = {find_rank_group(world, hash_string(0, host)),
                                   .device_count = device_count, .host_bytes = get_host_memory()};

    /* "cuda:0" denotes the same GPU only for ranks with the same visible GPUs. */
    uint64_t gpu_key = hash_string(meters_read().entries[0].gpu_identity, host);
    gpu_key = hash_string(gpu_key, getenv("CUDA_VISIBLE_DEVICES"));
    struct hyla_device device, previous = {0};
    for (int i = 0; i < device_count && hyla_device(i, &device) == 0; i++, previous = device) {
        if (strcmp(device.name, previous.name) == 0)
            continue;
        gpu_key = hash_string(gpu_key, device.name);
        local.device_bytes += (double)device.memory;
        local.device_gflops += device.gflops;
    }
    local.gpu_group = find_rank_group(world, gpu_key);
    return (struct cluster){network_get_size(world), allgather_bytes(world, &local, sizeof local)};
}

/* The ranks hold equal parts of the matrix, so the rank with the least memory determines the
   order. */
static double fit_order_to_memory(const struct cluster *cluster, int ranks, double fraction,
                                  bool include_devices)
{
    double bytes = INFINITY;
    for (const struct rank_resources *m = cluster->resources; m < cluster->resources + ranks; m++) {
        bytes = fmin(bytes, m->host_bytes / fmin(m->node_group.count, ranks));
        if (include_devices && m->device_count > 0)
            bytes = fmin(bytes, m->device_bytes / fmin(m->gpu_group.count, ranks));
    }
    return sqrt(fraction * bytes * ranks / sizeof(double));
}

static int round_down_order(double order, int block)
{
    const int n = (int)fmin(fmax(order, 1), INT_MAX);
    return n < block ? n : n / block * block;
}

int compute_max_order(const struct cluster *cluster, int ranks)
{
    return round_down_order(fit_order_to_memory(cluster, ranks, MATRIX_FRACTION, true),
                            MAX_BLOCK_SIZE);
}

/* Uses the width of Hyla's panels if each process then has at least 16 blocks, for load balance. */
int suggest_block_size(int n, int rows, int columns)
{
    int block = MAX_BLOCK_SIZE;
    while (block > MIN_BLOCK_SIZE && n / block / max_i64(rows, columns) < 16)
        block /= 2;
    return block;
}

/* Collective. Returns the largest order up to `limit` that the first `ranks` ranks solve in
   `seconds`. LU reaches about two thirds of the devices' GEMM rate. The rate of a rank without
   devices is measured. */
static int fit_order_to_time(const struct network *world, const struct cluster *cluster, int ranks,
                             double seconds, double limit)
{
    const struct rank_resources *local = &cluster->resources[network_get_rank(world)];
    const bool in_grid = network_get_rank(world) < ranks;
    double gflops = local->device_gflops * 2 / 3 / fmin(local->gpu_group.count, ranks);
    const struct trial sample = {.n = SAMPLE_ORDER, .nb = MIN_BLOCK_SIZE};
    for (int i = 0; i < 2 && in_grid && local->device_count == 0; i++)
        gflops = fmax(gflops, trial_run(&single_process_network, sample).gflops);
    const double max_order = in_grid ? cbrt(1.5 * 1e9 * gflops * ranks * seconds) : INFINITY;
    int64_t n = round_down_order(fmin(max_order, limit), MIN_BLOCK_SIZE);
    world->allreduce_min(world, &n, 1);
    return (int)n;
}

int choose_default_order(const struct network *world, const struct cluster *cluster, int ranks)
{
    return fit_order_to_time(world, cluster, ranks, DEFAULT_RUN_SECONDS,
                             fit_order_to_memory(cluster, ranks, 0.25, false));
}

int suggest_order(const struct network *world, const struct cluster *cluster, int ranks)
{
    const int n = compute_max_order(cluster, ranks);
    for (int rank = 0; rank < ranks; rank++)
        if (cluster->resources[rank].device_count == 0)
            return fit_order_to_time(world, cluster, ranks, HOST_SECONDS, n);
    return n;
}

static double compute_local_bytes(const struct network *network, int n, int nb)
{
    const struct distribution layout =
        linpack_get_layout(&(struct linpack_system){network, .n = n, .nb = nb});
    return (double)get_local_length(layout.rows) * (double)get_local_length(layout.cols) *
           sizeof(double);
}

static void require_run_memory(const struct cluster *cluster, const struct request *request,
                               int grid, int n, int nb)
{
    const struct plan *plan = &request->plan;
    struct network network = {.shape = {plan->rows.items[grid], plan->columns.items[grid]}};
    const int ranks = network_get_size(&network);
    const double copies = request->mixed ? 1.5 : 1; /* the factors may be on the host too */
    double *node_bytes = allocate_or_exit(ranks, sizeof *node_bytes), required = 0, available = 1;
    for (int rank = 0; rank < ranks; rank++) {
        const struct rank_resources *resources = &cluster->resources[rank];
        get_grid_position(rank, network.shape, plan->column_major, network.coordinates);
        const double bytes = node_bytes[resources->node_group.first] +=
            copies * compute_local_bytes(&network, n, nb);
        if (bytes / resources->host_bytes > required / available) {
            required = bytes;
            available = resources->host_bytes;
        }
    }
    free(node_bytes);
    if (required > available)
        exit_with_error(EXIT_FAILURE,
                        "%sN=%d on a %d x %d grid needs %.1f GB on a node that has %.1f; try N=%d",
                        format_input_location(request, plan->orders.line), n, network.shape[0],
                        network.shape[1], 1e-9 * required, 1e-9 * available,
                        compute_max_order(cluster, ranks));
}

void require_memory(const struct cluster *cluster, const struct request *request)
{
    const struct plan *plan = &request->plan;
    for (int grid = 0; grid < plan->rows.count; grid++)
        for (int i = 0; i < plan->orders.count; i++)
            for (int j = 0; j < plan->block_sizes.count; j++)
                require_run_memory(cluster, request, grid, plan->orders.items[i],
                                   plan->block_sizes.items[j]);
}
