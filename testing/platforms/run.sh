#!/bin/bash
# Builds and tests Hyla on other platforms, and shows the output of those that fail.
#
#     testing/platforms/run.sh DIRECTORY [PLATFORM...]
#
# Each platform is an executable script here. Most run in a fresh Debian 13 below DIRECTORY, which needs
# root. CUDA's toolkits and MKL come from conda-forge, through micromamba.
set -u
mkdir -p "${1:?usage: $0 DIRECTORY [PLATFORM...]}/logs" || exit 2
directory=$(realpath "$1")
cd "$(dirname "$0")/../.." || exit 2
unset MAKEFLAGS MAKELEVEL "${!HYLA_@}"

platforms=("${@:2}")
if ((${#platforms[@]} == 0)); then
    for script in testing/platforms/*.sh; do
        [[ -x $script && $script != */run.sh ]] && platforms+=("$(basename "$script" .sh)")
    done
fi

failed=0
for platform in "${platforms[@]}"; do
    began=$SECONDS verdict=passed
    "testing/platforms/$platform.sh" "$directory" >"$directory/logs/$platform.log" 2>&1 </dev/null || verdict=FAILED
    printf '%-36s %4d s  %s\n' "$platform" $((SECONDS - began)) $verdict
    [[ $verdict == passed ]] && continue
    failed=$((failed + 1))
    tail -n 60 "$directory/logs/$platform.log"
done
echo "$((${#platforms[@]} - failed)) passed, $failed failed"
((failed == 0))
