/* Declarations shared by the QR and LQ routines. The checks require a call whose routine is already
   bound. `storage` is 'N' for reflectors in the columns of A, or 'T' for reflectors in its rows. */
#ifndef SRC_ROUTINES_QR_H
#define SRC_ROUTINES_QR_H

#include "src/routines/common.h"

enum { A, TAU, C };

/* Checks the arguments of orgqr or orglq, and returns as described in checks.h. */
int check_q_generation(struct call *call, char storage, int64_t m, int64_t n, int64_t k, void *a,
                       int64_t lda, const void *tau);
/* Checks the arguments of ormqr or ormlq, and returns as described in checks.h. */
int check_q_multiplication(struct call *call, char storage, char side, char trans, int64_t m,
                           int64_t n, int64_t k, const void *a, int64_t lda, const void *tau,
                           void *c, int64_t ldc);

/* The descriptor callbacks of ormqr and ormlq. */
int list_ormqr_phases(const struct call *x, struct phase *phases);
int64_t get_ormqr_workspace(const struct call *x);

#endif
