#!/bin/bash
# Few precisions, since each is a long compilation.
# shellcheck source=testing/opencl/common.sh
source "$(dirname "$0")/common.sh"

check_process_case signals
LD_PRELOAD=$mock MOCK_CARDS=amd,1002,1,60,gfx90a MOCK_NO_CONTEXT=1 \
    check 0 'opencl:0 cannot be used.* 0 wrong$' "$build/test/opencl/process" refusing-card
passes all "${two[@]}" --type "$(amount s s,z)" --n 37 --nb 16 --diag N --transb N --job V --range I --itype 1
passes --sweep "$(amount 60 150)" --type "$(amount s s,z)" "${two[@]}" --devices opencl:0,emu
LD_PRELOAD=$mock MOCK_LARGEST_BUFFER=1048576 MOCK_STRICT=1 \
    passes getrf potrf "${two[@]}" --type s --n 800 --nb 64
LD_PRELOAD=$mock MOCK_SINGLE_ONLY=1 check_process_case single-only
check_process_case memory
for case in call_at_exit exit_amid_calls main_thread_ends; do
    HYLA_DEVICES=opencl:0 check 0 ' 0 wrong$' "$build/test/process" $case 1
done
LD_PRELOAD=$mock MOCK_OBLONG_TILES=1 passes gemm --devices opencl:0 --type s --shape 70x100x50 --nb 128

# A GPU is polled, and its kernels have larger work-groups.
LD_PRELOAD=$mock MOCK_CARDS=amd,1002,1,60,gfx90a passes getrs trmm --type s --n 200 --nb 256 --devices auto

# That GPU's passed self-test is cached, so a kernel that getrs does not use is not tested again.
LD_PRELOAD=$mock MOCK_CARDS=amd,1002,1,60,gfx90a MOCK_SKIPPED_KERNEL=multiply \
    passes getrs --type s --n 200 --nb 256 --devices auto

# Another GPU fails its self-test: the call is right without it, and later processes reject it. Its
# random PCI bus is in the cache's key, for the sake of TEST_CACHE.
faulty_gpu=amd,1002,$((100 + RANDOM)),60,gfx90a
LD_PRELOAD=$mock MOCK_CARDS=$faulty_gpu MOCK_SKIPPED_KERNEL=solve \
    check 0 '^hyla: lost device opencl:0: it failed the self-test of TRSM.* 0 wrong$' \
    "$build/test/opencl/process" failed-self-test
LD_PRELOAD=$mock MOCK_CARDS=$faulty_gpu \
    check 0 '^hyla: opencl:0 cannot be used: it failed the self-test of TRSM.* 0 wrong$' \
    "$build/test/opencl/process" cached-self-test-failure

# shellcheck source=testing/opencl/choice.sh
source "$(dirname "$0")/choice.sh"

check_status
