#!/bin/bash
# What the module rejects to compile, and that its constants are those of C.
. testing/unit/check.sh

if [[ ! -e $build/include/hyla.mod ]]; then
    skip_suite "this build has no Fortran module"
fi

compile() {
    printf '%s\n' 'use hyla' 'double precision, asynchronous, target :: a(4, 4)' 'real :: s(4, 4)' \
        "$1" end >"$scratch/program.f90"
    LC_ALL=C "${FC:-gfortran}" -I"$build/include" -fsyntax-only "$scratch/program.f90"
}

check 0 '^$' compile 'call hpotrf("L", 2, a(2, 2), 4, info)'
check 0 '^$' compile 'call hpotrf("L", 2, a(:, 2:), 4, info)'
# A graph would be left holding a copy that no longer exists.
check 1 'no specific' compile 'call hpotrf("L", 2, a(2:3, 2:3), 2, info)'
check 0 '^$' compile 'call hpotrf("L", 2, s(2:3, 2:3), 2, info)'
check 1 'no specific' compile 'call hpotrs("L", 4, 4, a, 4, s, 4, info)'

constants() {
    grep -ohE '\<HYLA_[A-Z_]+\>' include/hyla/{control,graph}.h |
        grep -E '_(ERROR|MEMORY|COUNT)_|READ|WRITE|ON_CALLER' | sort -u
}
printf '#include <hyla.h>\n#include <stdio.h>\nint main(void) {\n%s\n}\n' \
    "$(constants | sed 's/.*/printf("integer :: is_&(1\/merge(1, 0, & == %d))\\n", &);/')" \
    >"$scratch/constants.c"
check 0 '^$' "${CC:-cc}" -Iinclude "$scratch/constants.c" -o "$scratch/constants"
check 0 'HYLA_COUNT_PEAK_DEVICE_BYTES == 9' "$scratch/constants"
check 0 '^$' compile "$("$scratch/constants")"

check_status
