#!/bin/bash
# The checks that need an NVIDIA GPU, NumPy and PyTorch. `full` takes all of the GPU's memory.
#
#     testing/clients/gpu.sh BUILD [pytorch] [visible] [full]
. testing/dropin/common.sh
shift
programs=(python3 testing/clients/gpu_programs.py)
TEST_DEVICES=cuda:0 TEST_NB=auto

pytorch() {
    for first in pytorch hyla; do
        check 0 'right$' offloading "${programs[@]}" pytorch $first
        check 0 '^$' offloaded dgemm dgesv
    done
}

visible() {
    local uuid
    uuid=$(nvidia-smi --query-gpu=uuid --format=csv,noheader | head -n 1)
    check 0 '^\[0\]$' offloading env -u CUDA_VISIBLE_DEVICES "${programs[@]}" contexts
    check 0 '^$' offloaded dgemm
    for value in 0 "$uuid"; do
        TEST_DEVICES=auto check 0 '^\[0\]$' \
            offloading env CUDA_VISIBLE_DEVICES="$value" "${programs[@]}" contexts
        check 0 '^$' offloaded dgemm
    done
    for value in '' -1; do
        TEST_DEVICES=auto check 0 '^\[\]$' \
            offloading env CUDA_VISIBLE_DEVICES="$value" "${programs[@]}" contexts
        check 0 '"no_device": 1' cat "$report"
    done
}

# run_concurrently COUNT MEBIBYTES: runs COUNT processes on a GPU with MEBIBYTES free. Prints
# the number of correct results, and logs the number of offloaded calls.
run_concurrently() {
    rm -f "$scratch"/*.json
    seq "$1" | OPENBLAS_NUM_THREADS=$(($(nproc) / $1 + 1)) "${programs[@]}" fill "$2" xargs -P "$1" -I {} \
        "$hyla" run --offload always --report="$scratch/{}.json" "$scratch/ones" 4096 |
        grep -c '^right$'
    echo "$(cat "$scratch"/*.json | grep -c '"offloaded": 1') of $1 offloaded with $2 MiB left" \
        >>"$scratch/summary"
}

# A process may warn that it lost the GPU.
full() {
    compile ones -lopenblas
    check 0 '(^|[^0-9])1$' run_concurrently 1 200
    check 0 '(^|[^0-9])12$' run_concurrently 12 6000
    cat "$scratch/summary"
}

(($# > 0)) || set -- pytorch visible full
for name; do
    case $name in
    pytorch | visible | full) "$name" ;;
    *) echo "$0: unknown check '$name'" >&2 && exit 2 ;;
    esac
done
check_status
