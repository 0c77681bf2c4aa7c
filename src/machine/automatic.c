#include "src/machine/automatic.h"

#include "kernels/opencl/vendors.h"
#include "src/machine/backends.h"
#include "src/machine/locality.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* An OpenCL GPU that is more than this factor slower than the fastest GPU is excluded, so that no
   rank is assigned only such a GPU. It is usually the processor's integrated GPU. */
enum { MAX_SLOWDOWN = 8 };

/* CUDA GPUs precede OpenCL GPUs. */
struct candidates {
    int count;
    struct candidate {
        struct device_name name;
        struct gpu_info description;
    } items[MAX_NODE_GPUS];
};

static void add_candidates(struct candidates *candidates, enum backend_id id)
{
    const struct plug_in *plug_in = backend_load(id);
    for (int i = 0; i < plug_in->gpu_count && candidates->count < MAX_NODE_GPUS; i++) {
        struct candidate *candidate = &candidates->items[candidates->count++];
        *candidate = (struct candidate){.name = {id, .gpu = i}};
        /* A failure is reported when the GPU is opened. */
        plug_in->backend->describe_gpu(i, &candidate->description);
    }
}

/* Returns whether a vendor's visibility variable may be meant to hide this GPU. Only the vendor's
   native driver obeys that variable. */
static bool may_be_hidden(struct platform_info provenance)
{
    const char *variable = provenance.vendor == VENDOR_NVIDIA  ? "CUDA_VISIBLE_DEVICES"
                           : provenance.vendor == VENDOR_AMD   ? "ROCR_VISIBLE_DEVICES"
                           : provenance.vendor == VENDOR_INTEL ? "ZE_AFFINITY_MASK"
                                                               : NULL;
    return !provenance.is_vendor_driver && variable && getenv(variable);
}

/* A device that flushes subnormals would, for example, find a tiny matrix singular. */
static bool is_eligible(const struct gpu_info *description)
{
    return description->platform.is_gpu && !description->flushes_subnormals;
}

static uint32_t get_native_vendor(const struct candidate *candidate)
{
    return get_backend_kind(candidate->name.backend)->native_vendor;
}

static bool may_be_same_gpu(struct platform_info a, struct platform_info b)
{
    return a.vendor == b.vendor &&
           (a.pci_address && b.pci_address ? a.pci_address == b.pci_address : a.driver != b.driver);
}

/* Returns whether the OpenCL GPU `candidate` is dropped in favor of `other`. If CUDA works, each
   NVIDIA GPU is either a CUDA candidate or deliberately hidden from CUDA. */
static bool is_superseded_by(const struct candidate *candidate, const struct candidate *other)
{
    const struct platform_info candidate_info = candidate->description.platform,
                               other_info = other->description.platform;
    if (get_native_vendor(other))
        return candidate_info.vendor == get_native_vendor(other);
    return is_eligible(&other->description) && may_be_same_gpu(candidate_info, other_info) &&
           (candidate_info.is_vendor_driver == other_info.is_vendor_driver
                ? other < candidate
                : other_info.is_vendor_driver);
}

static bool is_selectable(const struct candidates *candidates, const struct candidate *candidate)
{
    if (get_native_vendor(candidate))
        return true;
    bool selectable =
        is_eligible(&candidate->description) && !may_be_hidden(candidate->description.platform);
    for (int i = 0; i < candidates->count; i++)
        selectable &= !is_superseded_by(candidate, &candidates->items[i]);
    return selectable;
}

static int select_gpus(const struct candidates *candidates,
                       struct device_name chosen[MAX_NODE_GPUS], uint64_t slots[MAX_NODE_GPUS])
{
    const struct candidate *const end = candidates->items + candidates->count;
    double max_gflops = 0;
    for (const struct candidate *candidate = candidates->items; candidate < end; candidate++)
        max_gflops =
            fmax(max_gflops,
                 is_selectable(candidates, candidate) ? candidate->description.gflops_single : 0);
    int count = 0;
    for (const struct candidate *candidate = candidates->items; candidate < end; candidate++)
        if (get_native_vendor(candidate) ||
            (is_selectable(candidates, candidate) &&
             MAX_SLOWDOWN * candidate->description.gflops_single >= max_gflops)) {
            slots[count] = candidate->description.platform.pci_address;
            chosen[count++] = candidate->name;
        }
    return count;
}

/* Non-NVIDIA GPUs are accessed through these device files, unless OCL_ICD_VENDORS selects other
   drivers. The test avoids loading the OpenCL drivers, which takes up to 0.2 s. */
static bool may_have_non_cuda_gpus(void)
{
    return access("/dev/dri", F_OK) == 0 || access("/dev/dxg", F_OK) == 0 ||
           getenv("OCL_ICD_VENDORS");
}

int select_automatic_devices(struct device_name names[MAX_DEVICES])
{
    struct candidates *candidates = calloc(1, sizeof *candidates);
    if (!candidates)
        return 0;
    add_candidates(candidates, BACKEND_CUDA);
    if (candidates->count == 0 || may_have_non_cuda_gpus())
        add_candidates(candidates, BACKEND_OPENCL);
    struct device_name chosen[MAX_NODE_GPUS];
    uint64_t slots[MAX_NODE_GPUS];
    const int gpu_count = select_gpus(candidates, chosen, slots);
    free(candidates);
    const struct locality locality = compute_locality(get_local_rank(), slots, gpu_count);
    binding_set(&locality.affinity);
    const int count = locality.count < MAX_DEVICES ? locality.count : MAX_DEVICES;
    for (int i = 0; i < count; i++)
        names[i] = chosen[locality.gpus[i]];
    return count;
}
