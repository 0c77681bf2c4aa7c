#include "testing/routines/routine.h"

#include "testing/common/program.h"

#include <string.h>

const struct routine *const ROUTINES[] = {
    &GEMM,   &SYMM,  &HEMM,  &SYRK,  &HERK,  &SYR2K,      &HER2K,      &TRMM,  &TRSM,  &TRTRI,
    &TRTRS,  &GETRF, &GETRS, &GESV,  &GETRI, &POTRF,      &POTRS,      &POSV,  &POTRI, &GEQRF,
    &ORGQR,  &UNGQR, &ORMQR, &UNMQR, &GELS,  &GESV_MIXED, &POSV_MIXED, &GECON, &POCON, &TRCON,
    &LANGE,  &LANSY, &LANHE, &CHAIN, &SYEV,  &HEEV,       &SYEVD,      &HEEVD, &SYEVR, &HEEVR,
    &SYEVX,  &HEEVX, &SYGV,  &HEGV,  &SYGVD, &HEGVD,      &SYGVX,      &HEGVX, &SYGST, &HEGST,
    &GELQF,  &ORGLQ, &UNGLQ, &ORMLQ, &UNMLQ, &GESDD,      &GESVD,      &GELSD, &GELSS, &SYTRF,
    &HETRF,  &SYTRS, &HETRS, &SYSV,  &HESV,  &SYTRI,      &HETRI,      &SYCON, &HECON, &GEQRT,
    &GEMQRT, &GESVX, &POSVX, NULL};

const struct routine *find_routine_by_name(const char *name)
{
    for (int i = 0; ROUTINES[i]; i++)
        if (strcmp(ROUTINES[i]->name, name) == 0)
            return ROUTINES[i];
    exit_with_error(EXIT_USAGE, "unknown routine '%s'; try --help", name);
}

int get_routine_index(const struct routine *routine)
{
    int index = 0;
    while (ROUTINES[index] != routine)
        index++;
    return index;
}

bool routine_has_axis(const struct routine *routine, enum axis axis)
{
    if (axis == AXIS_PANEL)
        return routine->has_panels;
    return axis <= AXIS_SHAPE || axis > AXIS_BETA ||
           find_word_index(routine->arguments, get_axis_name(axis)) >= 0;
}
