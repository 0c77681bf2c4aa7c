#include "kernels/cuda/blas_handles.cuh"

#include "kernels/cuda/driver.cuh"

#include <mutex>
#include <new>

namespace hyla
{
namespace
{

struct Entry {
    cublasHandle_t handle;
    unsigned long long context_id; /* which changes when the program resets the device */
    bool is_in_use;
    Entry *next;
};

std::mutex mutex;
Entry *entries;

template <class Predicate> Entry *find_entry(Predicate predicate)
{
    Entry *entry = entries;
    while (entry && !predicate(*entry))
        entry = entry->next;
    return entry;
}

void destroy_handles(unsigned long long context_id)
{
    for (Entry **link = &entries; *link;) {
        Entry *entry = *link;
        if (entry->context_id != context_id) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        cublasDestroy(entry->handle);
        delete entry;
    }
}

} // namespace

cublasHandle_t acquire_blas_handle()
{
    unsigned long long context_id;
    check_result(get_driver().get_context_id(nullptr, &context_id), "querying the context's ID");
    const std::lock_guard<std::mutex> lock(mutex);
    if (Entry *idle = find_entry(
            [&](const Entry &x) { return x.context_id == context_id && !x.is_in_use; })) {
        idle->is_in_use = true;
        return idle->handle;
    }
    cublasHandle_t handle;
    check_result(cublasCreate(&handle), "starting cuBLAS");
    Entry *entry = new (std::nothrow) Entry{handle, context_id, true, entries};
    if (!entry) {
        cublasDestroy(handle);
        throw_failure(STATUS_NO_MEMORY, "allocating host memory", "out of memory");
    }
    entries = entry;
    return handle;
}

void release_blas_handle(cublasHandle_t handle)
{
    const std::lock_guard<std::mutex> lock(mutex);
    Entry *entry = find_entry([&](const Entry &x) { return x.handle == handle; });
    const unsigned long long context_id = entry->context_id;
    entry->is_in_use = false;
    if (!find_entry([&](const Entry &x) { return x.context_id == context_id && x.is_in_use; }))
        destroy_handles(context_id);
}

} // namespace hyla
