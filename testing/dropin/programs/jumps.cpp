/* With LIBRARY, a LAPACK whose routines call `on_library_call`. Otherwise a program that leaves
   such a call without returning, and prints how many of its later calls reached that library.

       jumps return|longjmp|siglongjmp|throw dgetrf|dgehrd */
#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>

extern "C" {
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *ipiv, int *info);
void dgehrd_(const int *, const int *, const int *, double *, const int *, double *, double *,
             const int *, int *);
extern void (*on_library_call)();
}

#ifdef LIBRARY
void (*on_library_call)();

void dgetrf_(const int *, const int *, double *, const int *, int *, int *info)
{
    on_library_call();
    *info = 0;
}

void dgehrd_(const int *, const int *, const int *, double *, const int *, double *, double *,
             const int *, int *info)
{
    on_library_call();
    *info = 0;
}
#else
static const int ORDER = 2;
static const char *exit_method;
static int library_call_count;
static jmp_buf jump_buffer;
static sigjmp_buf signal_jump_buffer;

static void call_dgetrf()
{
    double a[] = {2, 0, 0, 2};
    int ipiv[ORDER], info;
    dgetrf_(&ORDER, &ORDER, a, &ORDER, ipiv, &info);
}

static void call_dgehrd()
{
    double a[] = {2, 0, 0, 2}, tau[ORDER], work[ORDER];
    int info;
    dgehrd_(&ORDER, &ORDER, &ORDER, a, &ORDER, tau, work, &ORDER, &info);
}

/* The padding is never written, so it keeps the contents of abandoned frames. */
__attribute__((noinline)) static void call_below_padding(void (*function)(), size_t byte_count)
{
    void *volatile padding = __builtin_alloca(byte_count);
    function();
    (void)padding;
}

static void count_library_call()
{
    library_call_count++;
}

static void jump_from_handler(int)
{
    siglongjmp(signal_jump_buffer, 1);
}

/* With "return", it makes an inner call, which could otherwise be offloaded. */
static void leave_library_call()
{
    on_library_call = count_library_call;
    fesetround(FE_TONEAREST);
    if (strcmp(exit_method, "longjmp") == 0)
        longjmp(jump_buffer, 1);
    else if (strcmp(exit_method, "siglongjmp") == 0)
        raise(SIGUSR1);
    else if (strcmp(exit_method, "throw") == 0)
        throw std::runtime_error("illegal argument");
    else
        call_dgetrf();
}

/* Hyla declines every call under directed rounding. */
static void make_declined_call(void (*function)())
{
    on_library_call = leave_library_call;
    fesetround(FE_UPWARD);
    if (setjmp(jump_buffer) != 0)
        return;
    if (sigsetjmp(signal_jump_buffer, 1) != 0)
        return;
    try {
        call_below_padding(function, 1024);
    } catch (const std::runtime_error &) {
        return;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    exit_method = argv[1];
    void (*const function)() = strcmp(argv[2], "dgetrf") == 0 ? call_dgetrf : call_dgehrd;
    signal(SIGUSR1, jump_from_handler);

    /* The later call's frame lies above, across and below the abandoned one. */
    for (size_t byte_count = 64; byte_count <= 4096; byte_count += 64) {
        make_declined_call(function);
        call_below_padding(call_dgetrf, byte_count);
    }
    printf("%d\n", library_call_count);
    return 0;
}
#endif
