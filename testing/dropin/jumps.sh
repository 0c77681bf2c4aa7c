#!/bin/bash
# A thread that leaves a library's call by longjmp, siglongjmp or an exception still offloads.
. testing/dropin/common.sh
cd "$scratch" || exit

c++ -O2 "$source/jumps.cpp" -DLIBRARY -shared -fPIC -o libjumps.so
c++ -O2 "$source/jumps.cpp" -L. -ljumps -Wl,-rpath,"$scratch" -o jumps

for method in longjmp siglongjmp throw; do
    for routine in dgetrf dgehrd; do
        check 0 '^0$' offloading ./jumps $method $routine
        check 0 '^64$' jq .routines.dgetrf.offloaded "$report"
    done
done

# The inner calls of a declined call stay in the library. Those of a routine that Hyla lacks do not.
check 0 '^64$' offloading ./jumps return dgetrf
check 0 '^\[128,64\]$' jq -c '.routines.dgetrf | [.calls, .offloaded]' "$report"
check 0 '^0$' offloading ./jumps return dgehrd
check 0 '^\[128,128\]$' jq -c '.routines.dgetrf | [.calls, .offloaded]' "$report"

check_status
