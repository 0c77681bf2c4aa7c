#!/bin/bash
# Hyla's initialization of NVIDIA's driver, against forks and changes of CUDA_VISIBLE_DEVICES.
. testing/unit/check.sh

program=$build/test/cuda/initialization
[[ -e $program ]] || skip_suite "this build has no CUDA back end"
remedy=$'[^\n]*--devices=none[^\n]*'
unset CUDA_VISIBLE_DEVICES

# run_preloaded STEP...: as under hyla run. It prints only stderr.
run_preloaded() {
    LD_PRELOAD=$(realpath "$build/lib/libhyla_lapack.so") "$program" "$@" >/dev/null
}

check 0 '^$' run_preloaded call fork CUDA_VISIBLE_DEVICES=1
check 0 "^hyla: forked children$remedy\$" run_preloaded load fork fork
check 0 "^hyla: the change of CUDA_VISIBLE_DEVICES$remedy\$" \
    run_preloaded load CUDA_VISIBLE_DEVICES=1
check 0 '^$' run_preloaded CUDA_VISIBLE_DEVICES=1 load CUDA_VISIBLE_DEVICES=1

# There is no message if the program has initialized the driver, or uses Hyla's own names.
check 0 '^$' run_preloaded cuInit load fork CUDA_VISIBLE_DEVICES=1
check 0 '^[0-9]+ checks, 0 wrong$' "$program" load fork

check_status
