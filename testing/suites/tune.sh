#!/bin/bash
# hyla tune stores a profile, invalid profiles are ignored, and a valid one determines the mapping.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

hyla=$build/bin/hyla
export XDG_CACHE_HOME=$scratch/cache HYLA_DEVICES=emu,emu HYLA_PROFILE=auto
stored=$XDG_CACHE_HOME/hyla/profiles/$(uname -n).txt
profile=$scratch/profile.txt

check 0 'none, so rates are estimated.*no such file' "$hyla" info
check 0 "^host: .*double +GEMM at.*emu: Emulated.*link .*double complex.*pageable memory .*is in $stored\$" \
    "$hyla" tune --seconds 0.1
check 0 "^$stored\$" find "$XDG_CACHE_HOME/hyla/profiles" -type f
check 0 "tuned.*tuned.*Profile.  $stored\$" "$hyla" info
check 0 '^1$' grep -c '^emu ' "$stored"
HYLA_DEVICES=none check 0 'is in' "$hyla" tune --seconds 0.01
check 0 '^1$' grep -c '^emu ' "$stored"

: >"$profile"
ln -s "$profile" "$scratch/link"
HYLA_DEVICES=none HYLA_PROFILE=$scratch/link check 0 'is in' "$hyla" tune --seconds 0.01
check 0 '^Hyla profile' cat "$profile"

# Processes that start together on a new cache.
start_concurrently() {
    seq 6 | XDG_CACHE_HOME=$scratch/new$1 xargs -P 6 -I {} "$hyla" info
}
for round in $(scaled '1 2 3' 1); do
    check 0 'Emulated' start_concurrently "$round"
done

check 2 'positive number' "$hyla" tune --seconds 0
HYLA_PROFILE=off check 1 'nowhere to go' "$hyla" tune
HYLA_PROFILE=$scratch/no/folder check 1 'cannot be written: No such' "$hyla" tune
HYLA_DEVICES=cuda:999 check 1 'cuda:999 cannot be used' "$hyla" tune
echo precious >"$profile"
HYLA_PROFILE=$profile check 1 'it exists, and is no profile' "$hyla" tune
check 0 '^precious$' cat "$profile"

# check_edited_profile PATTERN SCRIPT: checks the output of hyla info after sed has edited the profile.
check_edited_profile() {
    sed -E "$2" "$stored" >"$profile"
    HYLA_PROFILE=$profile check 0 "$1" "$hyla" info
}
check_edited_profile 'no profile' d
check_edited_profile 'another version' '1s/1/2/'
check_edited_profile 'cut short' '/^end/d'
check_edited_profile 'a line is missing' '/^  link/d'
check_edited_profile 'a line is missing' '/^  [sdcz] /d'
check_edited_profile '\(tuned\)' '/geqrf/d; /library/d'
check_edited_profile 'is damaged' 's/^  launch.*/&\n  z sb2st 1 us/'
check_edited_profile 'is damaged' 's/^  launch.*/&\n  peer_link/'
check_edited_profile 'line 5 is damaged' '5s/[0-9.]+/nan/'
check_edited_profile 'is damaged' 's/^(  d gemm +)/\1-1/'
check_edited_profile 'another CPU' 's/^(host [0-9]+ threads).*/\1 Z80/'
check_edited_profile 'precision.Transports' 's/Emulated device/Other card/'
check_edited_profile '\(tuned\)' 's/$/\r/'

# What a profile lacks is estimated from what it has, to within a third.
get_prediction() {
    sed -E "$1" timing/h200.profile >"$profile"
    "$build/bin/hyla-time" getrf potrf --n 8192 --memory device --cards 1 --predict \
        --profile "$profile" |
        awk '/simulated;/ { sum += $3 } END { print sum }'
}
for lines in 'd getrf' '. trsm'; do
    check 0 '^$' awk -v all="$(get_prediction '')" -v some="$(get_prediction "/^  $lines /d")" \
        'BEGIN { exit !(some > all * 2 / 3 && some < all * 4 / 3) }'
done

mkfifo "$scratch/pipe"
HYLA_PROFILE=$scratch/pipe check 0 'no profile' "$hyla" info
head -c 3000 "$hyla" >"$profile"
HYLA_PROFILE=$profile passes gesv --n 40 --nb 8

# write_profile HOST EMU...: a profile with these rates in GFLOP/s, on which nothing else takes time.
write_profile() {
    local heading rate type family
    heading=$(grep '^host' "$stored")
    echo 'Hyla profile 1'
    for rate; do
        echo "$heading"
        printf '  %s\n' {launch,latency}' 0.01 us' {link,duplex,memory}' 1000 GB/s' \
            {crowding,fatigue}' 1 times'
        for type in s d c z; do
            for family in gemm syrk trsm swap getrf potrf geqrf library; do
                echo "  $type $family 0 us 1000 GB/s $rate GFLOP/s"
            done
        done
        heading='emu 1024 MiB Emulated device'
    done
    echo end
}

# count_tasks NAME ARGUMENT...: how many such tasks the host and each of three devices ran.
count_tasks() {
    HYLA_TRACE=$scratch/trace.json "$build/bin/hyla-test" --quiet "${@:2}" >/dev/null &&
        jq -r --arg name "$1" '[range(4) as $pid | [.traceEvents[] |
            select(.name == $name and .pid == $pid) | .args.tasks] | add // 0] | join(" ")' \
            "$scratch/trace.json"
}

export HYLA_PROFILE=$profile HYLA_DEVICES=emu,emu,emu
square=(--type d --shape 280x280x280 --trans N --transb N --nb 40 --devices "$HYLA_DEVICES")
write_profile 0.001 0.1 0.2 0.4 >"$profile"
check 0 '^0 7 14 28$' count_tasks gemm gemm "${square[@]}" --offload auto
for seed in $(scaled '1 2' 1); do
    passes --sweep "$(scaled 60 25)" --seed "$seed" --devices "$HYLA_DEVICES"
done
write_profile 0.001 0.4 0.002 0.4 >"$profile"
check 0 '^0 [1-9][0-9]* 0 [1-9][0-9]*$' count_tasks gemm gemm "${square[@]}" --offload auto

# The host takes strips too, and they survive the loss of a device.
write_profile 0.4 0.1 0.2 0.2 >"$profile"
check 0 '^[1-9][0-9]*( [1-9][0-9]*){3}$' count_tasks gemm gemm "${square[@]}" --offload auto
helped=(--type "$(scaled d,z d)" --n 290 --nb 24 --offload auto --devices "$HYLA_DEVICES")
passes gemm symm syrk syr2k trmm trsm "${helped[@]}" --side L,R --uplo L --trans N --transb N --diag N
for operation in $(scaled '3 20 45' 20); do
    HYLA_EMU_FAIL=$operation check 0 'lost device.* 0 failed' \
        "$build/bin/hyla-test" --quiet gemm trsm "${helped[@]}" --side L --uplo U --trans N --transb N --diag N
done

check_status
