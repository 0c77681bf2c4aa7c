# shellcheck shell=bash
# Helpers for the tests of HPL. They work in the scratch directory.
checkout=$PWD sample=$PWD/testing/mpi/hpl/HPL.dat
build=$(realpath "$build")
# shellcheck disable=SC2034 # for the scripts
hpl=$build/bin/hyla-hpl
export HYLA_DEVICES=emu
# shellcheck disable=SC2154 # from check.sh
cd "$scratch" || exit

# edit_sample LINE=TEXT...: prints the sample with those lines replaced.
edit_sample() {
    local change script=
    for change; do script+="${change%%=*}c\\"$'\n'"${change#*=}"$'\n'; done
    sed "$script" "$sample"
}

# list_runs FILE: each result as its mapping, N, NB, P x Q and verdict, all on one line.
list_runs() {
    awk '/^W[RC]/ { printf "%s %s/%s %sx%s ", substr($1, 2, 1), $2, $3, $4, $5 }
        /\.\.\. (PASSED|FAILED)$/ { printf "%s; ", $NF }' "$1"
}

# offloads: for each rank's report, from the busiest down, the calls of the solver and those offloaded.
offloads() {
    jq -r '.routines.HPL_pdgesv | "\(.calls):\(.offloaded)"' report-*.json | sort -rn | xargs
    rm report-*.json
}

mock_nvml() {
    mkdir nvml && cc -shared -fPIC "$checkout/testing/mpi/hpl/nvml.c" -o nvml/libnvidia-ml.so.1
}
