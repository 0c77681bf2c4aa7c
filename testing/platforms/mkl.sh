#!/bin/bash
# MKL as the host's BLAS and LAPACK, chosen when Hyla is built.
. testing/platforms/common.sh

install_from_conda "$directory/mkl" mkl
out=$directory/mkl.build
build BUILD="$out" CUDA=no HOST_BLAS="$directory/mkl/lib/libmkl_rt.so" all units
"$out/bin/hyla" info | grep ' MKL 20'
LD_LIBRARY_PATH=$directory/mkl/lib HYLA_HOST_BLAS=mkl "$out/bin/hyla" info | grep ' MKL 20'
HYLA_HOST_BLAS=openblas "$out/bin/hyla" info | grep ' OpenBLAS '
{ MKL_INTERFACE_LAYER=ILP64 "$out/bin/hyla" info || (($? == 1)); } | grep '64-bit integers'
"$out/bin/hyla-test" --quiet --devices none --devices emu,emu
"$out/bin/hyla-hpl" -N 2000
TEST_ONLY='^(answers|graphs|mixed|stress)$' testing/run.sh "$out"
