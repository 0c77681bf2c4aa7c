#!/bin/bash
# Every variant of every routine, on the host and on one and three devices.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

types=$(scaled s,d,c,z z)
three=(--devices "emu,emu,emu" --emu-seed 1)
panels=(--panel "cpu,device")

passes all "${one_eigenproblem[@]}" --devices none --n 0,1,37 --type "$types"
passes all "${one_eigenproblem[@]}" --devices emu --n 0,1,37 --nb 16 --type "$types" "${panels[@]}"
passes all "${one_eigenproblem[@]}" "${three[@]}" --shape 45x29x20,20x45x29 --nb 8 --type "$(scaled d,c s)" "${panels[@]}"
passes all "${one_eigenproblem[@]}" "${three[@]}" --n 21 --nb 8 --type "$(scaled d,c d)" --memory pinned,device \
    --mode "$(scaled blocking,graph graph)" --diag N
passes gemm symm herk syr2k trmm trsm --devices emu,emu --shape 20x12x9,20x12x0 --nb 8 \
    --type "$(scaled s,z z)" --alpha 0,1 --beta 0,1 --trans N --transb N --diag N --memory host,device

# Shapes that take their own paths, and sizes that get the O(n^2) checks.
passes geqrf gels getrf "${three[@]}" --shape 3000x20 --nb 8 --type d,c "${panels[@]}"
passes gemm syrk "${three[@]}" --shape 12x10x3000 --nb 128 --type d,c --transb N
passes gesv posv getrs trtrs gels "${three[@]}" --n 20 --nrhs 0,1,600 --nb 32 --type d --diag N
passes geqrt gemqrt "${three[@]}" --shape 30x19x17,19x30x19 --nrhs 1,8,9,17,19 --nb 8 --type d,c
passes gesvx posvx --devices none --devices emu,emu --n 23 --nrhs 0,2 --nb 8 --type "$(scaled s,z z)" \
    --matrix graded,tiny,singular --cond 1e20
passes gecon pocon trcon lange lanhe --devices emu,emu --n 600 --type "$(scaled s,z z)" --diag N \
    --memory host,device
passes lange lansy lanhe "${three[@]}" --shape 45x29,3x700 --nb 8 --type "$types" --memory device \
    --matrix all
passes getrf potrf geqrf gemm --devices emu,emu --n "$(scaled 1100 600)" --type d --trans N \
    --transb N "${panels[@]}"

check_status
