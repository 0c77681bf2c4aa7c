/* The cuBLAS or cuSOLVER call for each routine, through the 64-bit interface where cuSOLVER has
   one. */
#include "timing/peers/support.cuh"

#include <algorithm>
#include <cstring>
#include <map>

namespace peer
{

static cublasOperation_t get_operation(char type, char trans)
{
    bool complex = type == 'c' || type == 'z';
    return trans == 'N' ? CUBLAS_OP_N : trans == 'C' && complex ? CUBLAS_OP_C : CUBLAS_OP_T;
}

Arguments::Arguments(const peer_call &call)
    : routine(call.routine), type(call.type), data_type(type == 's'   ? CUDA_R_32F
                                                        : type == 'd' ? CUDA_R_64F
                                                        : type == 'c' ? CUDA_C_32F
                                                                      : CUDA_C_64F),
      element_size(type == 's'   ? 4
                   : type == 'z' ? 16
                                 : 8),
      side(call.side == 'R' ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT),
      uplo(call.uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER),
      trans(get_operation(type, call.trans)), transb(get_operation(type, call.transb)),
      diag(call.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT),
      job(call.job == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR),
      itype(call.itype == 3   ? CUSOLVER_EIG_TYPE_3
            : call.itype == 2 ? CUSOLVER_EIG_TYPE_2
                              : CUSOLVER_EIG_TYPE_1),
      m(call.m), n(call.n), k(call.k), nrhs(call.nrhs), lda(call.operands[0].ld),
      ldb(call.operands[1].ld), ldc(call.operands[2].ld), a{call.operands[0].data},
      b{call.operands[1].data}, c{call.operands[2].data}, p{call.operands[3].data}
{
    std::memcpy(&scalars[0], call.alpha, element_size);
    std::memcpy(&scalars[1], call.beta, element_size);
}

namespace
{

struct Context {
    const Handles &h;
    const Arguments &x;
    int64_t *pivots;
    int *info;
};

#define BLAS(real, complex, ...)                                                                   \
    call_by_type(x.type, "cuBLAS " #complex, cublasS##real, cublasD##real, cublasC##complex,       \
                 cublasZ##complex, h.blas, __VA_ARGS__)
#define SOLVER(real, complex, ...)                                                                 \
    call_by_type(x.type, "cuSOLVER " #complex, cusolverDnS##real, cusolverDnD##real,               \
                 cusolverDnC##complex, cusolverDnZ##complex, h.solver, __VA_ARGS__)

void run_blas(const Handles &h, const Arguments &x)
{
    if (x.routine == "gemm")
        BLAS(gemm, gemm, x.trans, x.transb, x.m, x.n, x.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta,
             x.c, x.ldc);
    else if (x.routine == "symm")
        BLAS(symm, symm, x.side, x.uplo, x.m, x.n, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c,
             x.ldc);
    else if (x.routine == "hemm")
        BLAS(symm, hemm, x.side, x.uplo, x.m, x.n, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c,
             x.ldc);
    else if (x.routine == "syrk")
        BLAS(syrk, syrk, x.uplo, x.trans, x.n, x.k, x.alpha, x.a, x.lda, x.beta, x.c, x.ldc);
    else if (x.routine == "herk")
        BLAS(syrk, herk, x.uplo, x.trans, x.n, x.k, x.alpha, x.a, x.lda, x.beta, x.c, x.ldc);
    else if (x.routine == "syr2k")
        BLAS(syr2k, syr2k, x.uplo, x.trans, x.n, x.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c,
             x.ldc);
    else if (x.routine == "her2k")
        BLAS(syr2k, her2k, x.uplo, x.trans, x.n, x.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c,
             x.ldc);
    else if (x.routine == "trmm")
        BLAS(trmm, trmm, x.side, x.uplo, x.trans, x.diag, x.m, x.n, x.alpha, x.a, x.lda, x.b, x.ldb,
             x.b, x.ldb);
    else if (x.routine == "trsm")
        BLAS(trsm, trsm, x.side, x.uplo, x.trans, x.diag, x.m, x.n, x.alpha, x.a, x.lda, x.b,
             x.ldb);
    else
        BLAS(trsm, trsm, CUBLAS_SIDE_LEFT, x.uplo, x.trans, x.diag, x.n, x.nrhs, x.alpha, x.a,
             x.lda, x.b, x.ldb);
}

Launch blas(Context c)
{
    return [c] { run_blas(c.h, c.x); };
}

struct Workspace {
    size_t device_bytes = 0, host_bytes = 0;
    Memory device;
    std::shared_ptr<char[]> host;

    void allocate()
    {
        device = allocate_device_memory(device_bytes);
        host.reset(new char[host_bytes + 1]);
    }
};

#define WORKSPACE(w) w.device.get(), w.device_bytes, w.host.get(), w.host_bytes

Launch getrf(Context c)
{
    const Arguments &x = c.x;
    Workspace w;
    check_status(cusolverDnXgetrf_bufferSize(c.h.solver, c.h.parameters, x.m, x.n, x.data_type,
                                             x.a.address, x.lda, x.data_type, &w.device_bytes,
                                             &w.host_bytes),
                 "cusolverDnXgetrf_bufferSize");
    w.allocate();
    return [c, &x, w] {
        check_status(cusolverDnXgetrf(c.h.solver, c.h.parameters, x.m, x.n, x.data_type,
                                      x.a.address, x.lda, c.pivots, x.data_type, WORKSPACE(w),
                                      c.info),
                     "cusolverDnXgetrf");
    };
}

Launch getrs(Context c)
{
    return [c, &x = c.x] {
        check_status(cusolverDnXgetrs(c.h.solver, c.h.parameters, x.trans, x.n, x.nrhs, x.data_type,
                                      x.a.address, x.lda, c.pivots, x.data_type, x.b.address, x.ldb,
                                      c.info),
                     "cusolverDnXgetrs");
    };
}

Launch potrf(Context c)
{
    const Arguments &x = c.x;
    Workspace w;
    check_status(cusolverDnXpotrf_bufferSize(c.h.solver, c.h.parameters, x.uplo, x.n, x.data_type,
                                             x.a.address, x.lda, x.data_type, &w.device_bytes,
                                             &w.host_bytes),
                 "cusolverDnXpotrf_bufferSize");
    w.allocate();
    return [c, &x, w] {
        check_status(cusolverDnXpotrf(c.h.solver, c.h.parameters, x.uplo, x.n, x.data_type,
                                      x.a.address, x.lda, x.data_type, WORKSPACE(w), c.info),
                     "cusolverDnXpotrf");
    };
}

Launch potrs(Context c)
{
    return [c, &x = c.x] {
        check_status(cusolverDnXpotrs(c.h.solver, c.h.parameters, x.uplo, x.n, x.nrhs, x.data_type,
                                      x.a.address, x.lda, x.data_type, x.b.address, x.ldb, c.info),
                     "cusolverDnXpotrs");
    };
}

template <Launch (*factor)(Context), Launch (*solve)(Context)>
Launch plan_factor_and_solve(Context c)
{
    return [first = factor(c), second = solve(c)] {
        first();
        second();
    };
}

Launch trtri(Context c)
{
    const Arguments &x = c.x;
    Workspace w;
    check_status(cusolverDnXtrtri_bufferSize(c.h.solver, x.uplo, x.diag, x.n, x.data_type,
                                             x.a.address, x.lda, &w.device_bytes, &w.host_bytes),
                 "cusolverDnXtrtri_bufferSize");
    w.allocate();
    return [c, &x, w] {
        check_status(cusolverDnXtrtri(c.h.solver, x.uplo, x.diag, x.n, x.data_type, x.a.address,
                                      x.lda, WORKSPACE(w), c.info),
                     "cusolverDnXtrtri");
    };
}

Launch geqrf(Context c)
{
    const Arguments &x = c.x;
    Workspace w;
    check_status(cusolverDnXgeqrf_bufferSize(c.h.solver, c.h.parameters, x.m, x.n, x.data_type,
                                             x.a.address, x.lda, x.data_type, x.p.address,
                                             x.data_type, &w.device_bytes, &w.host_bytes),
                 "cusolverDnXgeqrf_bufferSize");
    w.allocate();
    return [c, &x, w] {
        check_status(cusolverDnXgeqrf(c.h.solver, c.h.parameters, x.m, x.n, x.data_type,
                                      x.a.address, x.lda, x.data_type, x.p.address, x.data_type,
                                      WORKSPACE(w), c.info),
                     "cusolverDnXgeqrf");
    };
}

Launch potri(Context c)
{
    const Handles &h = c.h;
    const Arguments &x = c.x;
    int count = 0;
    SOLVER(potri_bufferSize, potri_bufferSize, x.uplo, x.n, x.a, x.lda, &count);
    return [c, &h, &x, count, work = allocate_device_memory(count * x.element_size)] {
        SOLVER(potri, potri, x.uplo, x.n, x.a, x.lda, UntypedPointer{work.get()}, count, c.info);
    };
}

Launch orgqr(Context c)
{
    const Handles &h = c.h;
    const Arguments &x = c.x;
    int count = 0;
    SOLVER(orgqr_bufferSize, ungqr_bufferSize, x.m, x.n, x.k, x.a, x.lda, x.p, &count);
    return [c, &h, &x, count, work = allocate_device_memory(count * x.element_size)] {
        SOLVER(orgqr, ungqr, x.m, x.n, x.k, x.a, x.lda, x.p, UntypedPointer{work.get()}, count,
               c.info);
    };
}

Launch ormqr(Context c)
{
    const Handles &h = c.h;
    const Arguments &x = c.x;
    int count = 0;
    SOLVER(ormqr_bufferSize, unmqr_bufferSize, x.side, x.trans, x.m, x.n, x.k, x.a, x.lda, x.p, x.c,
           x.ldc, &count);
    return [c, &h, &x, count, work = allocate_device_memory(count * x.element_size)] {
        SOLVER(ormqr, unmqr, x.side, x.trans, x.m, x.n, x.k, x.a, x.lda, x.p, x.c, x.ldc,
               UntypedPointer{work.get()}, count, c.info);
    };
}

cudaDataType get_real_type(const Arguments &x)
{
    return x.type == 's' || x.type == 'c' ? CUDA_R_32F : CUDA_R_64F;
}

Launch syevd(Context c)
{
    const Arguments &x = c.x;
    const cudaDataType real = get_real_type(x);
    Workspace w;
    check_status(cusolverDnXsyevd_bufferSize(c.h.solver, c.h.parameters, x.job, x.uplo, x.n,
                                             x.data_type, x.a.address, x.lda, real, x.p.address,
                                             x.data_type, &w.device_bytes, &w.host_bytes),
                 "cusolverDnXsyevd_bufferSize");
    w.allocate();
    return [c, &x, real, w] {
        check_status(cusolverDnXsyevd(c.h.solver, c.h.parameters, x.job, x.uplo, x.n, x.data_type,
                                      x.a.address, x.lda, real, x.p.address, x.data_type,
                                      WORKSPACE(w), c.info),
                     "cusolverDnXsyevd");
    };
}

Launch sygvd(Context c)
{
    const Handles &h = c.h;
    const Arguments &x = c.x;
    int count = 0;
    SOLVER(sygvd_bufferSize, hegvd_bufferSize, x.itype, x.job, x.uplo, x.n, x.a, x.lda, x.b, x.ldb,
           x.p, &count);
    return [c, &h, &x, count, work = allocate_device_memory(count * x.element_size)] {
        SOLVER(sygvd, hegvd, x.itype, x.job, x.uplo, x.n, x.a, x.lda, x.b, x.ldb, x.p,
               UntypedPointer{work.get()}, count, c.info);
    };
}

void require_thin_svd(const Arguments &x)
{
    if (x.job == CUSOLVER_EIG_MODE_NOVECTOR && (x.b.address || x.c.address))
        check_status(CUSOLVER_STATUS_NOT_SUPPORTED, "a job other than V and N");
}

/* The SVD by QR iteration. */
Launch gesvd(Context c)
{
    const Arguments &x = c.x;
    require_thin_svd(x);
    const signed char job = x.job == CUSOLVER_EIG_MODE_VECTOR ? 'S' : 'N';
#define ARGUMENTS                                                                                  \
    c.h.solver, c.h.parameters, job, job, x.m, x.n, x.data_type, x.a.address, x.lda,               \
        get_real_type(x), x.p.address, x.data_type, x.c.address, x.m > x.ldc ? x.m : x.ldc,        \
        x.data_type, x.b.address, x.n > x.ldb ? x.n : x.ldb, x.data_type
    Workspace w;
    check_status(cusolverDnXgesvd_bufferSize(ARGUMENTS, &w.device_bytes, &w.host_bytes),
                 "cusolverDnXgesvd_bufferSize");
    w.allocate();
    return [c, &x, job, w] {
        check_status(cusolverDnXgesvd(ARGUMENTS, WORKSPACE(w), c.info), "cusolverDnXgesvd");
    };
#undef ARGUMENTS
}

/* The SVD by polar decomposition, which is cuSOLVER's fastest. It returns V, whose adjoint is then
   stored as VT. */
Launch gesvdp(Context c)
{
    const Handles &h = c.h;
    const Arguments &x = c.x;
    require_thin_svd(x);
    const int64_t count = std::min(x.m, x.n);
    const Memory V = allocate_device_memory(x.n * count * x.element_size);
#define ARGUMENTS                                                                                  \
    h.solver, h.parameters, x.job, 1, x.m, x.n, x.data_type, x.a.address, x.lda, get_real_type(x), \
        x.p.address, x.data_type, x.c.address, x.m > x.ldc ? x.m : x.ldc, x.data_type, V.get(),    \
        x.n, x.data_type
    Workspace w;
    check_status(cusolverDnXgesvdp_bufferSize(ARGUMENTS, &w.device_bytes, &w.host_bytes),
                 "cusolverDnXgesvdp_bufferSize");
    w.allocate();
    return [c, &h, &x, count, V, w] {
        double perturbation = 0;
        check_status(cusolverDnXgesvdp(ARGUMENTS, WORKSPACE(w), c.info, &perturbation),
                     "cusolverDnXgesvdp");
        cuDoubleComplex zero = {0, 0};
        if (x.b.address)
            BLAS(geam, geam, get_operation(x.type, 'C'), CUBLAS_OP_N, count, x.n, x.alpha,
                 UntypedPointer{V.get()}, x.n, UntypedPointer{&zero}, x.b, x.ldb, x.b, x.ldb);
    };
#undef ARGUMENTS
}

Launch sytrf(Context c)
{
    const Handles &h = c.h;
    const Arguments &x = c.x;
    int count = 0;
    SOLVER(sytrf_bufferSize, sytrf_bufferSize, x.n, x.a, x.lda, &count);
    return [c, &h, &x, count, work = allocate_device_memory(count * x.element_size)] {
        SOLVER(sytrf, sytrf, x.uplo, x.n, x.a, x.lda, x.p, UntypedPointer{work.get()}, count,
               c.info);
    };
}

const std::map<std::string, Launch (*)(Context)> PLANNERS = {
    {"gemm", blas},
    {"symm", blas},
    {"hemm", blas},
    {"syrk", blas},
    {"herk", blas},
    {"syr2k", blas},
    {"her2k", blas},
    {"trmm", blas},
    {"trsm", blas},
    {"trtrs", blas},
    {"trtri", trtri},
    {"getrf", getrf},
    {"getrs", getrs},
    {"gesv", plan_factor_and_solve<getrf, getrs>},
    {"potrf", potrf},
    {"potrs", potrs},
    {"posv", plan_factor_and_solve<potrf, potrs>},
    {"gesv_mixed", plan_factor_and_solve<getrf, getrs>},
    {"posv_mixed", plan_factor_and_solve<potrf, potrs>},
    {"potri", potri},
    {"geqrf", geqrf},
    {"orgqr", orgqr},
    {"ungqr", orgqr},
    {"ormqr", ormqr},
    {"unmqr", ormqr},
    {"syev", syevd},
    {"heev", syevd},
    {"syevd", syevd},
    {"heevd", syevd},
    {"sygv", sygvd},
    {"hegv", sygvd},
    {"sygvd", sygvd},
    {"hegvd", sygvd},
    {"gesvd", gesvd},
    {"gesdd", gesvdp},
    {"sytrf", sytrf}};

} // namespace

const char *get_library_name(const char *routine)
{
    auto found = PLANNERS.find(routine);
    return found == PLANNERS.end() ? nullptr : found->second == blas ? "cuBLAS" : "cuSOLVER";
}

Launch plan_call(const Handles &handles, const Arguments &x, int64_t *pivots, int *info)
{
    return PLANNERS.at(x.routine)(Context{handles, x, pivots, info});
}

} // namespace peer
