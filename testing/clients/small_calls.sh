#!/bin/bash
# Prints what Hyla adds to a 4 x 4 dgemm and dgemv: the best of 100 batches, interleaved with OpenBLAS's.
. testing/dropin/common.sh
source=$PWD/testing/clients
read -ra openblas < <(pkg-config --cflags --libs openblas)
compile small_calls -Wl,--no-as-needed "${openblas[@]}" -ldl -lm && "$hyla" run "$scratch/small_calls"
