#!/bin/bash
# The hyla program.
. testing/unit/check.sh
hyla=$build/bin/hyla

check 0 '^hyla [0-9]+\.[0-9]+\.[0-9]+$' "$hyla" --version
check 0 '^usage: hyla.*info.*HYLA_PANEL +auto, cpu or device' "$hyla" --help
check 0 '^usage: hyla run.*--numpy.*--scalapack.*--report.*For testing Hyla:.*--emu-seed' "$hyla" run --help
# The help lists every setting of the library, each with a line that gives its purpose.
check 0 '^$' diff <(grep -oP '^    \{"\KHYLA_\w+' src/machine/setting_values.c | sort) \
    <("$hyla" --help | grep -B1 '^      [A-Z]' | grep -oP '^  \KHYLA_\w+' | sort)
check 0 '^usage: hyla info' "$hyla" info --help
check 0 '^usage' env HYLA_NB=wide "$hyla" --help

check 0 'OpenBLAS' "$hyla" info
check 0 'emu' env HYLA_DEVICES=emu "$hyla" info
check 0 'OpenBLAS' env -i HOME=/dev/null "$hyla" info
check 1 'cuda:9999 cannot be used.*Devices in use' env HYLA_DEVICES=cuda:9999 "$hyla" info
check 1 'cuda:9999 cannot be used.*Emulated device' env HYLA_DEVICES=emu,cuda:9999 "$hyla" info
check 0 'none: the host does all the work' env HYLA_DEVICES=none "$hyla" info

check 2 '^usage' "$hyla"
check 2 "unknown command 'inf'" "$hyla" inf
check 2 "unknown option '--verbose'" "$hyla" --verbose
check 2 "unexpected argument 'more'" "$hyla" info more
check 2 "unexpected argument 'more'" "$hyla" --version more
check 2 '^hyla: HYLA_PANEL=fpga is not understood; it accepts auto, cpu or device$' \
    env HYLA_PANEL=fpga "$hyla" info

write_to_full_disk() { "$@" >/dev/full; }
check 1 'cannot write' write_to_full_disk "$hyla" --version

check_status
