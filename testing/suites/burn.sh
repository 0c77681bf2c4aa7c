#!/bin/bash
# hyla burn passes working devices, and names one that computes wrongly or is lost.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=testing/mpi/hpl/common.sh
source testing/mpi/hpl/common.sh

export HYLA_DEVICES=emu,emu HYLA_NB=16
burn=("$build/bin/hyla" burn --seconds 0 --order 64)
sound=$'1 emu +64 +2 +[0-9.]+ +[-0-9.]+ +0 +0  passed'

check 0 "0 emu +64 +2 .* passed.*$sound" "${burn[@]}"
check 0 'emu +128 +[0-9]+ .* passed' \
    env HYLA_DEVICES=emu HYLA_NB=auto HYLA_DEVICE_MEMORY=1M "${burn[@]:0:2}" --seconds 1

# Without merging, a round's first 16 products make C and the next 16 check it. Then comes the solve.
check 1 "0 emu .* 1 +0  FAILED.*device 0, emu, failed: it gave wrong results.*$sound" \
    env HYLA_EMU_FAIL=wrong:3 "${burn[@]}"
check 1 "0 emu .* 0 +1  FAILED.*device 0, emu, failed: it gave wrong results.*$sound" \
    env HYLA_EMU_FAIL=wrong:40 "${burn[@]}"
check 1 "lost device emu.*device 0, emu, failed: .*$sound" env HYLA_EMU_FAIL=30 "${burn[@]}"
check 1 'device 0, emu, failed: .*memory' env HYLA_DEVICE_MEMORY=1K "${burn[@]}"

check 1 'nothing to burn' env HYLA_DEVICES=none "${burn[@]}"
check 2 "--order takes a whole number.*'0'" "${burn[@]}" --order 0
check 2 "--seconds takes a whole number.*'1h'" "${burn[@]}" --seconds 1h
check 2 "a value must follow '--seconds'" "${burn[@]}" --seconds
check 2 "unknown option '--fast'" "${burn[@]}" --fast

mock_nvml
check 0 'emu +64 +2 +[0-9.]+ +[0-9][0-9.]* +0 +0  passed' env LD_LIBRARY_PATH="$scratch/nvml" "${burn[@]}"

check_status
