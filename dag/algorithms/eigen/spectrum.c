#include "dag/algorithms/eigen/spectrum.h"

#include "kernels/host/element.h"

static int64_t count_values_up_to(struct block values, double bound)
{
    int64_t count = 0;
    while (count < values.rows && get_element(values, count, 0).re <= bound)
        count++;
    return count;
}

struct eigenvalue_selection select_eigenvalues(const struct spectrum *requested,
                                               struct block values)
{
    if (requested->range == 'A')
        return (struct eigenvalue_selection){0, values.rows};
    if (requested->range == 'I')
        return (struct eigenvalue_selection){requested->il - 1, requested->iu - requested->il + 1};
    const int64_t first = count_values_up_to(values, requested->vl);
    return (struct eigenvalue_selection){first, count_values_up_to(values, requested->vu) - first};
}
