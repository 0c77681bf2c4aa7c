#!/bin/bash
# The transport for an MPI that only claims to be CUDA-aware, and for copies that hang.
. testing/mpi/common.sh
. testing/mpi/hpl/common.sh

read -ra flags < <(pkg-config --cflags --libs "${MPI:-mpi-c}")
check 0 '^$' cc -shared -fPIC -I"$checkout" -I"$checkout/include" \
    "$checkout/testing/mpi/hpl/mock_cuda_mpi.c" "${flags[@]}" -o mock.so
export MOCK_EMU=$build/lib/hyla/emu.so MOCK_MPI_VERSION='Open MPI v4.1.6' OMPI_MCA_opal_cuda_support=0

# check_transport EXPECTED SETTING...
check_transport() {
    rm -f report-*.json
    check 0 'WRhyla .*PASSED' on 2 env LD_PRELOAD="$PWD/mock.so" HYLA_REPORT=report-%p.json "${@:2}" \
        "$hpl" -N 100 -NB 16
    check 0 "^$1\$" transports report-*.json
}

if readelf --dynamic "$hpl" | grep -q libmpich; then
    check_transport device HYLA_PEER_COPY=off
else
    check_transport pinned HYLA_PEER_COPY=off
    check_transport pinned HYLA_PEER_COPY=off MOCK_MPI_VERSION='Open MPI v5.0.8'
    check_transport pinned HYLA_TRANSPORT=device
    check_transport device HYLA_TRANSPORT=device MOCK_MPI_VERSION='Open MPI v5.0.8'
fi
check_transport pinned HYLA_TRANSPORT=ipc MOCK_STALLED_COPIES=1

check_status
