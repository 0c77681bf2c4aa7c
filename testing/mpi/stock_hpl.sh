#!/bin/bash
# Stock HPL, linked with an installed Hyla as the manual says, and Debian's hpcc under hyla run.
. testing/mpi/common.sh
. testing/mpi/hpl/common.sh

if [[ ${2:-} == sanitize ]]; then
    skip_suite "this suite does not run under the sanitizers"
fi

objects=$build/test/hpcc
"$checkout/testing/mpi/hpl/build.sh" "$objects" || exit
check 0 '^Installed' env -u MAKEFLAGS -u MAKELEVEL make --no-print-directory -C "$checkout" \
    --assume-old=all BUILD="$build" install PREFIX="$scratch/prefix"
read -ra flags < <(PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig:${PKG_CONFIG_PATH:-} \
    pkg-config --cflags --libs hyla-hpl "${MPI:-mpi-c}")
check 0 '^$' cc "$checkout/testing/mpi/hpl/main.c" "$objects"/{driver,library}.o "${flags[@]}" -o xhpl
check 0 $'^__wrap_HPL_pdgesv\n__wrap_MPI_Init$' \
    nm -D --defined-only --just-symbols "$build/lib/libhyla_hpl.so"

# input LINE=TEXT...: the sample for the next run, and no results yet.
input() {
    edit_sample "$@" >hpccinf.txt
    rm -f hpccoutf.txt
}

# Rank 0 has 6 solves on each of five grids. Rank 1 is in four of them, 2 and 3 in two, the rest in one.
for mapping in 0 1; do
    input 9=$mapping
    HYLA_NB=16 HYLA_REPORT=report-%p.json check 0 '^$' on 6 ./xhpl
    check 0 ' 40 tests completed and passed' cat hpccoutf.txt
    check 0 '^30:30 24:24 12:12 12:12 6:6 6:6$' offloads
done

test_two_by_two() {
    input 5=1 6=150 7=1 8=8 10=1 11=2 12=2
    HYLA_NB=16 HYLA_REPORT=report-%p.json check 0 '^$' on 4 ./xhpl
    check 0 ' 1 tests completed and passed' cat hpccoutf.txt
    check 0 "^$1\$" transports report-*.json
    check 0 '^1:1 1:1 1:1 1:1$' offloads
}
for_each_transport test_two_by_two

# A failed check shows the norms, and hyla-hpl has the same: its system is HPL's.
get_norms() {
    grep -E '^\|\|([Ab]\|\|_oo|x\|\|_(oo|1)) ' "$1" | xargs
}
input 3=own.txt 4=8 5=1 6=203 7=1 8=8 10=2 '11=1 2' '12=1 2' 13=1e-30
check 1 '' on 4 ./xhpl
check 1 '' on 4 "$hpl" hpccinf.txt
check 0 '^(\|\|[^=]*= [0-9.]+ ?){8}$' get_norms own.txt
check 0 '^$' diff <(get_norms hpccoutf.txt) <(get_norms own.txt)

input 5=1 6=150 7=1 10=1 11=2 12=1
HYLA_NB=16 check 1 "HPL's rate for it is void" run_with_device_loss ./xhpl
check 0 'returned by solve is -1002.* 1 tests skipped' cat hpccoutf.txt

# Here HPL keeps its own solver, and its products are offloaded. PTRANS reads five more lines.
input 5=1 6=200 7=1 8=32 10=1 11=1 12=2
printf '%s\n' '' 0 0 0 0 >>hpccinf.txt
check 0 '^$' on 2 "$build/bin/hyla" run --offload always --devices emu --report=report-%p.json hpcc
check 0 ' 1 tests completed and passed.*Success=1' cat hpccoutf.txt
check 0 $'^true\ntrue$' jq '.routines.dgemm.offloaded > 0' report-*.json

check_status
