#!/bin/bash
# hyla-time's predictions of Linpack on a grid: their traffic against that of real runs.
. testing/mpi/common.sh
. testing/mpi/hpl/common.sh

predict=("$build/bin/hyla-time" --predict --profile "$checkout/timing/h200.profile")

check 2 'needs --predict and --n' "${predict[@]}" getrf --grid 2x2 --n 1000
check 2 'need --grid' "${predict[@]}" --latency 5
check 2 "as in 2x4, not '8'" "${predict[@]}" --grid 8 --n 1000
check 2 'from 1 to 65536 ranks' "${predict[@]}" --grid 2000000000x2 --n 1000
check 2 'must fit on the GPUs' "${predict[@]}" --grid 2x2 --n 2000000000
check 2 'must have one GPU' "${predict[@]}" --grid 2x2 --n 1000 --cards 2
check 0 'linpack,d,.*"1 x 1, 2 cards",.*receives 0 bytes' "${predict[@]}" --grid 1x1 --n 8192 --cards 2 --csv
[[ ${2:-} != sanitize ]] || { check_status; exit; }

# A slower network takes longer, and no grid is quicker than its GPUs.
share() {
    "${predict[@]}" --grid 4x4 --n 200000 "$@" | grep -Eo '[0-9.]+%' | tr -d %
}
check 0 '^true$' jq -n "100 > $(share) and $(share) > $(share --network 2) and $(share) > $(share --latency 500)"

# compare ORDER_OF_GRID N NB: bytes within 2% of a rank's mean, and messages within 5%.
compare() {
    local bytes messages
    rm -f report-*.json
    edit_sample 5=1 "6=$2" 7=1 "8=$3" 10=1 "11=$1" "12=$1" >HPL.dat
    HYLA_NB=32 HYLA_REPORT=report-%p.json on $(($1 * $1)) "$hpl" | grep -q PASSED || return
    read -r bytes messages < <("${predict[@]}" --nb 32 --grid "$1x$1" --n "$2" --layout "$3" |
        awk '/receives/ { print $(NF - 4), $(NF - 1) }')
    jq -sc "[(map(.received_bytes) | add / length / $bytes), (map(.messages) | add / length / $messages)] |
        ., ((.[0] - 1 | fabs) < 0.02 and (.[1] - 1 | fabs) < 0.05)" report-*.json
}
HYLA_GRID_PANEL=distributed check 0 'true$' compare 4 700 8
HYLA_GRID_PANEL=gathered check 0 'true$' compare 6 900 32
if [[ ${TEST_LONG:-} ]]; then
    HYLA_GRID_PANEL=gathered check 0 'true$' compare 4 700 8
    HYLA_GRID_PANEL=distributed check 0 'true$' compare 6 900 32
fi

check_status
