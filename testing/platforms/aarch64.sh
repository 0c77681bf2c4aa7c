#!/bin/bash
# Built for 64-bit Arm, and run under qemu-user.
. testing/platforms/common.sh
reexecute_in_debian13

dpkg --add-architecture arm64
install_packages crossbuild-essential-arm64 qemu-user {pkgconf,libstarpu-dev,libopenblas-dev,liblapacke-dev}:arm64
build CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ AR=aarch64-linux-gnu-ar \
    PKG_CONFIG=aarch64-linux-gnu-pkg-config FC= MPI=no programs

# The vectors of Grace. With qemu's default of 512 bits, OpenBLAS 0.3.29's ssyr2k is wrong.
export QEMU_CPU=neoverse-n2 HYLA_PROFILE=off
qemu-aarch64 build/bin/hyla info
qemu-aarch64 build/bin/hyla-test --quiet --sweep 1500 --devices emu,emu --devices none
HYLA_DEVICES=emu HYLA_OFFLOAD=always qemu-aarch64 build/bin/hyla-hpl -N 500
qemu-aarch64 build/test/stress 300
for test in answers arguments graphs settings; do
    qemu-aarch64 build/test/$test
done
# The standard names take integers of both widths in the same registers.
for case in integer_width cblas_spellings string_lengths xerbla floating_point threads; do
    qemu-aarch64 build/test/dropin-life $case
done
