#!/bin/bash
# hyla run.
# shellcheck disable=SC2016 # the programs expand their own variables
. testing/dropin/common.sh
compile ones -lopenblas
echo 'int main(void) { return 0; }' | cc -static -x c - -o "$scratch/static"
cd "$scratch" || exit
mkdir tmp && export TMPDIR=$scratch/tmp
nothing='hyla: no call was intercepted:'

check 0 '^right$' "$hyla" run ./ones
check 0 '^right$' "$hyla" run -- sh -c 'cd / && "$0"; true' "$scratch/ones"
check 0 '^right$' env -i HOME=/proc/nobody TMPDIR=/proc "$hyla" run --devices emu --offload always ./ones
check 0 '^hyla: routine.*GFLOP/s.*dgemm +1 +0 .*1 too small to gain' "$hyla" run --report ./ones
check 0 'dgemm +1 +0 .*1 with no device' "$hyla" run --report --offload=always --devices=none ./ones
check 0 '^right$' offloading ./ones
check 0 '^$' offloaded dgemm
check 0 '^right$' "$hyla" run --report=relative.json env -C / "$scratch/ones"
check 0 '^1$' jq .routines.dgemm.calls relative.json
check 0 '^cpu 7 1M' env HYLA_NB=5 "$hyla" run --panel cpu --nb=7 --device-memory 1M \
    sh -c 'echo $HYLA_PANEL $HYLA_NB $HYLA_DEVICE_MEMORY'
check 0 '^<--nb><a b><>' "$hyla" run printf '<%s>' --nb 'a b' ''

# Without a GPU, every value must still give the correct result, with no message.
for visible in '' -1 0 GPU-00000000-0000-0000-0000-000000000000; do
    check 0 '^right$' env CUDA_VISIBLE_DEVICES="$visible" "$hyla" run --offload always ./ones 64
done

check 0 "^$nothing true called none" "$hyla" run true
check 0 "^$nothing ./static is statically linked" "$hyla" run --report ./static
check 0 '^usage: hyla run.*--device-memory +auto' "$hyla" run --help
check 2 'no program' "$hyla" run --report
check 2 "^hyla: --report takes its file name after '=': write --report=out.json$" \
    "$hyla" run --report out.json ./ones
check 127 '^hyla: cannot run out.txt: .*write --report=out.txt$' "$hyla" run --report out.txt ./ones
check 2 '^hyla: HYLA_DEVICE is not a setting; did you mean HYLA_DEVICES\?$' \
    env HYLA_DEVICE=none "$hyla" run ./ones
check 0 '^hyla: HYLA_DEVICE is not a setting.*right$' "$hyla" run env HYLA_DEVICE=none ./ones
check 2 "unknown option '--fast'" "$hyla" run --fast ./ones
check 2 "a value must follow '--nb'" "$hyla" run --nb
check 2 '^hyla: --panel=fpga is not understood; it accepts auto, cpu or device$' \
    "$hyla" run --panel fpga ./ones
check 127 '^hyla: cannot run missing: No such file or directory$' "$hyla" run missing
check 126 '^hyla: cannot run /: Permission denied$' "$hyla" run /
check 37 '^right$' "$hyla" run sh -c './ones; exit 37'
check 0 '^input.right$' "$hyla" run sh -c 'cat; ./ones' <<<input

# The program has the signal dispositions and the descriptors that it would have had.
print_inherited_state() {
    trap '' CHLD USR2
    "$@" grep -E '^Sig(Blk|Ign)' /proc/self/status 2>/dev/null
    "$@" ls /proc/self/fd 2>/dev/null
}
check 0 "^$(print_inherited_state command)$" print_inherited_state "$hyla" run

# A pipe ends when the program closes it. The program exits only after its reader has seen that.
close_inherited_pipe() {
    mkfifo reader_done
    "$hyla" run sh -c 'exec 3>&-; timeout 10 cat reader_done' 3>&1 >/dev/null 2>&1 |
        { cat && timeout 10 tee reader_done <<<closed; }
}
check 0 '^closed$' close_inherited_pipe

# xargs distinguishes termination by a signal from an exit status above 128.
check 125 'terminated by signal 15' xargs "$hyla" run sh -c 'kill $$' </dev/null

# Starts a program, which writes its process id and waits until it gets a signal.
start_waiting_program() {
    rm -f ready && mkfifo ready
    "$hyla" run bash -c 'trap "exit 41" TERM USR1 HUP; trap "kill -STOP $$" TSTP
        echo $$ >ready; while :; do sleep 0.02; done' 2>/dev/null &
    supervisor=$! program=$(<ready)
}

forward_signal() {
    start_waiting_program
    kill -s "$1" "$supervisor"
    wait "$supervisor"
}

# wait_for_state PATTERN PROCESS: its state, which is empty if it is gone, matches within ten seconds.
wait_for_state() {
    for _ in {1..500}; do
        [[ $(cut -d ' ' -f 3 "/proc/$2/stat" 2>/dev/null) =~ $1 ]] && return
        sleep 0.02
    done
    false
}

test_stop_and_continue() {
    start_waiting_program
    kill -TSTP "$supervisor" && wait_for_state T "$program" && wait_for_state T "$supervisor" &&
        kill -CONT "$supervisor" && wait_for_state '[RS]' "$program"
    local status=$?
    kill -CONT "$supervisor" && kill "$supervisor" && wait
    return $status
}

test_stopped_program() {
    start_waiting_program
    kill -STOP "$program" && wait_for_state T "$program" && kill -CONT "$program" && kill "$program" &&
        wait_for_state '^Z?$' "$supervisor"
}

test_killed_supervisor() {
    start_waiting_program
    kill -KILL "$supervisor" && wait_for_state '^Z?$' "$program"
}

for signal in TERM USR1 HUP; do check 41 '^$' forward_signal $signal; done
check 0 '^$' test_stop_and_continue
check 0 '^$' test_stopped_program
check 0 '^$' ls -A tmp
check 0 '' test_killed_supervisor

# Julia is made to load hyla.jl, and juliaup requires its channel as the first argument.
printf '%s\n' '#!/bin/sh' 'printf "[%s]" "$@"' >julia && chmod +x julia
check 0 '^\[--load=/[^]]*/lib/hyla/hyla\.jl\]\[a b\.jl\]' "$hyla" run ./julia 'a b.jl'
check 0 '^\[\+lts\]\[--load=[^]]*\]hyla: no call' "$hyla" run --nb 8 "$PWD/julia" +lts

check_status
