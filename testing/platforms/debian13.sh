#!/bin/bash
# The README's two commands on Debian 13: gcc 14, StarPU 1.4 and Open MPI 5.
. testing/platforms/common.sh
reexecute_in_debian13

make run WERROR=1
test -e build/lib/hyla/opencl.so
make test WERROR=1
build/test/stress 20000
