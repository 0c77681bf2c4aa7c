#!/bin/bash
# hyla-hpl by every transport and with both panels: its answers, its traffic and its memory.
. testing/mpi/common.sh
. testing/mpi/hpl/common.sh

if [[ ${2:-} == sanitize ]]; then
    skip_suite "grid.sh tests the transports under the sanitizers"
fi

# solve P Q N NB: passes with panels 32 wide, and leaves the ranks' reports.
solve() {
    rm -f report-*.json
    edit_sample 5=1 "6=$3" 7=1 "8=$4" 10=1 "11=$1" "12=$2" >HPL.dat
    HYLA_NB=32 HYLA_REPORT=report-%p.json check 0 "${warning:-}.*WRhyla .*PASSED" on $(($1 * $2)) "$hpl"
}

# check_volume P Q N: no rank has received more than 1.25 times what it would in HPL.
check_volume() {
    jq -s "map(.received_bytes) | min > 0 and max <= 1.25 * 8 * $3 * $3 * (1 / (2 * $1) + 3 / (2 * $2))" report-*.json
}

order=$(amount 320 640)
test_sixteen_ranks() {
    solve 4 4 "$order" "$([[ $HYLA_TRANSPORT == ipc ]] && echo 8 || echo 32)"
    check 0 "^$1\$" transports report-*.json
    check 0 true check_volume 4 4 "$order"
}
for_each_transport test_sixteen_ranks

for shape in "1 4" "4 1"; do
    read -r p q <<<"$shape"
    for panel in gathered distributed; do
        HYLA_GRID_PANEL=$panel solve "$p" "$q" 640 8
        check 0 true check_volume "$p" "$q" 640
    done
done

# In addition to its local matrix, a rank holds a few local panel blocks, and no full panel.
# With enough memory, it also keeps its local blocks of the first 8 panels.
count_extra_panels() {
    rm report-*.json
    HYLA_GRID_PANEL=$1 HYLA_REPORT=report-%p.json on 16 "$hpl" -N 1024 -NB 16 >/dev/null &&
        jq -s '(map(.peak_device_bytes) | max) / (8 * 1024 / 4) - 1024 / 4 | . / 16 - 8 < 20' report-*.json
}
check 0 '^true$' count_extra_panels distributed
check 0 '^false$' count_extra_panels gathered

# By default the ranks use each other's memory within a node, unless a test copy fails.
solve 2 2 200 16
check 0 '^ipc$' transports report-*.json
if has_hosts; then
    launcher=$hosts solve 2 2 200 16
    check 0 '^device ipc$' transports report-*.json
fi
HYLA_PEER_COPY=off solve 2 2 200 16
check 0 '^device$' transports report-*.json
HYLA_EMU_FAIL=peer HYLA_TRANSPORT=ipc warning='ipc falls back to pinned' solve 2 2 200 16
check 0 '^pinned$' transports report-*.json
check 0 $'within a node: ipc\n  between nodes: device\n' "$build/bin/hyla" info
HYLA_TRANSPORT=pinned check 0 $'within a node: pinned\n  between nodes: pinned\n' "$build/bin/hyla" info

# A panel costs no collective of MPI's.
read -ra flags < <(pkg-config --cflags --libs "${MPI:-mpi-c}")
check 0 '^$' cc -shared -fPIC "$checkout/testing/mpi/hpl/collectives.c" "${flags[@]}" -o collectives.so
count_collectives() {
    on 4 env LD_PRELOAD="$PWD/collectives.so" "$hpl" -N "$1" -NB 16 | grep -Eo '[0-9]+ collectives' | sort -u
}
check 0 "^$(count_collectives 32)\$" count_collectives 320
check 0 '^[1-9][0-9] collectives$' count_collectives 320

check_status
