#!/bin/bash
# Installs from a copy of the build, removes the copy, and uses what was installed.
. testing/dropin/common.sh
unset LD_LIBRARY_PATH MAKEFLAGS MAKELEVEL
copy=$scratch/build prefix=$scratch/prefix
mkdir "$copy" "$scratch/work" && cp -a "$build"/{bin,lib} "$copy" || exit
[[ ! -d $build/include ]] || cp -a "$build/include" "$copy"

hyla_make() {
    make --no-print-directory -C "$checkout" --assume-old=all BUILD="$copy" "$@"
}

check 0 '^Installed' hyla_make install PREFIX="$prefix"
check 0 '^Installed' hyla_make install PREFIX=/opt/hyla DESTDIR="$scratch/a stage"
check 2 'absolute' hyla_make install PREFIX=relative
check 0 '^$' diff <(cd "$prefix" && find . | sort) <(cd "$scratch/a stage/opt/hyla" && find . | sort)
check 0 '^prefix=/opt/hyla' cat "$scratch/a stage/opt/hyla/lib/pkgconfig/hyla.pc"

check 0 '\.tar\.gz$' hyla_make dist
tar -xf "$copy"/hyla-*.tar.gz -C "$scratch/work"
check 0 'libhyla_lapack.*hyla-hpl' make -n -C "$scratch"/work/hyla-*/ CUDA=no programs
if command -v dpkg-deb >/dev/null; then
    check 0 '\.deb$' hyla_make deb
    check 0 'libopenblas0.*libstarpu' dpkg-deb --field "$copy"/hyla_*.deb Depends
    dpkg-deb --extract "$copy"/hyla_*.deb "$scratch/deb"
    compile ones -lopenblas
    check 0 '^right$' "$scratch/deb/usr/bin/hyla" run "$scratch/ones"
fi

rm -r "$copy"
cd "$scratch/work" || exit
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig HYLA_REPORT=$report
export HYLA_DEVICES=emu HYLA_OFFLOAD=always HYLA_NB=96
examples=$prefix/share/doc/hyla/examples
read -ra own < <(pkg-config --cflags --libs hyla)
read -ra standard < <(pkg-config --libs hyla-lapack)

# check_installed_program PATTERN PROGRAM...: it offloads, with the installed library.
check_installed_program() {
    rm -f "$report"
    check 0 "$@"
    check 0 '"offloaded": [1-9]' cat "$report"
    check 0 "=> $prefix/[^ ]*libhyla" ldd "$2"
}

for example in solve gaussian_process; do
    check 0 '^$' cc "$examples/$example.c" "${own[@]}" -lm -o $example
    check_installed_program '^n = ' ./$example 200
done
if [[ -e $prefix/include/hyla.mod ]]; then
    check 0 '^$' "${FC:-gfortran}" "$examples/solve.f90" "${own[@]}" -o solve-f90
    check_installed_program '^n = ' ./solve-f90
    check 0 '^$' "${FC:-gfortran}" -fsyntax-only "$prefix/include/hyla.F90"
fi
# shellcheck disable=SC2016 # the inner shell expands it
check 0 "^$prefix/bin/hyla.0\\.[0-9.]+\$" env -u PKG_CONFIG_PATH MODULEPATH="$prefix/share/modulefiles" \
    bash -c 'eval "$(modulecmd bash load hyla)" && command -v hyla && pkg-config --modversion hyla'
check_installed_program PASSED "$prefix/bin/hyla-hpl" -N 300 -NB 96

check 0 '^$' compile complete -Wl,--as-needed "${standard[@]}"
check_installed_program '^right$' "$scratch/complete"
check 0 '^$' compile ones -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lhyla_lapack
check_installed_program '^right$' "$scratch/ones"
check 0 '^right$' env HYLA_OFFLOAD=never "$scratch/ones"

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(Hyla 0.1 REQUIRED)
add_executable(own $examples/solve.c)
target_link_libraries(own Hyla::hyla m)
add_executable(standard $source/complete.c)
target_link_libraries(standard Hyla::lapack)
END
check 0 'Generating done' cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$prefix"
check 0 'Built target' cmake --build cmake
check_installed_program '^n = ' cmake/own 200
check_installed_program '^right$' cmake/standard

touch "$prefix/lib/libother.so"
check 0 '^$' hyla_make uninstall PREFIX="$prefix"
check 0 '^lib/libother.so$' find "$prefix" \( ! -type d -o -iname '*hyla*' \) -printf '%P\n'

check_status
