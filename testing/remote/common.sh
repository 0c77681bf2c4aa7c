# shellcheck shell=bash
# Helpers for the tests of remote devices.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/../suites/common.sh"
build=$(realpath "$build")
export PATH=$build/bin:$PATH XDG_CACHE_HOME=$scratch/cache

# A remote shell that runs the command here.
# shellcheck disable=SC2016,SC2034
here='sh -c '\''shift; exec "$@"'\'' -'

# links CASE...
links() {
    check 0 ', 0 wrong$' "$build/test/remote/links" "$build/test/remote/relay" "$scratch/log" "$@"
}
