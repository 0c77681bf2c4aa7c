#include "kernels/host/vector_copy.h"

#include "kernels/host/thread_pool.h"

static void copy_partition(int64_t partition, void *context)
{
    struct vector_copy c = *(const struct vector_copy *)context;
    const int64_t first = c.n * partition / thread_pool_get_size(),
                  end = c.n * (partition + 1) / thread_pool_get_size();
    c.n = end - first;
    c.x += first * c.x_stride;
    c.y += first * c.y_stride;
    copy_elements(c);
}

/* In a transposition each thread gets the same rows on every call, so the cache lines for the next
   columns are already in its cache. */
void host_copy_vector(struct vector_copy c)
{
    thread_pool_run(thread_pool_get_size(), copy_partition, &c);
}
