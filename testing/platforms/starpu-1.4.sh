#!/bin/bash
# The tests of the schedule on StarPU 1.4.
. testing/platforms/common.sh
reexecute_in_debian13

scripts/install-packages.sh build >/dev/null
build CFLAGS=-O1 emu hyla units dropin-tests
build/bin/hyla info | grep 'StarPU 1\.4'
TEST_ONLY=$schedule testing/run.sh build
