#!/bin/bash
# scripts/check-layers.sh detects each kind of violation in a small source tree.
. testing/unit/check.sh

# check_tree_with_line FILE LINE: checks a valid tree after appending LINE to FILE.
check_tree_with_line() (
    tree=$(mktemp -d -p "$scratch")
    mkdir -p "$tree"/{include/hyla,src/call,dag/runtime/memory,kernels,testing}
    touch "$tree"/{include/hyla/graph.h,src/call/call.h,dag/runtime/memory/node.h,testing/check.h}
    echo '#include <stdio.h>' >"$tree/kernels/kernel.h"
    echo '#include "kernels/kernel.h"' >"$tree/dag/runtime.h"
    echo '#include "dag/runtime.h"' | tee "$tree/src/call/call.c" >"$tree/dag/runtime/graph.c"
    echo '#include <hyla/graph.h>' >>"$tree/src/call/call.c"
    echo "$2" >>"$tree/$1"
    scripts/check-layers.sh "$tree"
)

check 0 '^$' check_tree_with_line src/call/call.c '#include "src/call/call.h"'
check 1 $'include one another:(\n +(kernels|dag|src/call)){3}$' check_tree_with_line kernels/kernel.h '#include "src/call/call.h"'
check 1 'include one another' check_tree_with_line kernels/kernel.h '#  include "../dag/runtime.h"'
check 1 'include one another' check_tree_with_line include/hyla/graph.h '#include "src/call/call.h"'
check 1 '^src/call/call.c includes dag/runtime/memory/node.h: src may' \
    check_tree_with_line src/call/call.c '#include "dag/runtime/memory/node.h"'
check 1 'may not use its tests' check_tree_with_line dag/runtime.h '#include "testing/check.h"'

check_status
