#!/bin/bash
# A program that starts StarPU itself, before Hyla's first call or after it, keeps working.
. testing/unit/check.sh

package='starpu-1.4'
pkg-config --exists "$package" || package='starpu-1.3'
read -ra starpu < <(pkg-config --cflags --libs-only-L "$package")
sanitized=${2:-}

# The linker's only accepted output: its two-line warning about mktemp in StarPU 1.4's static archive.
line=$'[^\n]*'
mktemp_warning="${line}libstarpu-1[.]4[.]a$line"$'\n'"${line}the use of .mktemp. is dangerous$line"

# build_program FLAG...
build_program() {
    check 0 "^($mktemp_warning)?\$" "${CC:-cc}" -w -D_GNU_SOURCE -I. -Iinclude \
        ${sanitized:+-fsanitize=address} \
        testing/unit/hosts/starpu.c "${starpu[@]}" -L"$build/lib" -lhyla "$@" -lm \
        -Wl,-rpath,"$build/lib" -o "$scratch/program"
}
build_program -l"$package"

export STARPU_HOME=$scratch STARPU_SILENT=1 STARPU_NCPU=1 STARPU_NOPENCL=0 STARPU_NCUDA=0
export STARPU_WORKERS_NOBIND=1 OPENBLAS_NUM_THREADS=1
passed='^[0-9]+ checks, 0 wrong$'
check 0 "$passed" timeout 60 "$scratch/program" hyla_first

# StarPU 1.4 warns the program that starts it of a directory that Debian lacks.
passed="^(.starpu.[^"$'\n'"]*perfmodels/sampling[^"$'\n'"]*.)*${passed#^}"

# What hwloc allocates is lost when a shutdown unloads its plug-ins.
export ASAN_OPTIONS=detect_leaks=0
for policy in lws dmda; do
    check 0 "$passed" env STARPU_SCHED=$policy timeout 60 "$scratch/program" program_first
done

# Hyla's start of StarPU writes no file, whatever the addresses of StarPU's functions are.
build_program -fno-pic -no-pie -l"$package"
mkdir "$scratch/home"
check 0 '^[0-9]+ checks, 0 wrong$' env HOME="$scratch/home" STARPU_HOME="$scratch/home" \
    timeout 60 "$scratch/program" take_function_addresses
check 0 '^$' ls -A "$scratch/home"

# expect_fallback REASON: one message, and the right results from the host.
expect_fallback() {
    local rest_of_line=$'[^\n]*\n'
    check 0 "^hyla: HYLA_DEVICES: [^ ]+ cannot be used: the task runtime did not start: $1${rest_of_line}[0-9]+ checks, 0 wrong\$" \
        timeout 60 "$scratch/program" use_host
}

build_program -DOTHER_VERSION -l"$package"
expect_fallback "the program's StarPU is not of the version"

# A statically linked StarPU needs the libraries that the shared one does.
directory=$(pkg-config --variable=libdir "$package")
if [[ -f $directory/lib$package.a ]]; then
    mapfile -t dependencies < <(ldd "$directory/lib$package.so" | awk '$2 == "=>" { print $3 }')
    build_program "$directory/lib$package.a" "${dependencies[@]}"
    expect_fallback 'the program has its own copy of StarPU'
    check 0 "$passed" timeout 60 "$scratch/program" work_together
else
    echo "Not run with a statically linked StarPU: there is no lib$package.a."
fi

check_status
