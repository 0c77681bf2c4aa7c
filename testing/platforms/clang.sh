#!/bin/bash
# clang instead of gcc.
. testing/platforms/common.sh
reexecute_in_debian13

install_packages clang libomp-dev libclang-rt-dev
export CC=clang CXX=clang++
scripts/install-packages.sh build mpi opencl pocl test python >/dev/null
build programs
testing/run.sh build
