# shellcheck shell=bash
# The assertions of the unit scripts, which get the build directory and end with check_status.

build=${1:?usage: $0 BUILD}
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
check_count=0 failure_count=0

# check STATUS PATTERN COMMAND...: the command exits with STATUS, and its output, stderr included,
# matches the regular expression.
check() {
    local status=$1 pattern=$2 output
    shift 2
    output=$("$@" 2>&1)
    local actual=$?
    check_count=$((check_count + 1))
    [[ $actual == "$status" && $output =~ $pattern ]] && return
    failure_count=$((failure_count + 1))
    printf '%s\n  should exit with %s and print /%s/, but exited with %s and printed\n%s\n' \
        "$*" "$status" "$pattern" "$actual" "$output" >&2
}

# amount QUICK LONG: the first under make test, and the second under make test-long.
amount() {
    if [[ ${TEST_LONG:-} ]]; then echo "$2"; else echo "$1"; fi
}

# routine_names KIND: the routines in hyla-test's table whose kind, which is blas, lapack or mixed,
# matches a regular expression.
routine_names() {
    "$build/bin/hyla-test" --list | awk -v kind="$1" '$2 ~ kind { print $1 }'
}

# standard_names KIND [TYPE]: their names in BLAS and LAPACK, in one type or in all.
standard_names() {
    "$build/bin/hyla-test" --list |
        awk -v kind="$1" -v type="^${2:-}" '$2 ~ kind { for (i = 3; i <= NF; i++) if ($i ~ type) print $i }'
}

# skip_suite REASON: ends a suite that cannot run here, with the status that testing/run.sh counts
# as skipped.
skip_suite() {
    echo "Skipped: $1"
    exit 77
}

check_status() {
    echo "$check_count checks of $build, $failure_count wrong"
    ((check_count > 0 && failure_count == 0))
}
