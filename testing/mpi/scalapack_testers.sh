#!/bin/bash
# ScaLAPACK's own test programs on 4 ranks, with the library preloaded and every call offloaded.
#
#     testing/mpi/scalapack_testers.sh BUILD [full]
#
# `full` takes the stock inputs. TESTERS names the directory of Debian's scalapack-mpi-test, TEST_DEVICES
# the devices, TEST_TYPES some of "s d c z", and TEST_PROGRAMS some of "lu llt qr pb3".
. testing/mpi/scalapack/common.sh
mode=${2:-}
if [[ $mode == sanitize ]]; then
    skip_suite "a sanitized library cannot be preloaded"
fi
testers=${TESTERS:-/usr/lib/$(cc -print-multiarch)/scalapack/openmpi-tests}
inputs=$PWD/testing/mpi/scalapack
export HYLA_OFFLOAD=always HYLA_DEVICES=${TEST_DEVICES:-emu} HYLA_NB=${TEST_NB:-7}
cd "$scratch" || exit

# The testers exit with 0 whatever happens.
run() {
    reporting on 4 -x LD_PRELOAD="$library" "$testers/$1" >output 2>&1 || tail output
    ! grep -E 'FAILED *$|ERROR|^hyla' output | head -n 20 | grep .
}

# factorization PROGRAM INPUT: prints the totals. Condition estimates and refinement are turned off:
# with them, ScaLAPACK 2.2.1's xsllt deadlocks in pslacon, also without Hyla.
factorization() {
    sed '/Cond\. Est\./ s/^T/F/' "$([[ $mode ]] && echo "$testers" || echo "$inputs")/$2" >"$2"
    run "$1" && awk '/tests (completed|skipped)/ {printf "%s ", $1}' output
}

# The input for a type has its scalars and the names of its routines.
pblas_input() {
    local script=
    [[ $1 == [cz] ]] && script='s/^([^ ]+) +(alpha|beta)$/(\1, -1.5) \2/'
    sed -E "$script" "$inputs/PBLAS3.dat"
    printf '%-8sT\n' "P${1^}"{GEMM,TRSM}
}

# pblas TYPE: prints "all" for each of Hyla's routines whose tests all passed.
pblas() {
    local input=P${1^}BLAS3TST.dat
    if [[ $mode ]]; then cat "$testers/PBLAS/$input"; else pblas_input "$1"; fi >"$input"
    run "PBLAS/$1pb3tst" && grep -q 'Error-exit tests completed' output &&
        awk '/\| +P.(GEMM|TRSM) / {printf "%s ", $3 == $4 ? "all" : $0}' output
}

totals='^[1-9][0-9]* 0 0 $'
[[ $mode ]] && totals='^[1-9][0-9]* 0 [0-9]+ $'
for p in ${TEST_TYPES:-$(TEST_LONG=$mode${TEST_LONG:-} amount "d c" "s d c z")}; do
    for program in ${TEST_PROGRAMS:-lu llt qr pb3}; do
        case $program in
        lu) routines=("p$p"{getrf,getrs}) ;;
        llt) routines=("p$p"{potrf,potrs}) ;;
        qr) routines=("p${p}geqrf") ;;
        pb3) routines=("p$p"{gemm,trsm}) ;;
        esac
        if [[ $program == pb3 ]]; then
            check 0 '^all all $' pblas "$p"
        else
            check 0 "$totals" factorization "x$p$program" "${program^^}.dat"
        fi
        check 0 '^$' offloaded "${routines[@]}"
        echo "$p $program: $SECONDS s so far"
    done
done

in_double() {
    check 0 "$totals" factorization xdlu LU.dat
    check 0 "^$1\$" transports "$scratch"/report.*
    [[ $HYLA_GRID_PANEL == gathered ]] || return 0 # only LU has two
    check 0 "$totals" factorization xdllt LLT.dat
    check 0 '^all all $' pblas d
    check 0 "^$1\$" transports "$scratch"/report.*
}
[[ $mode ]] || for_each_transport in_double

check_status
