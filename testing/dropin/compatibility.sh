#!/bin/bash
# Programs, commands, settings and report keys that follow the user manual of version 0.1.0 keep
# working. The programs are compiled against the current headers. python.sh runs the Python script,
# and testing/unit/stored_profiles.c reads that version's profiles.
. testing/dropin/common.sh
programs=testing/compatibility
link_flags=(-L"$build/lib" "-Wl,-rpath,$build/lib" -lhyla -lm)

run_on_emu() {
    env HYLA_DEVICES=emu HYLA_OFFLOAD=always HYLA_REPORT="$report" "$@"
}

check 0 '^$' "${CC:-cc}" -std=c11 -Wall -Werror -Iinclude -I. $programs/program.c \
    -o "$scratch/program" "${link_flags[@]}"
check 0 ' 0 wrong$' run_on_emu "$scratch/program"
check 0 '^true$' jq '(.version | type) == "string" and .peak_device_bytes > 0 and
    .integer_products == 0 and .wall_seconds >= 0 and .offloaded_seconds > 0 and
    .host_seconds >= 0 and .passed_on_seconds == 0 and
    (.routines.dgesv | .calls == 2 and .offloaded == 2 and .flops > 0 and .seconds > 0)' "$report"

if [[ -e $build/include/hyla.mod ]]; then
    check 0 '^$' "${FC:-gfortran}" -I"$build/include" $programs/program.f90 \
        -o "$scratch/program" "${link_flags[@]}"
    check 0 '^passed$' run_on_emu "$scratch/program"
fi

standard=$scratch/standard_names
check 0 '^$' "${CC:-cc}" $programs/standard_names.c -o "$standard" -llapacke
check 0 'dgesv' "$hyla" run --report "$standard"
check 0 '' "$hyla" run --devices emu --offload always --device-memory 20G --reproducible=1 \
    --report="$scratch/run-%p.json" "$standard"
check 0 '^true$' jq '.routines.dgesv.offloaded == 1 and .passed_on.dgeev > 0' "$scratch"/run-*.json
check 0 '' env LD_PRELOAD="$build/lib/libhyla_lapack.so.0" HYLA_OFFLOAD=never \
    HYLA_REPORT="$report" "$standard"
check 0 '^true$' jq '.routines.dgesv | .offloaded == 0 and .host.disabled == 1' "$report"
check 127 '' "$hyla" run "$scratch/absent"
check 2 '' "$hyla" run --nb wide "$standard"

export HYLA_DEVICES=emu
check 0 'HYLA_DEVICES' "$hyla" --help
HYLA_PROFILE=$scratch/profile check 0 '' "$hyla" tune --seconds 0.01
HYLA_PROFILE=$scratch/profile check 0 'tuned' "$hyla" info
check 0 ' 0 failed' "$build/bin/hyla-test" getrf gemm --type s,z --n 0,1,10:20:10 --nb 3 \
    --devices emu,emu --panel cpu,device --quiet
check 0 'getrf' "$build/bin/hyla-time" getrf --n 4096 --predict --cards 1,2 \
    --profile $programs/h200.profile
check 0 'PASSED' "$build/bin/hyla-hpl" -N 100 -NB 16

# hyla exits with status 2 if a setting rejects its value. The program makes no call.
while read -r name values; do
    for value in $values; do
        check 0 '' "$hyla" run "--$name=$value" true
    done
done <<'END'
devices auto none cpu 0 cuda:0,opencl:1 emu,emu cuda:0@host auto@host
offload auto always never on OFF
panel auto cpu device
nb auto 1 512
device-memory auto 4096 512M 8GB 1.5GiB
peer-copy auto off
remote-shell ssh
remote-timeout 30
transport auto ipc device pinned
grid-panel auto gathered distributed
host-blas auto openblas mkl nvpl flexiblas
reproducible 1 on true yes 0 off false no none
emulate off 1 always
profile auto off file.txt
report off 1 file.json
trace off 1 file.json
emu-seed 0 7
emu-fail off 3 alloc:3 kernel:3 wrong:3 lacks:3 peer
END

check_status
