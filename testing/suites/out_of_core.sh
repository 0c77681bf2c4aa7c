#!/bin/bash
# Matrices larger than the devices' memory. hyla-test checks the peak against the cap.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

on=(--devices emu --devices "emu,emu,emu" --emu-seed 2 --panel "cpu,device")

# A matrix is 72K here, and 22K is the least cap under which a call must be offloaded.
mapfile -t others < <(routine_names . | grep -Ev '^(sy|he)(ev|gv)|^ge(s[dv]d|ls[ds])')
every=("${others[@]}" chain --itype 1 --type d --n 96 --nb 16 --diag N --transb N --panel "cpu,device" --side "$(scaled L,R L)")
passes "${every[@]}" --devices emu --device-memory 22K --trans N
passes "${every[@]}" --devices emu,emu,emu --emu-seed 2 --device-memory 40K --trans "$(scaled N,T T)"
passes syevd sygvx --devices emu --devices emu,emu,emu --type d --n 96 --k 40 --nb 16 --uplo L \
    --device-memory 40K --job V --range I --itype 1
passes getrf potrf geqrf gemm gesv gels "${on[@]}" --type z --shape 80x80,80x50x30,50x80x70 \
    --device-memory 34K --trans N --transb C --uplo "$(scaled L,U U)" --graph
passes getrf potrf gesv "${on[@]}" --type s --n 120 --nb 8 --device-memory 16K --matrix singular

# A matrix that barely fits leaves enough memory for its panels' workspace.
passes geqrf --devices emu --type d --shape 27x60 --pad 0 --nb 8 --panel device --seed 332111 \
    --memory host,mixed --graph --device-memory 20000:26000:250

# So does a factorization that finds the buffers of the scaling before it.
passes gels --sweep "$(scaled "$(amount 100 300)" 40)" --seed 2 --devices emu --devices emu,emu --emu-seed 0 \
    --panel device --memory host,mixed --matrix huge,tiny

# No useful block fits, so the host does the work.
passes getrf potrf geqrf gemm --devices emu --type d --n 96 --device-memory 1K

check_status
