#!/bin/bash
# Symmetric and Hermitian indefinite systems: both triangles, and blocks across a panel's edge.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

routines=({sy,he}{trf,trs,sv,tri,con})

passes "${routines[@]}" --devices none --devices emu --n 0,1,2,19 --nb 1,8 --type "$(scaled s,d,c,z z)"
passes "${routines[@]}" --devices emu,emu,emu --emu-seed 1 --n 45 --nb 7 --type d,c --matrix all
passes sysv hetri --devices emu,emu --n 21 --nb 4 --type z --memory pinned,device --mode blocking,graph
passes sysv hesv --devices emu --n "$(scaled 700 300)" --type d,c

check_status
