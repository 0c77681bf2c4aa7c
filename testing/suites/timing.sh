#!/bin/bash
# hyla-time runs, checks its results and reports where it ran. No timing is asserted.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

time=$build/bin/hyla-time
offloaded=(--devices "emu,emu" --offload always --nb 32 --repeats 1)

check 0 'dgemm m=16.*Hyla .* passed; on the host.*OpenBLAS .* passed; version 0\.[0-9]' "$time" gemm --n 16 --devices none
check 0 'zgels.*OpenBLAS' "$time" all --type z --n 40 --devices none --repeats 1
check 0 'memory=pinned.* passed; offloaded.*memory=device.* passed; offloaded' \
    "$time" getrf --shape 150x101 --pad odd --memory pinned,device "${offloaded[@]}"
check 0 'mode=graph.*offloaded.*GB up.*Hyla one by one' "$time" chain --n 100 "${offloaded[@]}"
check 0 'device-memory=40K.*offloaded.*GB held.*Hyla uncapped' \
    "$time" potrf --n 128 --device-memory auto,40K "${offloaded[@]}"
check 0 '1 caller .* passed.*3 callers .* passed; [0-9.]+ times .*; 24 of 24 calls offloaded' \
    "$time" gesv --n 70 --callers 1,3 --peers none "${offloaded[@]}"
check 0 'beside 150 .* passed; worst [0-9.]+ ms of [1-9]' \
    "$time" potrf --n 40 --beside 150 --peers none "${offloaded[@]}"
check 2 'takes whole numbers' "$time" getrf --callers 0
check 2 'cannot be predicted' "$time" getrf --beside 9 --predict
check 0 'zgecon n=90 norm=I.*Hyla .* passed.*OpenBLAS .* passed.*zlanhe .*OpenBLAS .* passed' \
    "$time" gecon lanhe --type z --n 90 --norm I --peers openblas "${offloaded[@]}"
check 1 'no CUDA device is in use' "$time" sustained --devices none
check 2 'takes auto' "$time" getrf --peers magma

predicted=(--predict --profile timing/h200.profile)
check 0 'in simulated time.*1 card .*simulated; offloaded.*4 cards .*simulated; offloaded' \
    "$time" getrf --n 40000 --cards 1,4 --link 25 --peer-link 0 --host-copy 100 "${predicted[@]}"
check 0 '2 cards .*uses 1' "$time" gemm --n 8192 --speeds 1,0.001 "${predicted[@]}"
check 0 'zgels.*simulated.*zgesv_mixed.*not run' "$time" all --type z --n 3000 --memory host,device "${predicted[@]}"
check 0 'Hyla .* passed; offloaded.*Prediction .*simulated' \
    "$time" potrf --n 100 --compare --peers none "${offloaded[@]}"
check 0 'ns +0.00 +simulated' "$time" gemm --n 0 "${predicted[@]}"
# The clock reaches times at which a microsecond is lost in rounding.
sed -E '/^cuda/,$s|^(  d [a-z]+) .*|\1 0 us inf GB/s 1e-6 GFLOP/s|' timing/h200.profile >"$scratch/slow"
check 0 'simulated; offloaded' timeout 60 \
    "$time" gemm --n 40000 --memory pinned --offload always --predict --profile "$scratch/slow"
check 2 'from 1 to 32' "$time" gemm --cards 33 "${predicted[@]}"
check 2 'takes a positive number' "$time" gemm --link fast "${predicted[@]}"
check 2 'no prediction: README.md' "$time" gemm --predict --profile README.md
check 2 'no device to simulate' "$time" gemm --predict --cards 2 --devices none

check 0 'dgecon.*simulated.*dpocon.*simulated.*dtrcon.*simulated.*dlange.*simulated; offloaded' \
    "$time" gecon pocon trcon lange --n 16384 --memory device "${predicted[@]}"

conditioning() {
    HYLA_DEVICES=emu HYLA_OFFLOAD=always "$build/bin/hyla-conditioning" --n 100 "$@"
}
check 0 'random,,mixed,[0-9.]+,0,[0-9].*geometric,1e3,mixed,[0-9.]+,0,[0-9].*1e16,mixed,[0-9.]+,0,-' \
    conditioning --spectrum random,geometric --cond 1e3,1e16
check 0 'posv,100,arithmetic,1e2,mixed,[0-9.]+,0,[0-9]' conditioning --routine posv --cond 1e2
HYLA_NB=x check 2 'not understood' conditioning
check 2 'at least 1' conditioning --cond 0.5

csv=$scratch/rates.csv
check 0 $'^devices,routine,.*\n"emu,emu",start,.*\n"emu,emu",geqrf,d,64,.*,Hyla,.*,passed,yes,32,' \
    "$time" geqrf --n 64 --csv --save "$csv" "${offloaded[@]}"
# shellcheck disable=SC2016 # the dollar is awk's
check 0 '^4 rows of 1 width$' awk '{ gsub(/"[^"]*"/, ""); widths[split($0, fields, ",")] }
    END { for (width in widths) count++; print NR " rows of " count " width" }' "$csv"

check_status
