#!/bin/sh
# Prints the architectures to compile for, in rising order: for each of this machine's NVIDIA GPUs
# from Turing on, the newest known one that is not newer than the GPU.
#
#     scripts/list-gpu-archs.sh KNOWN...
nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -E '^[0-9]+\.[0-9]$' | tr -d . |
    while read -r capability; do
        printf '%s\n' "$@" | sort -n | awk -v capability="$capability" '$1 >= 75 && $1 <= capability + 0' | tail -n 1
    done | sort -nu
