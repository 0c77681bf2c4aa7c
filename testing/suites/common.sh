# shellcheck shell=bash
# Helpers for the suites. Each gets the build directory, then `sanitize` if that build is the slow one.

# shellcheck source=testing/unit/check.sh
source "$(dirname "$0")/../unit/check.sh"
sanitized=${2:-}

# The matrices are small, and the devices' threads need the cores more than OpenBLAS's do.
export OPENBLAS_NUM_THREADS=1

# scaled FULL REDUCED: the second under the sanitizers.
scaled() {
    if [[ $sanitized ]]; then echo "$2"; else echo "$1"; fi
}

# For runs of all the routines: eigen.sh has the eigensolvers' other variants.
# shellcheck disable=SC2034
one_eigenproblem=(--job V --range I --itype 1)

# passes ARGUMENT...: hyla-test runs some cases, and all pass.
passes() {
    check 0 '^[1-9][0-9]* passed, 0 failed$' "$build/bin/hyla-test" --quiet "$@"
}
