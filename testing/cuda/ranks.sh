#!/bin/bash
# Four ranks share the GPU, by each transport and with both panels. With a CUDA-aware MPI, set
# TEST_TRANSPORTS="ipc device pinned".
. testing/mpi/common.sh
. testing/mpi/hpl/common.sh
export HYLA_DEVICES=${TEST_DEVICES:-cuda:0} OMPI_MCA_btl=^tcp,openib,ofi,uct,usnic
export TEST_DEVICES=$HYLA_DEVICES

for transport in ${TEST_TRANSPORTS:-ipc pinned}; do
    for panel in gathered distributed; do
        rm -f report-*.json
        HYLA_TRANSPORT=$transport HYLA_GRID_PANEL=$panel HYLA_REPORT=report-%p.json \
            check 0 'WRhyla .*PASSED' on 4 "$hpl" -N 4000
        check 0 "^$transport\$" transports report-*.json
    done
    TEST_TRANSPORT=$transport check 0 ' 0 wrong' on 4 "$build/test/mpi/grid" 24
done

check_status
