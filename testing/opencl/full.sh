#!/bin/bash
# Every kernel and routine in four precisions, and the drivers' limits and failures.
# shellcheck source=testing/opencl/common.sh
source "$(dirname "$0")/common.sh"

# step TEXT: says what comes next.
step() {
    printf '%4d s  %s\n' $SECONDS "$1"
}

step kernels
check 0 '[1-9][0-9]* passed, 0 failed$' "$build/test/kernel-test" opencl
for devices in opencl:0 opencl:0,opencl:1 opencl:0,emu; do
    step "the standard suite and a sweep on $devices"
    passes --devices $devices
    passes --sweep 500 --devices $devices
done

step "one device named twice, and blocks larger than the leaves"
passes --sweep 200 --seed 2 --devices opencl:0,opencl:0 --devices emu,opencl:1
passes symm hemm syr2k her2k potri geqrf --devices opencl:0 --type s,z --shape 300x290x20 --nb 512

step "launches that grow wider on two devices, which abort PoCL if they overlap"
for _ in {1..10}; do passes getrf "${two[@]}" --type d --n 2000 --pad 3; done

step "a GPU's larger work groups, polled events and refused rectangles"
card=(env "LD_PRELOAD=$mock" "MOCK_CARDS=amd,1002,1,60,gfx90a" MOCK_STRICT=1)
check 0 '[1-9][0-9]* passed, 0 failed$' "${card[@]}" "$build/test/kernel-test" opencl swap trsm trmm
check 0 '[1-9][0-9]* passed, 0 failed$' "${card[@]}" "$build/bin/hyla-test" --sweep 200 --devices auto
check 0 'n=70: .*, right$' "$build/test/opencl/clblast-gemm" 0 70
check 2 '^usage' "$build/test/opencl/clblast-gemm" 0 70x

step "small buffers"
small=(--devices opencl:0 "${two[@]}" --type s --n 1000 --nb 128 --trans N --transb N --diag N)
LD_PRELOAD=$mock MOCK_LARGEST_BUFFER=1048576 \
    passes getrf potrf geqrf gemm trsm "${small[@]}" --device-memory auto,3M

step "products that need CLBlast's workspace, and more than it"
wide=(gemm --devices opencl:0 --nb 2048 --beta "0,-1.3")
passes "${wide[@]}" --type d,c,z --n 950 --trans C --transb N
LD_PRELOAD=$mock MOCK_LARGEST_BUFFER=33554432 passes "${wide[@]}" --type s --trans N --transb N,T \
    --shape 2000x1000x1000,1000x2000x1000,1000x1000x2000

step "no double precision"
LD_PRELOAD=$mock MOCK_SINGLE_ONLY=1 passes --sweep 400 --devices opencl:0,emu --devices emu,opencl:0

step "failures"
lost='^(CLBlast: [^h]*)?hyla: lost device opencl:[01]: .*out of resources.*, 0 wrong$'
for launch in 1 2 7; do
    LD_PRELOAD=$mock MOCK_FAILING_LAUNCH=$launch \
        check 0 "$lost" "$build/test/opencl/process" recovery
done
check 1 'opencl:2 cannot be used: the highest GPU index is 1' \
    env HYLA_DEVICES=opencl:2 "$build/bin/hyla" info
check 1 'no OpenCL driver offers a device' \
    env HYLA_DEVICES=opencl:0 OCL_ICD_VENDORS="$scratch/none" "$build/bin/hyla" info

step "the self-test"
LD_PRELOAD=$mock MOCK_CARDS=amd,1002,1,60,gfx90a passes gemm --devices auto --type s,d,c,z --n 20 --nb 16

step "the cache"
solve=(trsm --devices opencl:0 --type s --n 5 --diag N)
for file in "$XDG_CACHE_HOME"/hyla/opencl/*; do truncate --size=-100 "$file"; done
LD_PRELOAD=$mock MOCK_NO_SOURCE=1 check 1 'lost device' "$build/bin/hyla-test" "${solve[@]}"
passes "${solve[@]}"
LD_PRELOAD=$mock MOCK_NO_SOURCE=1 passes "${solve[@]}"
export POCL_CACHE_DIR=$XDG_CACHE_HOME/pocl/kcache
XDG_CACHE_HOME=/dev/null HOME=/dev/null/none passes "${solve[@]}"
LD_PRELOAD=$mock MOCK_FAST=1 check_process_case patience

check_status
