# shellcheck shell=bash
# Helpers for the tests of libhyla_scalapack.
. testing/mpi/common.sh
# shellcheck disable=SC2034 # for the scripts that include this
library=$build/lib/libhyla_scalapack.so

# reporting COMMAND...: runs it so that each rank leaves a report.
reporting() {
    rm -f "$scratch"/report.*
    HYLA_REPORT=$scratch/report.%p "$@"
}

# reported ROUTINE PATTERN: some rank's line for the routine matches.
reported() {
    grep -Eq "\"$1\": .*$2" "$scratch"/report.* || { grep -h "\"$1\"" "$scratch"/report.* && false; }
}

# offloaded ROUTINE...: each has offloaded calls, and no call lacked a device or memory.
offloaded() {
    local routine
    for routine; do
        reported "$routine" '"offloaded": [1-9]' || echo "$routine: not offloaded"
    done
    ! grep -Eh '"host": .*"(no_[a-z]+|start_cost|nested|too_large)"' "$scratch"/report.*
}
