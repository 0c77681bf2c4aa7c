# shellcheck shell=bash
# Helpers for the tests of the standard names.
. testing/unit/check.sh
build=$(realpath "$build")
hyla=$build/bin/hyla

# The matrices are small, and the devices' threads need the cores more than OpenBLAS's do.
export OPENBLAS_NUM_THREADS=1
report=$scratch/report.json

# offloading COMMAND...: runs it with every call offloaded, and leaves the report in $report.
offloading() {
    rm -f "$report"
    "$hyla" run --offload always --devices "${TEST_DEVICES:-emu,emu}" --nb "${TEST_NB:-3}" \
        --report="$report" "$@"
}

# offloaded ROUTINE...: the report has offloaded calls of each, and no call was left on the host
# unless it was empty. Prints the lines that show otherwise.
offloaded() {
    local routine
    for routine; do
        grep -Eq "\"$routine\": .*\"offloaded\": [1-9]" "$report" || echo "$routine: not offloaded"
    done
    ! grep -E '"host": .*"(no_[a-z]+|start_cost|disabled|nested|too_large)"' "$report"
}

# A line for each routine that the manual says is timed and passed on, in each type that LAPACK's
# header has: its name and its number of arguments.
passed_on() {
    local routines
    routines=$(sed -n '/^## Where the time goes/,/^## Names/p' "$checkout/docs/drop-in.md" |
        grep '^|' | grep -oP '\x60\K\w+(?=\x60)' | paste -sd '|')
    cc -E -P -x c - <<<'#include <lapack.h>' | tr '\n;' ' \n' |
        sed -E 's/, *size_t//g; s/.*void +(\w+)_ *\(/\1,/' |
        awk -F, -v names="^[sdcz]($routines)\$" '$1 ~ names { print $1, NF - 1 }' | sort -u
}

# compile NAME FLAG...: builds one of the small programs in the scratch directory.
checkout=$PWD source=$PWD/testing/dropin/programs
compile() {
    cc -std=c11 -D_GNU_SOURCE -O2 -I"$checkout" "$source/$1.c" -o "$scratch/$1" "${@:2}"
}

# create_python_environment FOLDER PACKAGE...: prints the interpreter of an environment there with those wheels.
create_python_environment() {
    local python=$1/bin/python
    [[ -x $python ]] || python3 -m venv "$1" >&2
    "$python" -m pip install --quiet --disable-pip-version-check --only-binary :all: "${@:2}" >&2
    echo "$python"
}
