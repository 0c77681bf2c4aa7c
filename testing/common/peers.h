/* NVIDIA's libraries, as baselines for timing Hyla. They are called through a plug-in,
   lib/hyla/peers.so, so that the programs load where CUDA is not installed. */
#ifndef TESTING_COMMON_PEERS_H
#define TESTING_COMMON_PEERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct peer_operand {
    void *data; /* NULL if the routine has no such operand */
    int64_t ld;
    size_t bytes;
    bool on_device, read, written;
};

/* The arguments of a call to the Hyla routine named `routine`. The operands are A, B, C, and the
   pivots, tau or the eigenvalues. */
struct peer_call {
    const char *routine;
    char type, side, uplo, trans, transb, diag, job;
    int itype;
    int64_t m, n, k, nrhs;
    const void *alpha, *beta; /* of the call's type */
    struct peer_operand operands[4];
};

struct peer_result {
    double resident_seconds; /* with the data and the workspace already on the GPU */
    double copy_seconds;     /* of cudaMemcpy in both directions, for the operands on the host */
    int info;
};

enum { MAX_PEER_GPUS = 32 };

struct gpu_list {
    int count;
    int ordinals[MAX_PEER_GPUS];
};

/* The plug-in's functions. Those that can fail return NULL on success, or an error message that is
   valid until the next call. */
struct peers {
    /* Returns "cuBLAS", "cuSOLVER", or NULL if neither has the routine. */
    const char *(*get_library)(const char *routine);

    /* Returns the version of the loaded `library`, such as "12.0.4". */
    const char *(*get_version)(const char *library);

    /* Times `call` on one GPU. With `warm_up`, first runs it untimed on a copy, so that the kernels
       are loaded. */
    const char *(*run)(int card, const struct peer_call *call, bool warm_up,
                       struct peer_result *result);

    /* cuBLASXt's gemm on host memory. */
    const char *(*run_tiled)(const struct gpu_list *cards, const struct peer_call *call, int tile,
                             double *seconds);

    /* cuBLAS's DGEMM on random data, of order 16384 if that fits, repeated for three seconds. */
    const char *(*measure_sustained)(int card, int64_t *order, double *gflops);
};

/* The plug-in's one export. */
const struct peers *hyla_peers(void);

/* Returns the ordinals of the CUDA GPUs that Hyla is using, without duplicates. */
struct gpu_list list_gpus_in_use(void);

/* Loads the plug-in. Returns NULL and sets *reason if no CUDA GPU is in use or loading fails. */
const struct peers *peers_open(const char **reason);

/* Returns the sustained DGEMM rate in Gflop/s, summed over the GPUs in use, and stores the matrix
   order in *order. Exits if the rate cannot be measured. */
double measure_sustained_gflops(int64_t *order);

#ifdef __cplusplus
}
#endif

#endif
