#!/bin/bash
# Which BLAS and LAPACK Hyla opens for itself, and that it opens them only on demand.
. testing/dropin/common.sh
libraries=/usr/lib/$(cc -print-multiarch)
reference=$libraries/blas/libblas.so.3,$libraries/lapack/liblapack.so.3

check 0 'OpenBLAS 0\.[0-9.]+, .* kernel' "$hyla" info
HYLA_HOST_BLAS=$reference check 0 "LAPACK 3\.[0-9.]+, 1 threads, ${reference/,/, }" "$hyla" info
HYLA_HOST_BLAS=$reference check 0 '^[1-9][0-9]* passed, 0 failed$' \
    "$build/bin/hyla-test" --quiet --sweep "$(amount 400 2000)" --devices none --devices emu,emu

HYLA_HOST_BLAS=libnothing.so check 1 'not loaded: libnothing.so: cannot open' "$hyla" info
HYLA_HOST_BLAS=libnothing.so check 1 "BLAS and LAPACK library did not open" "$build/examples/solve"
HYLA_HOST_BLAS=${reference%,*} check 1 'not loaded: .*libblas.so.3 has no sgetrf_' "$hyla" info
HYLA_HOST_BLAS=$libraries/lapack64/liblapack64.so.3 check 1 'not loaded: .*64-bit integers' "$hyla" info

# A blank entry names no library.
describe_host_library() {
    HYLA_HOST_BLAS=$1 "$hyla" info | grep ' threads, '
}
check 0 '^$' diff <(describe_host_library openblas) <(describe_host_library 'openblas, ')
check 0 'libopenblas[^,]*$' describe_host_library 'openblas, '
HYLA_HOST_BLAS=' , ' check 1 'not loaded: HYLA_HOST_BLAS must name' "$hyla" info

# As on Fedora and RHEL, where the threaded build has another name than the serial one.
cc -shared -x c /dev/null -o "$scratch/libopenblasp.so.0" -Wl,--no-as-needed -lopenblas
LD_LIBRARY_PATH=$scratch HYLA_HOST_BLAS=openblas check 0 "threads, $scratch/libopenblasp.so.0" "$hyla" info

# A mock of MKL, which prints the threading layer that it is given.
cc -shared -fPIC -x c - -o "$scratch/libmock_mkl.so" -Wl,--no-as-needed -lopenblas <<'END'
#include <stdio.h>
int MKL_Set_Threading_Layer(int layer) { return printf("layer %d\n", layer); }
END
count_layer_changes() {
    HYLA_HOST_BLAS=$scratch/libmock_mkl.so env "$@" "$hyla" info | grep -c '^layer 3$'
}
check 0 '^1$' count_layer_changes LD_PRELOAD=libgomp.so.1
check 1 '^0$' count_layer_changes LD_PRELOAD=libgomp.so.1 MKL_THREADING_LAYER=SEQUENTIAL
check 1 '^0$' count_layer_changes

compile factor "${reference#*,}" -ldl -Wl,--disable-new-dtags,-rpath,"$libraries/lapack:$libraries/blas"
unset OPENBLAS_NUM_THREADS
run_with_memory_limit() {
    (ulimit -v 150000 && "$@")
}
for policy in auto always; do
    check 0 '^right, without OpenBLAS$' "$hyla" run --offload $policy --devices none "$scratch/factor"
    CUDA_VISIBLE_DEVICES='' check 0 '^right, without OpenBLAS$' \
        run_with_memory_limit timeout 60 "$hyla" run --offload $policy "$scratch/factor"
done
TEST_NB=128 check 0 '^right, with OpenBLAS$' offloading "$scratch/factor"
TEST_NB=128 check 0 '^right, without OpenBLAS$' offloading --host-blas "$reference" "$scratch/factor"
check 0 '^$' offloaded dgetrf

check_status
