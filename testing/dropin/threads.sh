#!/bin/bash
# Hyla's host kernels obey the program's thread limits, and give the same bits under any limit.
. testing/dropin/common.sh
cd "$scratch" || exit
unset OPENBLAS_NUM_THREADS OMP_NUM_THREADS MKL_NUM_THREADS
export HYLA_DEVICES=none
parallel=parallel two=2
[[ $("$hyla" info) != *$'\n  1 cores'* ]] || parallel=serial two=1

# link_with FLAG...: the program, with that BLAS of its own.
link_with() {
    compile threads -I"$checkout/include" -L"$build/lib" -Wl,-rpath,"$build/lib:$scratch",--no-as-needed \
        -lhyla_lapack -lhyla "$@" -ldl
}

test_variables() {
    check 0 "^$parallel \$" ./threads norm
    for variable in {OMP,OPENBLAS,HYLA}_NUM_THREADS; do
        check 0 '^serial $' env "$variable=1" ./threads norm
    done
    check 0 "^$parallel \$" env OMP_NUM_THREADS=1 HYLA_NUM_THREADS=2 ./threads norm
    check 0 "^serial $parallel \$" ./threads hyla=1 norm hyla=auto norm
}

# The program's own OpenBLAS keeps its count.
link_with -lopenblas
test_variables
check 0 "^serial $two \$" env OPENBLAS_NUM_THREADS=2 ./threads hyla=1 norm host

# Transfers obey HYLA_NUM_THREADS only.
offloaded=(env HYLA_DEVICES=emu HYLA_OFFLOAD=always HYLA_PANEL=cpu HYLA_NB=512 OMP_NUM_THREADS=1)
check 0 "^$parallel \$" "${offloaded[@]}" ./threads product
check 0 '^serial $' "${offloaded[@]}" ./threads hyla=1 product
read -r hash _ < <("${offloaded[@]}" ./threads hyla=2 qr)
check 0 "^$hash serial \$" "${offloaded[@]}" ./threads hyla=1 qr

# With no BLAS of the program's, HYLA_NUM_THREADS also sets the library that Hyla opens.
link_with
test_variables
check 0 "^serial 1 $parallel $two \$" env OPENBLAS_NUM_THREADS=2 ./threads hyla=1 norm host hyla=auto norm host

# As under threadpoolctl, the program's BLAS is limited before Hyla opens its own.
compile threads -DLIBRARY -shared -fPIC && mv threads libscipy_openblas64_.so
link_with -L. -lscipy_openblas64_
check 0 "^serial 1 $parallel $two \$" ./threads blas=1 norm host blas=2 norm host

check_status
