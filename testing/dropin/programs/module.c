/* A module whose `use` factors [1 2; 4 4] with NAME, whose integer type is INTEGER. `use` returns a
   nonzero info, or else 0 for the expected pivots and -1 for others. With MARK the file is a
   library instead, whose NAME sets info to MARK. */
#ifndef NAME
#define NAME dgetrf_
#endif
#ifndef INTEGER
#define INTEGER int
#endif

void NAME(const INTEGER *m, const INTEGER *n, double *a, const INTEGER *lda, INTEGER *ipiv,
          INTEGER *info);
int use(void);

#ifdef MARK
void NAME(const INTEGER *m, const INTEGER *n, double *a, const INTEGER *lda, INTEGER *ipiv,
          INTEGER *info)
{
    *info = MARK;
}
#else
int use(void)
{
    double a[4] = {1, 4, 2, 4};
    INTEGER n = 2, ipiv[3] = {-1, -1, -1}, info = -1;
    NAME(&n, &n, a, &n, ipiv, &info);
    if (info != 0)
        return (int)info;
    return ipiv[0] == 2 && ipiv[1] == 2 && ipiv[2] == -1 && a[1] == 0.25 ? 0 : -1;
}
#endif
