/* Pinned host memory. cudaHostAlloc spends most of its time faulting in pages on one thread, so
   large allocations are populated by several threads and then registered: 25 ms against 80 for 128
   MiB.

   The mappings are shared, as cudaHostAlloc's are, so that a forked child can still read them and
   copy-on-write does not move the pages that the GPU has mapped. Private huge pages take 11 ms, but
   a child must not inherit them. */
#include "kernels/cuda/pinned.cuh"

#include "kernels/cuda/driver.cuh"

#include <exception>
#include <sys/mman.h>
#include <thread>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

namespace hyla
{
namespace
{

constexpr size_t CHUNK_ALIGNMENT = 1 << 20; /* a multiple of any page size */
constexpr int THREADS = 8;

/* Precedes the memory that the caller gets. */
union Header {
    size_t mapped_bytes; /* 0 if allocated by cudaHostAlloc */
    char page[4096];
};

void *map_shared(void *address, size_t bytes, int flags)
{
    return mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | flags, -1, 0);
}

/* Maps the range separately, because threads that populate the same mapping contend with each
   other. */
void populate_pages(char *memory, size_t bytes)
{
    if (map_shared(memory, bytes, MAP_FIXED) != MAP_FAILED)
        madvise(memory, bytes, MADV_POPULATE_WRITE);
}

/* Best effort: cudaHostRegister faults in any pages that remain. */
void populate_in_parallel(char *memory, size_t bytes)
{
    const size_t chunk_bytes = ceil_div(bytes, THREADS * CHUNK_ALIGNMENT) * CHUNK_ALIGNMENT;
    std::thread threads[THREADS];
    try {
        for (size_t i = 0; i * chunk_bytes < bytes; i++)
            threads[i] = std::thread(populate_pages, memory + i * chunk_bytes,
                                     min64(chunk_bytes, bytes - i * chunk_bytes));
    } catch (const std::exception &) {
    }
    for (std::thread &thread : threads)
        if (thread.joinable())
            thread.join();
}

Header *map_and_register(size_t bytes)
{
    void *memory = map_shared(nullptr, bytes, 0);
    if (memory == MAP_FAILED)
        return nullptr;
    populate_in_parallel(static_cast<char *>(memory), bytes);
    if (cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped) ==
        cudaSuccess)
        return static_cast<Header *>(memory);
    cudaGetLastError();
    munmap(memory, bytes);
    return nullptr;
}

} // namespace

void *allocate_pinned_memory(size_t bytes)
{
    const size_t total = sizeof(Header) + bytes;
    Header *header = bytes >= THREADS * CHUNK_ALIGNMENT ? map_and_register(total) : nullptr;
    const size_t mapped_bytes = header ? total : 0;
    if (!header)
        check_result(cudaHostAlloc(&header, total, cudaHostAllocPortable | cudaHostAllocMapped),
                     "allocating pinned memory");
    header->mapped_bytes = mapped_bytes;
    return header + 1;
}

void free_pinned_memory(void *address)
{
    /* already freed by a device reset */
    if (locate_address(address).memory_kind != MEMORY_PINNED)
        return;
    Header *header = static_cast<Header *>(address) - 1;
    if (header->mapped_bytes == 0)
        cudaFreeHost(header);
    else if (cudaHostUnregister(header) == cudaSuccess)
        munmap(header, header->mapped_bytes);
}

} // namespace hyla
