#!/bin/bash
# For a build without MPI, CUDA and OpenCL, their suites count as skipped, and not as passed.
. testing/unit/check.sh
mkdir "$scratch/test" || exit
suites='grid.sh|cuda_driver.sh|opencl'

TEST_ONLY="^($suites)\$" check 77 '0 passed, 0 failed, 3 skipped' testing/run.sh "$scratch"
cp "$(type -P true)" "$scratch/test/succeeding"
TEST_ONLY="^($suites|succeeding)\$" check 0 'no MPI.*1 passed, 0 failed, 3 skipped' \
    testing/run.sh "$scratch"

check_status
