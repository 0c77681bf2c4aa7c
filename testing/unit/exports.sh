#!/bin/bash
# libhyla.so exports its public names and no others, and needs no vendor's library to load.
. testing/unit/check.sh
library=$build/lib/libhyla.so

public_names() {
    for routine in $(routine_names 'blas|lapack'); do
        printf '%s\n' h{,s,d,c,z}"$routine"{,_} hyla_{fortran_,python_h}{s,d,c,z}"$routine"
    done
    for routine in $(routine_names mixed); do
        printf '%s\n' h{,d,z}"$routine"{,_} hyla_fortran_{d,z}"$routine"
    done
    printf '%s\n' hyla_{strerror,version,set,get,accepts,blas_info}_ \
        hyla_fortran_{{s,d,c,z,i}matrix,graph_info} hyla_interposer \
        hyla_python_{open_graph,discard_matrices,close_graph}
    sed -nE '/^typedef/d; s/^[a-z].*[ *](hyla_[a-z_]+)\(.*/\1/p' include/hyla/{control,graph,tuning}.h
}

exported_names() {
    nm --dynamic --defined-only --format=posix "$1" | cut -d ' ' -f 1 | sort
}

needed_by() {
    readelf --dynamic "$1" | grep NEEDED
}

check 0 '^$' diff <(public_names | sort) <(exported_names "$library")
check 0 '^hyla_backend$' exported_names "$build/lib/hyla/emu.so"
check 0 'libstarpu' needed_by "$library"
check 1 '^$' grep -Ei 'cuda|blas|lapack|opencl|mpi|fortran|stdc' <(needed_by "$library")

check_status
