#!/bin/bash
# The routines that Hyla lacks reach the program's library as they were called, and the report times them.
. testing/dropin/common.sh
cd "$scratch" || exit

# A line for each symbol name, with its number of arguments.
passed_on | while read -r name count; do printf "%s $count\n" {,scipy_}"$name"{_,_64_}; done | sort >declared
mapfile -t spellings < <(cut -d ' ' -f 1 declared)

check_forwarded_calls() {
    "$hyla" run --report="$report" ./words "${spellings[@]}" | sort
}

printf -- '--defsym=%s=keep\n' "${spellings[@]}" >aliases
compile words -DLIBRARY -shared -fPIC -Wl,@aliases && mv words libwords.so
compile words -L. -lwords -Wl,-rpath,"$scratch"
check 0 '' grep -x 'dgeev_ 14' declared
check 0 '^$' diff declared <(check_forwarded_calls)
check 0 "^\\[$((${#spellings[@]} / 4)),\\{\\}\\]\$" jq -c '[(.passed_on | length), .routines]' "$report"

# The products inside Reference LAPACK's dgesvdx are offloaded, and their time counts once.
reference=/usr/lib/$(cc -print-multiarch)/lapack
compile singular "$reference/liblapack.so.3" -Wl,-rpath,"$reference"
TEST_NB=32 check 0 '^100.000000$' offloading ./singular
check 0 '^$' offloaded dgemm
check 0 '^true$' jq '.offloaded_seconds > 0 and .passed_on_seconds > 0 and
    (.offloaded_seconds + .host_seconds + .passed_on_seconds - .passed_on.dgesvdx | fabs) < 1e-8' "$report"
check 0 'hyla: not in Hyla: dgesvdx, [0-9.]+ seconds.hyla: wall time' "$hyla" run --report ./singular

# The linker drops the library, since Hyla has the program's one name. Hyla's host library then runs the call.
compile singular -Wl,--as-needed -L"$build/lib" -Wl,-rpath,"$build/lib" -lhyla_lapack "$reference/liblapack.so.3"
check 1 '^$' grep liblapack <(readelf --dynamic singular)
check 0 '^100.000000$' ./singular
compile words -DLIBRARY -shared -fPIC && mv words libwords.so
compile words -L. -lwords -Wl,-rpath,"$scratch"
check 127 '^hyla: the program calls dgeev_64_, and has no library with it$' "$hyla" run ./words dgeev_64_

check_status
