#!/bin/bash
# The eigensolvers: every variant, every family of matrices, and the paths that large orders take.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

types=$(scaled s,d,c,z z)
three=(--devices "emu,emu,emu" --emu-seed 1)
drivers=({sy,he}{ev,evd,evr,evx,gv,gvd,gvx,gst})

passes "${drivers[@]}" --devices none --devices emu --n 0,1,2,19 --k 5 --nb 8 --type "$types"
passes sygvx hegvx "${three[@]}" --n 21 --k 8 --nb 4 --type "$(scaled d,c c)" --itype 1,3 \
    --memory pinned,device --mode blocking,graph --job V
passes syevd heevd "${three[@]}" --n "$(scaled 3,70 70)" --nb 16 --type "$types" --matrix all \
    --job V --uplo L --cond 1e4,1e14
passes syevr hegvd --devices none --n 45 --k 20 --type d,c --matrix all --itype 1 --uplo U

# Bands of 32, whole leaves, a chase on several threads, and the checks that take O(n^2).
passes syevd heevx --devices emu,emu --n "$(scaled 1100 300)" --k 90 --type d,c --job V --uplo U \
    --range I --matrix "$(scaled random,glued,low-rank random)"
passes syevr sygv --devices emu --n 1030 --k 90 --type d --job N --uplo L --range I --itype 1

check_status
