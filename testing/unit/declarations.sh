#!/bin/bash
# The generated declarations are current, the C, generic and Fortran names agree, and the tests cover
# every routine.
. testing/unit/check.sh

preprocess() {
    "${CC:-cc}" -E -P -w -Iinclude "$@"
}

# These print a line for each routine: NAME ARGUMENT...
c_list() {
    preprocess -x c include/hyla/routines.h | tr '\n;' ' \n' |
        sed -nE 's/.*\bint +hd(\w+) *\((.*)\) *$/\1,\2/p' | sed -E 's/,[^,]*\b(\w+) */ \1/g' | sort
}

generic_list() {
    preprocess -dM -x c include/hyla.h | sed -nE 's/^#define h(\w+)\(([^)]*),\.\.\.\) HYLA.*/\1,\2/p' |
        tr , ' ' | sort
}

fortran_list() {
    "${FC:-gfortran}" -E -P -Iinclude include/hyla.F90 | sed -z 's/&\n//g' |
        sed -nE 's/.*(subroutine|function) +hd(\w+) *\(([^)]*)\).*/\2,\3/p' | tr -d ' ' | tr , ' ' |
        grep -v '^matrix ' | sort
}

names() {
    "$@" | cut -d ' ' -f 1
}

# A macro names the arguments up to the one that gives the type.
generic_differences() {
    local line c
    c=$(c_list)
    generic_list | while read -r line; do grep -q "^$line " <<<"$c" || echo "$line"; done
}

# Fortran has LAPACK's workspaces and info, and a norm is a function's value.
fortran_differences() {
    diff <(c_list | sed -E 's/ (value|rpivot)$//') <(fortran_list | sed -E 's/ (\w*work|info)\b//g')
}

# untested PATTERN FILE...: the routines that are not in the files, with % standing for a name.
untested() {
    local name
    for name in $(names c_list); do grep -q "${1/\%/$name}" "${@:2}" || echo "$name"; done
}

check 0 '^$' scripts/generate_signatures.py include/hyla/routines.txt "$scratch"
check 0 '^$' diff "$scratch/signatures.h" include/hyla/signatures.h
check 0 '^$' diff "$scratch/signatures.inc" include/hyla/signatures.inc
check 0 $'\ngetrf m n a lda ipiv\n' c_list
check 0 '^$' diff <(names c_list) <(names generic_list)
check 0 '^$' generic_differences
[[ ! -e $build/include/hyla.mod ]] || check 0 '^$' fortran_differences
check 0 '^$' diff <(names c_list) <(routine_names . | sort)
check 0 '^$' untested 'SAME(%,' testing/unit/generic.inc
check 0 '^$' untested '\bh%(' testing/unit/fortran_*

# A signature may have a callback, and arguments that only real or only complex types have.
cp -r include "$scratch"
cat >>"$scratch/include/hyla/routines.txt" <<'TABLE'
sample:sdcz = callback select; out a lda; reals wr:real wi:real; out w:complex;
    workspace work lwork rwork:complex; info
TABLE
check 0 '^$' scripts/generate_signatures.py "$scratch"/include/hyla/{routines.txt,}
cat >"$scratch/sample.c" <<'C'
#include <hyla.h>
int (*real_routine)(hyla_callback, float *, int64_t, float *, float *) = hssample;
int (*complex_routine)(hyla_callback, float _Complex *, int64_t, float _Complex *) = hcsample;
C
check 0 '^$' "${CC:-cc}" -Werror -fsyntax-only -I"$scratch/include" "$scratch/sample.c"
check 1 "unknown argument kind 'matrix'" scripts/generate_signatures.py \
    <(echo 'sample:sdcz = matrix a') "$scratch"

check_status
