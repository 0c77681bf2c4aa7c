#!/bin/bash
# The report attributes each call's time to the routine that the program called.
. testing/dropin/common.sh
cd "$scratch" || exit
read -ra openblas < <(pkg-config --cflags --libs openblas)

# A program that calls only gemv gets a report, and no warning that nothing was intercepted.
compile gemv "${openblas[@]}"
check 0 '^right$' "$hyla" run ./gemv
check 0 '^right$' "$hyla" run --report="$report" ./gemv
check 0 '^\[\["cgemv","dgemv","sgemv","zgemv"\],true,true,\{\}\]$' jq -c '[(.passed_on | keys),
    all(.passed_on[]; . > 0), (.passed_on_seconds - (.passed_on | add) | fabs) < 1e-8, .routines]' "$report"
check 0 'hyla: not in Hyla: dgemv, [0-9.]+ seconds.*% in routines that Hyla lacks' "$hyla" run --report ./gemv

# Hyla's own library runs gemv if the linker has dropped the program's.
compile gemv -Wl,--as-needed -L"$build/lib" -Wl,-rpath,"$build/lib" -lhyla_lapack "${openblas[@]}"
check 1 '^$' grep libopenblas <(readelf --dynamic gemv)
check 0 '^right$' ./gemv

# Reference LAPACK's dgeev calls dgehrd, dhseqr, dgemm and dgemv by name. All of that is dgeev's time.
reference=/usr/lib/$(cc -print-multiarch)/lapack
compile eigenvectors "$reference/liblapack.so.3" -Wl,-rpath,"$reference"
for flag in --reproducible=0 --offload=never; do
    check 0 '^$' "$hyla" run --devices none $flag --report="$report" ./eigenvectors
    check 0 '^\[\["dgeev"\],true,true,true\]$' jq -c '[(.passed_on | keys), .routines.dgemm.calls > 0,
        .host_seconds < 1e-8, (.passed_on_seconds - .passed_on.dgeev | fabs) < 1e-8]' "$report"
done

# By default, no inner call of a routine that returns vectors is even considered for offloading.
check 0 '^$' "$hyla" run --devices emu --report="$report" ./eigenvectors
check 0 '^\[\["dgeev"\],\[\]\]$' jq -c '[(.passed_on, .routines) | keys]' "$report"
compile eigenvectors -DSYMMETRIC "$reference/liblapack.so.3" -Wl,-rpath,"$reference"
check 0 '^$' "$hyla" run --devices emu --report="$report" ./eigenvectors
check 0 '^\[\[\],\["dsyev"\]\]$' jq -c '[(.passed_on, .routines) | keys]' "$report"
check 0 '^$' "$hyla" run --devices none --reproducible=0 --report="$report" ./eigenvectors
check 0 '^true$' jq '.routines.dsyr2k.calls > 0' "$report"

# Calls that are too small to gain are a part of host_seconds, and have their own line.
compile ones "${openblas[@]}"
check 0 '^right$' "$hyla" run --report="$report" ./ones
check 0 '^true$' jq '.too_small_seconds > 0 and .too_small_seconds == .host_seconds' "$report"
check 0 '% in calls too small to gain' "$hyla" run --report ./ones
check 0 '^right$' "$hyla" run --offload always --devices none --report="$report" ./ones
check 0 '^true$' jq '.too_small_seconds == 0 and .host_seconds > 0' "$report"

check_status
