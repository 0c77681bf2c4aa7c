#!/bin/bash
# The CUDA back end builds with the first toolkit of CUDA 12, and with a late one. With TEST_QUICK,
# only the first one compiles it, unoptimized and for one architecture.
. testing/platforms/common.sh

versions=(12.0 12.9) options=(cuda-tests CUDA_ARCHS="75 90")
if [[ ${TEST_QUICK:-} ]]; then
    versions=(12.0) options=(cuda CUDA_ARCHS=90 NVCCFLAGS="-O0 -Xcicc=-O0 -Xptxas=-O0")
fi

for version in "${versions[@]}"; do
    toolkit=$directory/cuda-$version
    install_from_conda "$toolkit" cuda-version="$version" cuda-nvcc-impl cuda-cudart-{dev,static} libcublas-dev
    build "${options[@]}" BUILD="$toolkit.build" NVCC="$toolkit/bin/nvcc"
    ldd "$toolkit.build/lib/hyla/cuda.so" | grep "libcublas.so.12 => $toolkit/"
    [[ ${TEST_QUICK:-} ]] || testing/unit/cuda_driver.sh "$toolkit.build" | grep ' 0 wrong'
done
