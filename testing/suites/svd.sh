#!/bin/bash
# The SVD, least squares by it, and LQ: every job, shape and family of matrices.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

types=$(scaled s,d,c,z z)
three=(--devices "emu,emu,emu" --emu-seed 1)

passes gesdd gesvd gelsd gelss gelqf orglq unglq ormlq unmlq --devices none --devices emu \
    --m 0,1,11,30 --n 1,11,30 --k 5 --nb 8 --type "$(scaled d,c z)"
passes gesdd gelsd "${three[@]}" --shape "$(scaled 45x45,70x30,30x70 40x25)" --nb 16 \
    --type "$types" --matrix all --job V --cond 1e14
passes gesvd gelss "${three[@]}" --shape 21x21,13x21 --nb 4 --type c --memory pinned,device \
    --mode blocking,graph --job A,O
passes gesdd gelsd --devices emu --devices emu,emu --type d --shape 96x96,120x50 --nb 16 --job V \
    --device-memory 60K --matrix "$(scaled random,low-rank low-rank)"

# Bands of 64, whole leaves, and the checks that take O(n^2).
passes gesdd --devices emu,emu --n "$(scaled 800 200)" --type d --job V --matrix dependent

check_status
