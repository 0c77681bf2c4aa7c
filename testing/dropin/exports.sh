#!/bin/bash
# libhyla_lapack.so exports the standard names and no others, and costs nothing until one is called.
. testing/dropin/common.sh
library=$build/lib/libhyla_lapack.so

mapfile -t blas < <(standard_names blas)
mapfile -t lapack < <(standard_names 'lapack|mixed')

list_symbol_names() {
    local name
    for name in "${blas[@]}" "${lapack[@]}" {s,d,c,z}{copy,gemv} $(passed_on | cut -d ' ' -f 1); do printf '%s\n' {,scipy_}"$name"{_,_64_}; done
    for name in "${blas[@]/#/cblas_}" cblas_{s,d,c,z}gemv "${lapack[@]/#/LAPACKE_}" \
        $(printf 'LAPACKE_%s_work ' "${lapack[@]}"); do
        printf '%s\n' {,scipy_}"$name"{,64_} "$name"_64
    done
}

list_exported_names() {
    nm --dynamic --defined-only --just-symbols "$library" | sort
}

check 0 '^$' diff <(list_symbol_names | sort) <(list_exported_names)
check 0 'Library soname: \[libhyla_lapack\.so\.0\]' readelf --dynamic "$library"
check 0 '^$' env LD_PRELOAD="$library" HYLA_REPORT=1 HYLA_OFFLOAD=always true
check 0 $'^Threads:\t1$' env LD_PRELOAD="$library" grep Threads /proc/self/status
check 1 '^$' env LD_PRELOAD="$library" grep -E '/lib(hyla\.|starpu|openblas)' /proc/self/maps

check_status
