#!/bin/bash
# The runtime's tests under ThreadSanitizer, which needs a build of its own.
. testing/unit/check.sh

if [[ ${2:-} == sanitize ]]; then
    skip_suite "the build without sanitizers runs this suite"
fi

folder=$build/threads
check 0 '' env -u MAKEFLAGS make BUILD="$folder" CUDA=no SANITIZE= CFLAGS='-O0 -g1 -fsanitize=thread' \
    LDFLAGS=-fsanitize=thread emu "$folder"/test/{graph_programs,guest,recovery}

# Two locks are hidden from the sanitizer: the spin lock under which StarPU hands a task to its
# predecessor, and the loader's, between dlopen and the names that dl_iterate_phdr shows.
printf 'race:%s\n' _starpu_notify_cg '^is_driver$' >"$scratch/suppressions"
export TSAN_OPTIONS="suppressions=$scratch/suppressions atexit_sleep_ms=0" OPENBLAS_NUM_THREADS=1
export HYLA_NUM_THREADS=2

# Older sanitizers cannot start under the widest address randomization.
fixed=(setarch -R)
"${fixed[@]}" true 2>/dev/null || fixed=()

check 0 ' 0 wrong$' "${fixed[@]}" "$folder/test/graph_programs" 0 5
check 0 ' 0 wrong$' "${fixed[@]}" "$folder/test/recovery"
check 0 ' 0 wrong$' "${fixed[@]}" "$folder/test/guest"

check_status
