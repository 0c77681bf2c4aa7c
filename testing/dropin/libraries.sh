#!/bin/bash
# A call that is not offloaded reaches the library that it would have reached without Hyla.
. testing/dropin/common.sh
wide=/usr/lib/$(cc -print-multiarch)/lapack64
compile modules -ldl
cd "$scratch" || exit

# build_shared_library NAME FLAG...
build_shared_library() {
    cc -shared -fPIC "$source/module.c" -o "$1.so" -Wl,-rpath,"$scratch:$wide" "${@:2}"
}

# build_module_and_library NAME MARK FLAG...: a module and a library of its own.
build_module_and_library() {
    build_shared_library "lib$1" -DMARK="$2" "${@:3}" && build_shared_library "$1" -L. -l"$1" "${@:3}"
}

build_module_and_library one 11
build_module_and_library two 22
build_module_and_library wheel 33 -DNAME=scipy_dgetrf_64_ -DINTEGER=long
build_shared_library plain64 -DINTEGER=long "$wide/liblapack64.so.3"
build_shared_library linked -L"$build/lib" -Wl,-rpath,"$build/lib",--no-as-needed -lhyla_lapack -L. -ltwo

check 0 '^11 22 33 11 $' "$hyla" run ./modules ./one.so ./two.so ./wheel.so ./one.so
check 0 '^22 22 11 $' "$hyla" run ./modules ./two.so ./two.so ./one.so
check 0 '^22 22 $' env LD_PRELOAD="$scratch/libtwo.so" "$hyla" run ./modules ./one.so ./two.so
check 0 '^22 $' ./modules ./linked.so
check 0 '^0 0 0 $' offloading ./modules ./one.so ./wheel.so ./linked.so
check 0 '^3$' jq .routines.dgetrf.offloaded "$report"

# With no device, or no libhyla, the library gets the large calls too.
check 0 '^11 $' "$hyla" run --offload always --devices none ./modules ./one.so
cp -L "$build/lib/libhyla_lapack.so" .
check 0 '^hyla: nothing will be offloaded: [^'$'\n'']*libhyla.so.0[^'$'\n'']*.11 22 $' \
    env LD_PRELOAD="$scratch/libhyla_lapack.so" HYLA_OFFLOAD=always ./modules ./one.so ./two.so

# So does a libhyla of another version, of whose private interface only the version is read.
cc -shared -fPIC -x c - -o libhyla.so.0 <<<'const char *const hyla_interposer[256] = {"0.1.0"};'
version=$("$hyla" --version)
check 0 "^hyla: nothing will be offloaded: libhyla 0.1.0 and libhyla_lapack ${version#hyla } are of different versions.11 22 \$" \
    env LD_PRELOAD="$scratch/libhyla_lapack.so" HYLA_OFFLOAD=always ./modules ./one.so ./two.so

# 64-bit integers under the plain names, beside 32-bit ones.
check 0 '^0 0 $' offloading ./modules ./plain64.so ./one.so
check 0 '^2$' jq .routines.dgetrf.offloaded "$report"

# Hyla's own OpenBLAS must not call such a library, even where it comes first.
compile wide "$wide/liblapack64.so.3" -Wl,-rpath,"$wide"
check 0 '^right$' offloading ./wide
check 0 '^$' offloaded dgeqrf

# The calls that the reference dgetrf makes are part of it, and are not counted.
check 0 '^0 $' "$hyla" run --report="$report" ./modules ./plain64.so
check 0 '^\{"dgetrf":\{"too_small":1\}\}$' jq -c '.routines | map_values(.host)' "$report"

check_status
