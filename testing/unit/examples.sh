#!/bin/bash
# Each example checks its own answer: on the host, and with all its calls offloaded to emu.
. testing/unit/check.sh

for example in "$build"/examples/*; do
    check 0 '^n = ' env HYLA_DEVICES=none "$example"
    for devices in emu emu,emu,emu; do
        rm -f "$scratch/report.json"
        check 0 '^n = ' env HYLA_DEVICES=$devices HYLA_OFFLOAD=always HYLA_NB=96 HYLA_EMU_SEED=1 \
            HYLA_REPORT="$scratch/report.json" "$example"
        check 0 '^true$' jq '[.routines[] | .offloaded == .calls] | length > 0 and all' \
            "$scratch/report.json"
    done
done

for example in solve gaussian_process; do
    check 0 '^n = 33,' "$build/examples/$example" 33
    check 2 '^usage' "$build/examples/$example" many
done

check_status
