/* One descriptor for each kernel of kernels/kernel.h: the properties that the runtime, the cost
   model and the back ends use, and the function that runs the kernel on the host. */
#ifndef KERNELS_OPS_OPS_H
#define KERNELS_OPS_OPS_H

#include "kernels/kernel.h"

enum mode {
    MODE_READ = 1,
    MODE_WRITE = 2,
    MODE_UPDATE = MODE_READ | MODE_WRITE,
    MODE_SCRATCH = MODE_WRITE | 4 /* undefined before and after the task */
};

/* The kernels whose rates are measured. Each other kernel uses the rates of a similar family. */
enum family {
    FAMILY_GEMM,    /* m x n x k */
    FAMILY_SYRK,    /* n x n x k */
    FAMILY_TRSM,    /* m vectors of order n */
    FAMILY_SWAP,    /* n exchanges in m vectors */
    FAMILY_GETRF,   /* m x n */
    FAMILY_POTRF,   /* n x n */
    FAMILY_GEQRF,   /* m x n */
    FAMILY_LIBRARY, /* the host library's getrf, m x n */
    FAMILY_COUNT,
    FAMILY_NONE = FAMILY_COUNT /* the cost is that of the bytes moved */
};

/* The elements of a block that a kernel accesses: all, those within `band`, or the triangle
   `uplo`. */
enum elements { ELEMENTS_ALL, ELEMENTS_BAND, ELEMENTS_TRIANGLE };

/* An operand's type. All operands with TYPE_RULE_SAME have one type, which is the kernel's. */
enum type_rule {
    TYPE_RULE_SAME,
    TYPE_RULE_INT,
    TYPE_RULE_DOUBLE,
    TYPE_RULE_REAL,
    TYPE_RULE_SINGLE
};

struct kernel_operand {
    enum mode mode; /* 0 if the kernel has no such operand */
    /* Two characters, for the rows and the columns after transa or transb. Equal characters denote
       equal sizes, and a digit denotes that size. 'o' is c.rows on side 'L' and c.cols on side
       'R'. */
    const char *shape;
    enum elements elements;
    enum type_rule type_rule;
    bool optional; /* its buffer may be NULL */
};

enum {
    OPTION_SIDE = 1,
    OPTION_UPLO = 2,
    OPTION_TRANSA = 4,
    OPTION_TRANSB = 8,
    OPTION_DIAG = 16,
    OPTION_NORM = 32
};

/* How the inputs are transformed when the output is a transposed view. */
enum transposition {
    TRANSPOSE_EACH,
    TRANSPOSE_AND_EXCHANGE, /* (A B)^T = B^T A^T */
    TRANSPOSE_NEITHER       /* the result is symmetric */
};

/* The condition under which calls on adjacent columns of c can be merged into one call. */
enum merge_rule {
    MERGE_NEVER,
    MERGE_SAME_A,
    MERGE_SAME_A_ADJACENT_B,
    MERGE_TRAPEZOIDS /* each call has the rows of a from its diagonal down */
};

/* The cost of a kernel that belongs to no family. */
struct kernel_cost {
    double flops;              /* on real data */
    double gemm_rate_fraction; /* the fraction of a GPU's GEMM rate that the kernel reaches */
    double serial_steps;       /* sequential steps on a GPU, each about one launch long */
};

struct kernel_descriptor {
    const char *name;
    enum status (*host)(const struct arguments *args);
    enum family family;
    int option_mask; /* the OPTION_ bits of the options that it reads */
    struct kernel_operand a, b, c;
    bool (*has_valid_sizes)(const struct arguments *args); /* checks beyond `shape`, or NULL */
    bool accepts_integers;                                 /* its type may be TYPE_INT */
    bool sets_info;                                        /* it sets result->info */
    bool stops_on_info;                                    /* a nonzero info ends its step */
    bool has_workspace;
    bool is_reversible; /* the same call with `backward` inverted restores c exactly */
    /* For a level-3 BLAS kernel: real flops for each element of c and each column of op(a). */
    int flops;
    /* if not NULL, overrides `family` */
    struct kernel_cost (*estimate_cost)(const struct arguments *args);
    enum transposition transposition;
    enum merge_rule merge_rule;
};

/* Returns the static descriptor of `kernel`. Plug-ins call this function through the host's
   table. */
const struct kernel_descriptor *get_kernel_descriptor(enum kernel kernel);

/* The host's table. It has every kernel, and is thread-safe. */
extern const struct kernel_table host_kernels;

/* Returns the part of c that a call may write. */
static inline struct band get_written_band(const struct kernel_descriptor *kernel,
                                           const struct arguments *args)
{
    if (kernel->c.elements != ELEMENTS_TRIANGLE)
        return kernel->c.elements == ELEMENTS_BAND ? args->band : make_full_band();
    const int64_t unit = (kernel->option_mask & OPTION_DIAG) && args->diag == 'U';
    const struct band lower = {unit, UNBOUNDED}, upper = {-UNBOUNDED, -unit};
    return args->uplo == 'L' ? lower : upper;
}

/* Whether `band` describes a, rather than c. */
static inline bool is_band_on_input(const struct kernel_descriptor *kernel)
{
    return kernel->a.elements == ELEMENTS_BAND && kernel->c.elements != ELEMENTS_BAND;
}

#endif
