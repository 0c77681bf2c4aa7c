/* Calls every routine by its untyped name and by its typed one, which must give the same bits. For
   C and C++. The includer defines TEST, the element type T, its real type R, and TYPED(name). */

static void TEST(void)
{
    enum { N = 3 };
    struct arrays {
        T a[N * N], b[N * N], c[N * N], tau[N];
        R real, w[N], scales[2][N], errors[2][N];
        T solution[N * N];
        char equed;
        int ipiv[N], iter, list[2 * N];
    };
    static struct arrays start, x, y;
    for (int i = 0; i < N * N; i++) {
        start.a[i] = i % (N + 1) == 0 ? 9.0F : 1.0F + (float)i / 8;
        start.b[i] = (float)i + 2;
        start.c[i] = 5 - (float)i;
        start.tau[i % N] = 0.5F;
        start.ipiv[i % N] = N;
    }
    const T two = 2;
    const struct arrays *in = &start;

    SAME(gemm, 'N', 'T', N, N, N, 2, in->a, N, in->b, N, two, x.c, N);
    SAME(symm, 'L', 'U', N, N, two, in->a, N, x.b, N, 1, x.c, N);
    SAME(hemm, 'R', 'U', N, N, two, in->a, N, in->b, N, two, x.c, N);
    SAME(syrk, 'L', 'N', N, N, two, in->a, N, two, x.c, N);
    SAME(herk, 'L', 'N', N, N, 2, in->a, N, 3, x.c, N);
    SAME(syr2k, 'U', 'N', N, N, two, in->a, N, in->b, N, two, x.c, N);
    SAME(her2k, 'U', 'N', N, N, two, in->a, N, in->b, N, 3, x.c, N);
    SAME(trmm, 'L', 'L', 'N', 'N', N, N, two, in->a, N, x.b, N);
    SAME(trsm, 'L', 'L', 'N', 'N', N, N, two, in->a, N, x.b, N);
    SAME(getrf, N, N, x.a, N, x.ipiv);
    SAME(getrs, 'N', N, N, in->a, N, in->ipiv, x.b, N);
    SAME(gesv, N, N, x.a, N, x.ipiv, x.b, N);
    SAME(getri, N, x.a, N, in->ipiv);
    SAME(potrf, 'L', N, x.a, N);
    SAME(potrs, 'L', N, N, in->a, N, x.b, N);
    SAME(posv, 'U', N, N, x.a, N, x.b, N);
    SAME(potri, 'U', N, x.a, N);
    SAME(trtri, 'U', 'N', N, x.a, N);
    SAME(trtrs, 'U', 'N', 'N', N, N, in->a, N, x.b, N);
    SAME(geqrf, N, N, x.a, N, x.tau);
    SAME(orgqr, N, N, N, x.a, N, in->tau);
    SAME(ungqr, N, N, N, x.a, N, in->tau);
    SAME(ormqr, 'L', 'N', N, N, N, in->a, N, in->tau, x.c, N);
    SAME(unmqr, 'L', 'N', N, N, N, in->a, N, in->tau, x.c, N);
    SAME(gels, 'N', N, N, N, x.a, N, x.b, N);
    SAME(gecon, '1', N, in->a, N, 12, &x.real);
    SAME(pocon, 'U', N, in->a, N, 12, &x.real);
    SAME(trcon, 'I', 'L', 'N', N, in->a, N, &x.real);
    SAME(lange, 'F', N, N, in->a, N, &x.real);
    SAME(lansy, '1', 'L', N, in->a, N, &x.real);
    SAME(lanhe, 'M', 'U', N, in->a, N, &x.real);
    SAME(syev, 'V', 'L', N, x.a, N, x.w);
    SAME(heev, 'V', 'L', N, x.a, N, x.w);
    SAME(syevd, 'V', 'U', N, x.a, N, x.w);
    SAME(heevd, 'V', 'U', N, x.a, N, x.w);
    SAME(syevr, 'V', 'A', 'L', N, x.a, N, 0, 0, 0, 0, 0, &x.iter, x.w, x.c, N, x.list);
    SAME(heevr, 'V', 'A', 'L', N, x.a, N, 0, 0, 0, 0, 0, &x.iter, x.w, x.c, N, x.list);
    SAME(syevx, 'V', 'I', 'L', N, x.a, N, 0, 0, 1, 2, 0, &x.iter, x.w, x.c, N, x.list);
    SAME(heevx, 'V', 'I', 'L', N, x.a, N, 0, 0, 1, 2, 0, &x.iter, x.w, x.c, N, x.list);
    SAME(sygv, 1, 'V', 'L', N, x.b, N, x.a, N, x.w);
    SAME(hegv, 1, 'V', 'L', N, x.b, N, x.a, N, x.w);
    SAME(sygvd, 2, 'V', 'L', N, x.b, N, x.a, N, x.w);
    SAME(hegvd, 2, 'V', 'L', N, x.b, N, x.a, N, x.w);
    SAME(sygvx, 3, 'V', 'V', 'L', N, x.b, N, x.a, N, 0, 999, 0, 0, 0, &x.iter, x.w, x.c, N, x.list);
    SAME(hegvx, 3, 'V', 'V', 'L', N, x.b, N, x.a, N, 0, 999, 0, 0, 0, &x.iter, x.w, x.c, N, x.list);
    SAME(sygst, 1, 'L', N, x.b, N, in->a, N);
    SAME(hegst, 1, 'L', N, x.b, N, in->a, N);
    SAME(sytrf, 'L', N, x.a, N, x.ipiv);
    SAME(sytrs, 'L', N, N, in->a, N, in->ipiv, x.b, N);
    SAME(sysv, 'U', N, N, x.a, N, x.ipiv, x.b, N);
    SAME(sytri, 'L', N, x.a, N, in->ipiv);
    SAME(sycon, 'L', N, in->a, N, in->ipiv, 12, &x.real);
    SAME(hetrf, 'L', N, x.a, N, x.ipiv);
    SAME(hetrs, 'L', N, N, in->a, N, in->ipiv, x.b, N);
    SAME(hesv, 'U', N, N, x.a, N, x.ipiv, x.b, N);
    SAME(hetri, 'L', N, x.a, N, in->ipiv);
    SAME(hecon, 'L', N, in->a, N, in->ipiv, 12, &x.real);
    SAME(gelqf, N, N, x.a, N, x.tau);
    SAME(orglq, N, N, N, x.a, N, in->tau);
    SAME(unglq, N, N, N, x.a, N, in->tau);
    SAME(ormlq, 'L', 'N', N, N, N, in->a, N, in->tau, x.c, N);
    SAME(unmlq, 'L', 'N', N, N, N, in->a, N, in->tau, x.c, N);
    SAME(gesdd, 'A', N, N, x.a, N, x.w, x.b, N, x.c, N);
    SAME(gesvd, 'S', 'N', N, N, x.a, N, x.w, x.b, N, x.c, N);
    SAME(gelsd, N, N, N, x.a, N, x.b, N, x.w, -1, &x.iter);
    SAME(gelss, N, N, N, x.a, N, x.b, N, x.w, -1, &x.iter);
    SAME(geqrt, N, N, 2, x.a, N, x.b, N);
    SAME(gemqrt, 'L', 'N', N, N, N, 1, in->a, N, in->tau, 1, x.c, N);
    SAME(gesvx, 'E', 'N', N, N, x.a, N, x.c, N, x.ipiv, &x.equed, x.scales[0], x.scales[1], x.b, N,
         x.solution, N, &x.real, x.errors[0], x.errors[1], x.w);
    SAME(posvx, 'E', 'L', N, N, x.a, N, x.c, N, &x.equed, x.scales[0], x.b, N, x.solution, N,
         &x.real, x.errors[0], x.errors[1]);
#ifdef HAS_MIXED
    SAME(gesv_mixed, N, N, x.a, N, x.ipiv, in->b, N, x.c, N, &x.iter);
    SAME(posv_mixed, 'L', N, N, x.a, N, in->b, N, x.c, N, &x.iter);
#endif
    SAME(gemm, 'N', 'N', N, N, 0, two, NULL, N, NULL, 1, two, x.c, N);
}

#undef HAS_MIXED
#undef TEST
#undef T
#undef R
#undef TYPED
