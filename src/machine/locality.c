#include "src/machine/locality.h"

#include "kernels/backend.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

/* The GPUs sorted by their first local core, each with its nearest non-I/O ancestor in the
   topology. */
struct layout {
    hwloc_topology_t topology;
    int count;
    struct gpu_location {
        int gpu;
        hwloc_obj_t ancestor;
    } locations[MAX_NODE_GPUS];
};

/* Every rank must see the same topology, whatever its cgroup allows. OS devices are not requested,
   so hwloc does not load the GPU drivers. Its x86 component is disabled because it migrates the
   calling thread. */
static bool load_topology(hwloc_topology_t topology)
{
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    return hwloc_topology_load(topology) == 0;
}

static hwloc_obj_t find_gpu_ancestor(hwloc_topology_t topology, uint64_t slot)
{
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
        const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
        if (make_pci_address(pci->domain, pci->bus, pci->dev, pci->func) == slot)
            return hwloc_get_non_io_ancestor_obj(topology, device);
    }
    return NULL;
}

/* The sort is stable for GPUs with the same ancestor. Returns false if a GPU is not in the
   topology. */
static bool locate_and_sort_gpus(struct layout *layout, const uint64_t *slots)
{
    for (int gpu = 0; gpu < layout->count; gpu++) {
        hwloc_obj_t ancestor = find_gpu_ancestor(layout->topology, slots[gpu]);
        if (!ancestor)
            return false;
        int position = gpu;
        for (; position > 0 &&
               hwloc_bitmap_compare_first(layout->locations[position - 1].ancestor->cpuset,
                                          ancestor->cpuset) > 0;
             position--)
            layout->locations[position] = layout->locations[position - 1];
        layout->locations[position] = (struct gpu_location){gpu, ancestor};
    }
    return true;
}

/* Returns the smallest topology object that contains all of the rank's GPUs. */
static hwloc_obj_t find_rank_ancestor(const struct layout *layout, struct local_rank node_position)
{
    const struct gpu_range gpu_range = get_rank_gpus(node_position, layout->count);
    hwloc_obj_t ancestor = layout->locations[gpu_range.first].ancestor;
    for (int i = gpu_range.first; i < gpu_range.end; i++)
        while (!hwloc_bitmap_isincluded(layout->locations[i].ancestor->cpuset, ancestor->cpuset))
            ancestor = ancestor->parent;
    return ancestor;
}

/* Returns whether the ranks whose GPUs are in `subtree` would each get fewer than total_cores /
   ranks cores. */
static bool is_oversubscribed(const struct layout *layout, hwloc_obj_t subtree, int ranks)
{
    int64_t subtree_ranks = 0;
    for (struct local_rank other = {0, ranks}; other.rank < ranks; other.rank++)
        subtree_ranks +=
            hwloc_bitmap_isincluded(find_rank_ancestor(layout, other)->cpuset, subtree->cpuset);
    const int total_cores = hwloc_bitmap_weight(hwloc_get_root_obj(layout->topology)->cpuset);
    return hwloc_bitmap_weight(subtree->cpuset) < subtree_ranks * (total_cores / ranks);
}

/* If only some NUMA nodes have GPUs, the thread affinity is widened to the adjacent NUMA nodes. */
static struct core_affinity compute_affinity(const struct layout *layout,
                                             struct local_rank node_position)
{
    struct core_affinity affinity;
    hwloc_obj_t subtree = find_rank_ancestor(layout, node_position);
    hwloc_cpuset_to_glibc_sched_affinity(layout->topology, subtree->cpuset, &affinity.memory,
                                         sizeof affinity.memory);
    while (subtree->parent && is_oversubscribed(layout, subtree, node_position.rank_count))
        subtree = subtree->parent;
    hwloc_cpuset_to_glibc_sched_affinity(layout->topology, subtree->cpuset, &affinity.threads,
                                         sizeof affinity.threads);
    return affinity;
}

struct locality compute_locality(struct local_rank node_position, const uint64_t *slots, int count)
{
    struct locality locality = {0};
    struct layout layout = {.count = count};
    const bool opened =
        node_position.rank_count > 1 && count > 0 && hwloc_topology_init(&layout.topology) == 0;
    const bool known =
        opened && load_topology(layout.topology) && locate_and_sort_gpus(&layout, slots);
    const struct gpu_range gpu_range = get_rank_gpus(node_position, count);
    for (int i = gpu_range.first; i < gpu_range.end; i++)
        locality.gpus[locality.count++] = known ? layout.locations[i].gpu : i;
    if (known)
        locality.affinity = compute_affinity(&layout, node_position);
    if (opened)
        hwloc_topology_destroy(layout.topology);
    return locality;
}
