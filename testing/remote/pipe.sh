#!/bin/bash
# Remote devices, with the server at the end of a pipe.
# shellcheck source=testing/remote/common.sh
source "$(dirname "$0")/common.sh"

check 0 ', 0 wrong$' "$build/test/remote/protocol"
links fuzz migration slice peers
[[ $sanitized ]] || links stalls pipelining width

export HYLA_REMOTE_SHELL=$here
small=(--n 37 --nb 8 --offload always --type "$(scaled d,c d)" "${one_eigenproblem[@]}")
passes all "${small[@]}" --devices emu,emu@there,emu@there --emu-seed 1 --mode "$(scaled blocking,graph graph)" --side L --diag N
passes gemm getrf geqrf potrf "${small[@]}" --devices emu@one,emu@other --device-memory 8K

# srun --unbuffered makes the server's output a terminal.
export terminal='import os, subprocess, sys, tty
reader, writer = os.openpty()
tty.setraw(writer)
subprocess.Popen(sys.argv[2:], stdout=writer)
os.dup2(reader, 0)
os.execlp("cat", "cat")'
# shellcheck disable=SC2016
HYLA_REMOTE_SHELL='python3 -c "$terminal"' passes gesv "${small[@]}" --devices emu@there

# check_lu_over_link RELAY-OPTIONS OFFLOADED: beside a host that its profile calls slow, the link decides.
check_lu_over_link() {
    check 0 "dgetrf +1 +$2 " env HYLA_PROFILE="$scratch/slow" HYLA_REPORT=1 \
        HYLA_REMOTE_SHELL="f() { shift; '$build/test/remote/relay' $1 \"\$@\"; }; f" \
        hyla-test getrf --n 320 --type d --offload auto --devices emu@there
}
if [[ ! $sanitized ]]; then
    check 0 'is in' env HYLA_DEVICES=none HYLA_PROFILE="$scratch/slow" hyla tune --seconds 0.01
    sed -Ei 's/[^ ]+ GFLOP/0.01 GFLOP/' "$scratch/slow"
    check_lu_over_link '--delay 0' 1
    check_lu_over_link '--rate 2' 0
    check_lu_over_link '--delay 200' 0
fi

# describe_link MBIT: the rate and the round trip that plans assume of a link of that rate.
describe_link() {
    HYLA_DEVICES=emu@cached HYLA_REMOTE_SHELL="f() { shift; '$build/test/remote/relay' --rate $1 --delay 30 \"\$@\"; }; f" \
        hyla info | grep 'over a link'
}
first_link=$(describe_link 8)
check 0 '' test "$(describe_link 10)" = "${first_link:-missing}"
check 0 '' test "$(describe_link 1)" != "$first_link"

# check_failure_reason SHELL PATTERN: what hyla info says of a device behind that remote shell.
check_failure_reason() {
    check 1 "emu@there cannot be used: $2" env HYLA_REMOTE_SHELL="$1" HYLA_DEVICES=emu@there hyla info
}
check_failure_reason 'echo hyla remote protocol 2; sleep 1; :' 'the versions differ: it speaks hyla remote protocol 2'
check_failure_reason no-such-shell 'hyla is not on the PATH there, or the remote shell is not here: .*no-such-shell'
HYLA_REMOTE_TIMEOUT=1 check_failure_reason 'sleep 3; :' 'nothing has come for 1 s'
check 1 'the client said .hello' hyla serve <<<hello
check 2 'devices of this machine' hyla serve --devices cuda:0@box

# A host's name is one word, in the case that it was given in; and none is reached unless it is named.
# shellcheck disable=SC2016
check 1 'start: <Me@Box-1.example.org><hyla><serve>' env HYLA_DEVICES='CUDA:0@Me@Box-1.example.org' \
    HYLA_REMOTE_SHELL='f() { printf "<%s>" "$@" >&2; }; f' hyla info
# shellcheck disable=SC2016
for host in -oProxyCommand=x me@-x 'a b' 'a;b' '$(b)' '' "$(printf '%0256d' 0)"; do
    check 2 'HYLA_DEVICES=.* is not understood' env HYLA_DEVICES="emu@$host" hyla info
done
check 0 'Devices in use' env HYLA_REMOTE_SHELL="touch $scratch/reached;" hyla info
check 1 '' test -e "$scratch/reached"

# The remote shell inherits none of the program's descriptors, so pclose returns.
check 0 '^[0-9]+ checks, 0 wrong$' env HYLA_DEVICES=emu@there timeout 60 "$build/test/remote/descriptors"

check_status
