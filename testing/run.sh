#!/bin/bash
# Runs every test, two at a time, and shows the output of those that fail.
#
#     testing/run.sh BUILD [SANITIZED_BUILD]
#
# TEST_LONG=1 runs more cases, the slowest tests too, and all of them in the second build.
# TEST_ONLY=PATTERN keeps the tests whose names match a regular expression. TEST_JOBS and
# TEST_TIMEOUT (seconds for each) change the limits. All output is kept in BUILD/logs.
# A test that exits with status 77 counts as skipped, and its last line gives the reason.
set -u
shopt -s nullglob

if (($# < 1 || $# > 2)); then
    echo "usage: $0 BUILD [SANITIZED_BUILD]" >&2
    exit 2
fi
builds=()
for directory; do
    if [[ ! -d $directory/test ]]; then
        echo "$0: $directory holds no tests: run make test" >&2
        exit 2
    fi
    builds+=("$(realpath "$directory")")
done
cd "$(dirname "$0")/.." || exit 2

logs=${builds[0]}/logs
timeout_seconds=${TEST_TIMEOUT:-600}
rm -rf "$logs" && mkdir "$logs" || exit 2

# The tests choose their own settings.
unset "${!HYLA_@}"
export HYLA_PROFILE=off
# StarPU would load the machine's OpenCL drivers into each.
export OCL_ICD_VENDORS=/dev/null/none
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}

# timeout puts each test in a process group of its own, out of reach of the terminal's interrupt.
stop_tests() {
    local job
    for job in $(jobs -p); do kill "$job" 2>/dev/null; done
    wait
    exit 130
}
trap stop_tests INT TERM

# run NAME COMMAND...: leaves NAME.log, and NAME.passed or NAME.skipped unless the test failed.
run() {
    local name=$1 start_time=$SECONDS result
    shift
    echo "$*" >"$logs/$name.log"
    timeout --kill-after=10 "$timeout_seconds" "$@" >>"$logs/$name.log" 2>&1 </dev/null &
    trap 'kill $!' TERM
    wait $! 2>/dev/null
    case $? in
    0) result=passed && : >"$logs/$name.passed" ;;
    77) result=$(tail -n 1 "$logs/$name.log") && : >"$logs/$name.skipped" ;;
    124) result="FAILED: still running after $timeout_seconds s" ;;
    *) result="FAILED with status $?" ;;
    esac
    printf '%-36s %4d s  %s\n' "$name" $((SECONDS - start_time)) "$result"
}

is_quick() {
    local sanitized='pipe.sh|layouts|sweeps.sh|eigen.sh|svd.sh|indefinite.sh|grid.sh|arguments|eigen|svd|indefinite|graphs|hpl_input|recovery|regions|settings'
    [[ $1 != races.sh && $1 != kernel-test.emu && ($1 != sanitize.* || $1 =~ ^sanitize.($sanitized)$) ]]
}

names=()
start() {
    [[ ${TEST_LONG:-} || ${TEST_ONLY:-} ]] || is_quick "$1" || return 0
    [[ $1 =~ ${TEST_ONLY:-.} ]] || return 0
    while (($(jobs -rp | wc -l) >= ${TEST_JOBS:-2})); do wait -n; done
    names+=("$1")
    run "$@" &
}

# start_all BUILD [sanitize]. The suites take longest, so they go first.
start_all() {
    local build=$1 prefix=${2:+$2.} file
    for file in testing/mpi/*.sh testing/remote/*.sh testing/suites/*.sh testing/unit/*.sh; do
        [[ -x $file ]] && start "$prefix${file##*/}" "$file" "$@"
    done
    for file in "$build"/test/*; do
        if [[ $file == */kernel-test ]]; then
            # emu runs the host's kernels too, which is enough for the sanitizers.
            [[ $prefix ]] || start kernel-test.host "$file" host
            start "${prefix}kernel-test.emu" "$file" emu
        elif [[ -f $file && -x $file ]]; then
            start "$prefix${file##*/}" "$file"
        fi
    done
}

start opencl testing/opencl/quick.sh "${builds[0]}"

# These preload Hyla, which a build with the sanitizers does not allow.
for file in testing/dropin/*.sh; do
    [[ -x $file ]] && start "dropin-${file##*/}" "$file" "${builds[0]}"
done
start_all "${builds[0]}"
((${#builds[@]} < 2)) || start_all "${builds[1]}" sanitize
wait

failed=0 skipped=0
for name in "${names[@]}"; do
    [[ -e $logs/$name.passed ]] && continue
    if [[ -e $logs/$name.skipped ]]; then
        skipped=$((skipped + 1))
        continue
    fi
    failed=$((failed + 1))
    printf '\n--- %s: %s\n' "$name" "$(head -n 1 "$logs/$name.log")"
    tail -n +2 "$logs/$name.log" | tail -n 60
done
echo
passed=$((${#names[@]} - failed - skipped))
echo "$passed passed, $failed failed, $skipped skipped, in $SECONDS s"
((failed == 0)) || exit 1
((passed > 0)) || exit $((skipped > 0 ? 77 : 1))
