#!/bin/bash
# A StarPU that has been built with CUDA does not access the GPUs.
. testing/platforms/common.sh
reexecute_in_debian13

sed -i 's/ main$/ main contrib non-free/' /etc/apt/sources.list
install_packages build-essential pkg-config libopenblas-dev liblapacke-dev libstarpu-contrib-dev nvidia-cuda-dev
build emu hyla build/test/{stress,process}
ldd build/lib/libhyla.so | grep libcudart

# A CUDA runtime with one GPU, which nothing may touch.
cc -shared -fPIC -o card.so testing/platforms/untouchable_card.c
LD_PRELOAD=$PWD/card.so build/test/stress 500
LD_PRELOAD=$PWD/card.so build/test/process no_files
