#!/bin/bash
# The tests that need an NVIDIA GPU. They take about three minutes.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/../suites/common.sh"
unset OPENBLAS_NUM_THREADS HYLA_NUM_THREADS
right='[0-9]+ checks, 0 wrong$'

check 0 "^$right" "$build/test/cuda/program"
check 0 "^$right" "$build/test/cuda/streams"
for case in capture-{pageable,pinned,device,blocking-stream,idle} {context,green}-{blocking,recorded} reset; do
    check 0 "^Skipped: green|^$right" "$build/test/cuda/coexistence" "$case"
done
check 0 ' 0 wrong' "$build/test/kernel-test" cuda
passes --devices cuda:0 --devices cuda:0,cuda:0
# The orthogonality of a low-rank matrix's eigenvectors shows how the GPU sums V^H V.
check 0 ' [0-3]\.[0-9]+e\+00 +passed|e-0[0-9] +passed' "$build/bin/hyla-test" syevd --devices cuda:0 --type d \
    --n 8192 --job V --uplo L --matrix low-rank
for test in answers callers stress process; do
    check 0 "^$right" env HYLA_DEVICES=cuda:0 "$build/test/$test"
done
check 0 PASSED "$build/bin/hyla-hpl" -N 8192
if [[ -d $build/test/mpi ]]; then
    check 0 ', 0 wrong$' testing/cuda/ranks.sh "$build"
    check 0 ', 0 wrong$' env TEST_DEVICES=cuda:0 TEST_NB=16 TEST_TYPES=d TEST_ONE_HOST=1 \
        TEST_TRANSPORTS="${TEST_TRANSPORTS:-ipc pinned}" testing/mpi/scalapack_testers.sh "$build"
else
    echo "Skipped: the tests on several ranks need MPI."
fi

check_status
