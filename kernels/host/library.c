#include "kernels/host/library.h"

#include "kernels/host/host.h"
#include "kernels/host/loader.h"
#include "kernels/host/loops.h"
#include "kernels/host/thread_limit.h"

#include <stdio.h>
#include <string.h>

struct library host_library[TYPE_Z + 1];
static struct library_set libraries;

static const struct {
    const char *real_name, *complex_name;
    size_t offset;
} symbols[] = {
    {"gemv", "gemv", offsetof(struct library, gemv)},
    {"trsv", "trsv", offsetof(struct library, trsv)},
    {"gemm", "gemm", offsetof(struct library, gemm)},
    {"symm", "symm", offsetof(struct library, symm[0])},
    {"symm", "hemm", offsetof(struct library, symm[1])},
    {"syrk", "syrk", offsetof(struct library, syrk[0])},
    {"syrk", "herk", offsetof(struct library, syrk[1])},
    {"syr2k", "syr2k", offsetof(struct library, syr2k[0])},
    {"syr2k", "her2k", offsetof(struct library, syr2k[1])},
    {"trmm", "trmm", offsetof(struct library, trmm)},
    {"trsm", "trsm", offsetof(struct library, trsm)},
    {"getrf", "getrf", offsetof(struct library, getrf)},
    {"getrs", "getrs", offsetof(struct library, getrs)},
    {"gesv", "gesv", offsetof(struct library, gesv)},
    {"getri", "getri", offsetof(struct library, getri)},
    {"potrf", "potrf", offsetof(struct library, potrf)},
    {"lauum", "lauum", offsetof(struct library, lauum)},
    {"trtri", "trtri", offsetof(struct library, trtri)},
    {"lacn2", "lacn2", offsetof(struct library, lacn2)},
    {"larfg", "larfg", offsetof(struct library, larfg)},
    {"geqrf", "geqrf", offsetof(struct library, geqrf)},
    {"orgqr", "ungqr", offsetof(struct library, orgqr)},
    {"ormqr", "unmqr", offsetof(struct library, ormqr)},
    {"gels", "gels", offsetof(struct library, gels)},
    {"sygst", "hegst", offsetof(struct library, sygst)},
    {"syevd", "heevd", offsetof(struct library, syevd)},
    {"gesdd", "gesdd", offsetof(struct library, gesdd)},
    {"sytd2", "hetd2", offsetof(struct library, sytd2)},
    {"gebd2", "gebd2", offsetof(struct library, gebd2)},
    {"sytrf", "sytrf", offsetof(struct library, sytrf[0])},
    {"sytrf", "hetrf", offsetof(struct library, sytrf[1])},
};

atomic_bool host_is_loaded;

static bool find_routines(const struct library_set *library_set, enum type type, char *reason,
                          size_t size)
{
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        const char *stem = is_complex(type) ? symbols[i].complex_name : symbols[i].real_name;
        char name[16];
        snprintf(name, sizeof name, "%c%s_", "sdcz"[type], stem);
        void *address = find_symbol(library_set, name);
        memcpy((char *)&host_library[type] + symbols[i].offset, &address, sizeof address);
        if (!address) {
            snprintf(reason, size, "%s has no %s", library_set->files, name);
            return false;
        }
    }
    return true;
}

bool host_load(const char *choice, char *reason, size_t size)
{
    find_program_blas_libraries();
    if (!load_libraries(choice, &libraries, reason, size))
        return false;
    for (enum type type = TYPE_S; type <= TYPE_Z; type++)
        if (!find_routines(&libraries, type, reason, size))
            return false;
    identify_library(&libraries);
    limit_host_library_threads();
    set_vector_bytes(get_max_vector_bytes());
    host_is_loaded = true;
    return true;
}

void *host_find_symbol(const char *name)
{
    return find_symbol(&libraries, name);
}
