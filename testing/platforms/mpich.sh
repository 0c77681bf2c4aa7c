#!/bin/bash
# MPICH instead of Open MPI.
. testing/platforms/common.sh
reexecute_in_debian13

export MPI=mpich
scripts/install-packages.sh build mpi test >/dev/null
build all mpi-tests
ldd build/bin/hyla-hpl | grep libmpich
cc -D_GNU_SOURCE -shared -fPIC -o yielding.so testing/platforms/yielding_ucx.c
LD_PRELOAD=$PWD/yielding.so TEST_ONLY='^(grid|hyla_hpl|scalapack).sh$' testing/run.sh build
