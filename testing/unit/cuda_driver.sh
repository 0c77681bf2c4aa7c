#!/bin/bash
# The CUDA back end's driver API calls, against a mock driver.
. testing/unit/check.sh

if [[ ! -e $build/test/cuda/shared_memory ]]; then
    skip_suite "this build has no CUDA back end"
fi
check 0 '^[0-9]+ checks, 0 wrong$' "$build/test/cuda/shared_memory"
check 0 '^[0-9]+ checks, 0 wrong$' "$build/test/cuda/exclusive_memory"

check_status
