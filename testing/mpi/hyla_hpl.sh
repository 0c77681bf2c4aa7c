#!/bin/bash
# hyla-hpl under mpirun.
. testing/mpi/common.sh
. testing/mpi/hpl/common.sh

# Rank 0 has 6 solves on each of five grids. Rank 1 is in four of them, 2 and 3 in two, the rest in one.
cp "$sample" HPL.dat
HYLA_NB=16 HYLA_REPORT=report-%p.json check 0 'WRhyla +101 +32 +2 +3 .* 40 tests completed and passed' \
    on 6 "$hpl"
check 0 '^30:30 24:24 12:12 12:12 6:6 6:6$' offloads

mock_nvml
edit_sample 4=8 5=1 6=300 7=1 8=7 9=1 10=2 '11=2 1' '12=2 3' >HPL.dat
check 0 '^$' on 5 env LD_LIBRARY_PATH=nvml "$hpl"
check 0 '^C 300/7 2x2 PASSED; C 300/7 1x3 PASSED; $' list_runs HPL.out
check 0 '^2$' grep -c '3.0 J on 2 cards.* 0.006045 GFLOP/s per watt' HPL.out

check 2 'HPL.dat:12: a 2 x 2 grid needs 4 ranks, and this run has 2' on 2 "$hpl"
[[ ${2:-} != sanitize ]] || { check_status; exit; }

check 0 'WRhost +150 +16 +2 +1 .*PASSED' on 2 env HYLA_DEVICES=none "$hpl" -N 150 -NB 16 -P 2
check 0 $'\n2 +Ps\n2 +Qs\n' on 4 "$hpl" --suggest

# Each report is in one piece below its rank and host, and the rank outside the grid has none.
get_first_words() {
    "$@" 2>&1 >/dev/null | awk '{ printf "%s%s", $2, $2 == "rank" ? $3 "@" $5 " " : " " }'
}
table="rank[01]@$(uname -n) routine HPL_pdgesv wall ([0-9]+% ){5}peak received "
HYLA_REPORT=1 check 0 "^$table$table\$" get_first_words on 3 "$hpl" -N 150 -P 1 -Q 2
HYLA_REPORT=rank-%p.json HYLA_DEVICES=none check 0 Ns on 3 "$hpl" --suggest -P 1 -Q 2
check 0 "^0 $(uname -n) 1 $(uname -n)\$" jq -rs 'sort_by(.rank) | map("\(.rank) \(.host)") | join(" ")' rank-*.json

check 1 'N=2000000000 on a 1 x 2 grid needs' on 2 "$hpl" -N 2000000000
check 1 'The solve returned -1002.*FAILED' \
    run_with_device_loss "$hpl" -N 150 -NB 16

check_status
