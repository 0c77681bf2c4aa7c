/* Tests the assignment of GPUs and cores to ranks, on hwloc synthetic topologies that model real
   nodes. */
#include "src/machine/locality.h"
#include "kernels/backend.h"
#include "kernels/base/thread.h"
#include "kernels/host/thread_pool.h"
#include "testing/unit/check.h"

#include <hwloc.h>
#include <stdatomic.h>
#include <unistd.h>

struct node {
    const char *shape;
    int cores_per_numa, gpu_count, numa_of[8];
};

static const struct node PERLMUTTER = {"pack:1 numa:4 core:16 pu:1", 16, 4, {3, 2, 1, 0}},
                         FRONTIER = {"pack:1 numa:4 core:16 pu:1", 16, 8, {3, 3, 1, 1, 0, 0, 2, 2}},
                         DGX_A100 = {"pack:2 numa:4 core:16 pu:1", 16, 8, {3, 3, 1, 1, 7, 7, 5, 5}},
                         DGX_H100 = {"pack:2 numa:1 core:56 pu:1", 56, 8, {0, 0, 0, 0, 1, 1, 1, 1}};

static char xml_path[] = "/tmp/hyla-topology-XXXXXX";
static uint64_t slots[8];

/* A synthetic topology has no PCI devices, so the GPUs are inserted into its XML, next to their
   NUMA nodes. */
static void write_topology(const struct node *node)
{
    hwloc_topology_t topology;
    char *xml;
    int length;
    FILE *out = fopen(xml_path, "w");
    if (!out || hwloc_topology_init(&topology) ||
        hwloc_topology_set_synthetic(topology, node->shape) || hwloc_topology_load(topology) ||
        hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0))
        abort();
    const char *rest = xml, *next;
    for (int numa = 0; (next = strstr(rest + 1, "<object type=\"NUMANode\""));
         numa++, rest = next) {
        fwrite(rest, 1, (size_t)(next - rest), out);
        for (int gpu = 0; gpu < node->gpu_count; gpu++)
            if (node->numa_of[gpu] == numa)
                fprintf(out,
                        "<object type=\"PCIDev\" pci_busid=\"0001:%02x:00.0\" "
                        "pci_type=\"0302 [10de:2330] [10de:16c1] a1\"/>\n",
                        0x18 * (gpu + 1));
    }
    fputs(rest, out);
    CHECK_EQUAL(fclose(out), 0);
    hwloc_free_xmlbuffer(topology, xml);
    hwloc_topology_destroy(topology);
    for (int gpu = 0; gpu < node->gpu_count; gpu++)
        slots[gpu] = make_pci_address(1, 0x18 * ((unsigned)gpu + 1), 0, 0);
}

static bool is_core_range(const cpu_set_t *set, int first, int count)
{
    bool is_equal = CPU_COUNT(set) == count;
    for (int core = first; core < first + count; core++)
        is_equal &= CPU_ISSET(core, set) != 0;
    return is_equal;
}

/* With one rank per GPU, each rank's threads get an aligned block of `cores` cores. */
static void test_node(const struct node *node, const int *expected_gpus, int cores)
{
    write_topology(node);
    for (int rank = 0; rank < node->gpu_count; rank++) {
        const struct locality assigned =
            compute_locality((struct local_rank){rank, node->gpu_count}, slots, node->gpu_count);
        const int first = node->numa_of[expected_gpus[rank]] * node->cores_per_numa;
        CHECK_EQUAL(assigned.count, 1);
        CHECK_EQUAL(assigned.gpus[0], expected_gpus[rank]);
        CHECK(is_core_range(&assigned.affinity.memory, first, node->cores_per_numa));
        CHECK(is_core_range(&assigned.affinity.threads, first / cores * cores, cores));
    }
    for (int ranks = 1; ranks <= 12; ranks++) {
        int rank_counts[8] = {0};
        for (int rank = 0; rank < ranks; rank++) {
            const struct locality assigned =
                compute_locality((struct local_rank){rank, ranks}, slots, node->gpu_count);
            for (int i = 0; i < assigned.count; i++)
                rank_counts[assigned.gpus[i]]++;
        }
        for (int gpu = 0; gpu < node->gpu_count; gpu++)
            CHECK(rank_counts[gpu] >= 1 &&
                  rank_counts[gpu] <= (ranks + node->gpu_count - 1) / node->gpu_count);
    }
}

static void test_other_rank_counts(void)
{
    write_topology(&DGX_A100);
    struct locality assigned = compute_locality((struct local_rank){1, 2}, slots, 8);
    CHECK(assigned.count == 4 && assigned.gpus[0] == 6 && assigned.gpus[3] == 5);
    CHECK(is_core_range(&assigned.affinity.memory, 64, 64) &&
          is_core_range(&assigned.affinity.threads, 64, 64));

    assigned = compute_locality((struct local_rank){0, 1}, slots, 8);
    CHECK(assigned.count == 8 && assigned.gpus[0] == 0 &&
          CPU_COUNT(&assigned.affinity.threads) == 0);

    /* The launcher exposes only one GPU to the rank. */
    assigned = compute_locality((struct local_rank){5, 8}, slots + 6, 1);
    CHECK(assigned.count == 1 && assigned.gpus[0] == 0 &&
          is_core_range(&assigned.affinity.memory, 80, 16));

    slots[7] = 0;
    assigned = compute_locality((struct local_rank){1, 8}, slots, 8);
    CHECK(assigned.count == 1 && assigned.gpus[0] == 1 &&
          CPU_COUNT(&assigned.affinity.threads) == 0);
    CHECK_EQUAL(compute_locality((struct local_rank){1, 8}, slots, 0).count, 0);
}

static cpu_set_t get_thread_affinity(void)
{
    cpu_set_t cores;
    CHECK_EQUAL(sched_getaffinity(0, sizeof cores, &cores), 0);
    return cores;
}

static void *record_affinity(void *cores)
{
    *(cpu_set_t *)cores = get_thread_affinity();
    return NULL;
}

static cpu_set_t worker_affinity;
static atomic_bool has_worker_run;

static void wait_for_worker(int64_t item, void *unused)
{
    (void)item, (void)unused;
    if (thread_pool_get_thread_id() == 1) {
        worker_affinity = get_thread_affinity();
        has_worker_run = true;
    }
    while (!has_worker_run)
        usleep(100);
}

static cpu_set_t get_worker_affinity(void)
{
    has_worker_run = false;
    thread_pool_run(thread_pool_get_size(), wait_for_worker, NULL);
    return worker_affinity;
}

/* Runs on the real cores. One core is declared local to the GPU, and the rank's partition is one
   core. */
static void test_binding(void)
{
    const cpu_set_t all = get_thread_affinity();
    const int core = sched_getcpu();
    cpu_set_t actual = all;
    if (thread_pool_get_size() > 1)
        actual = get_worker_affinity();
    CHECK(CPU_EQUAL(&actual, &all) && !binding_bind_to_memory().is_changed);

    struct core_affinity affinity = {0};
    CPU_SET(core, &affinity.memory);
    CPU_SET(core, &affinity.threads);
    setenv("MPI_LOCALRANKID", "0", 1);
    setenv("MPI_LOCALNRANKS", "4096", 1);
    binding_set(&affinity);
    CHECK(!binding_has_no_local_cores());

    pthread_t thread;
    CHECK(thread_start(&thread, "test", record_affinity, &actual) &&
          pthread_join(thread, NULL) == 0);
    CHECK(is_core_range(&actual, core, 1));
    if (thread_pool_get_size() > 1)
        actual = get_worker_affinity();
    CHECK(is_core_range(&actual, core, 1));

    const struct saved_affinity saved_affinity = binding_bind_to_memory();
    actual = get_thread_affinity();
    CHECK(is_core_range(&actual, core, 1));
    binding_restore_affinity(&saved_affinity);
    actual = get_thread_affinity();
    CHECK(CPU_EQUAL(&actual, &all));

    CPU_CLR(core, &actual);
    if (sched_setaffinity(0, sizeof actual, &actual) == 0)
        CHECK(binding_has_no_local_cores() && !binding_bind_to_memory().is_changed);
}

int main(void)
{
    CHECK_EQUAL(close(mkstemp(xml_path)), 0);
    setenv("HWLOC_XMLFILE", xml_path, 1);
    setenv("HWLOC_PLUGINS_PATH", "/nowhere", 1);
    test_node(&PERLMUTTER, (const int[]){3, 2, 1, 0}, 16);
    test_node(&FRONTIER, (const int[]){4, 5, 2, 3, 6, 7, 0, 1}, 16);
    test_node(&DGX_A100, (const int[]){2, 3, 0, 1, 6, 7, 4, 5}, 64);
    test_node(&DGX_H100, (const int[]){0, 1, 2, 3, 4, 5, 6, 7}, 56);
    test_other_rank_counts();
    unlink(xml_path);
    test_binding();
    return check_status();
}
