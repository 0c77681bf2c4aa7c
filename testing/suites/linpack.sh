#!/bin/bash
# hyla-hpl as one process: its options, HPL.dat, its limits and its output. No timing is asserted.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=testing/mpi/hpl/common.sh
source testing/mpi/hpl/common.sh

check 0 'WRhost +300 .*PASSED' env HYLA_DEVICES=none "$hpl" -N 300
for panel in cpu device; do
    check 0 'WRhyla +301 +48 +1 +1 .*Panels +: 48 wide.*PASSED' \
        env HYLA_DEVICES=emu,emu,emu HYLA_PANEL=$panel "$hpl" -N 301 -NB 48
done
check 0 'WRhyla .*PASSED' env HYLA_DEVICE_MEMORY=200K "$hpl" -N 301 -NB 16
check 1 'The solve returned -1002.*FAILED' env HYLA_EMU_FAIL=30 "$hpl" -N 100 -NB 16
check 0 'NOT an HPL result.*not-HPL +301 .*iter = [1-9].*refined on the devices.*PASSED' \
    "$hpl" -N 301 --mixed
check 1 '^$' grep -E '^W|HPL_pdgesv' <("$hpl" -N 30 --mixed)
integer_products() {
    HYLA_EMULATE=always HYLA_REPORT=report.json "$@" >/dev/null && jq .integer_products report.json
}
check 0 '^[1-9]' integer_products "$build/bin/hyla-test" gesv --type d --n 301 --nb 48
check 0 '^0$' integer_products "$hpl" -N 301 -NB 48
check 0 '^usage' "$hpl" --help
check 1 'needs .* GB on a node that has .*; try N=[1-9]' "$hpl" -N 2000000000
check 2 'takes whole numbers' "$hpl" -N 0
check 2 'block width' "$hpl" -NB wide
check 2 "a value must follow '-Q'" "$hpl" -Q
check 2 'unknown option' "$hpl" -R 2
check 2 'a 1 x 2 grid needs 2 ranks, and this run has 1' "$hpl" -P 1 -Q 2
check 2 'no CUDA device is in use' env HYLA_DEVICES=none "$hpl" --share
check 2 'cannot read absent.dat: No such file' "$hpl" absent.dat
check 2 'cannot read \.: Is a directory' "$hpl" .

# run_edited_sample LINE=TEXT...: runs the sample, on its first grid, as the directory's HPL.dat.
run_edited_sample() {
    edit_sample "$@" 10=1 >HPL.dat && "$hpl"
}

check 0 'Lines 14 to 31 of HPL.dat are ignored.*Suggested: N=[1-9].* 8 tests completed and passed' run_edited_sample
check 0 '^$' run_edited_sample 3=results.txt 4=8 5=2 '6=7 40' 7=1 9=1
check 0 '^C 7/5 1x1 PASSED; C 40/5 1x1 PASSED; $' list_runs results.txt
check 0 'WRhyla +9 +256 ' "$hpl" -N 9
check 0 '^$' "$hpl" HPL.dat -N 9 -NB 4
check 0 '^C 9/4 1x1 PASSED; $' list_runs results.txt
check 1 'FAILED.* 0 tests completed and passed.* 2 tests completed and failed' run_edited_sample 5=1 6=50 13=1e-9
check 0 ' 2 tests completed without checking' run_edited_sample 5=1 6=50 13=-16.0
check 1 'could not all be written' run_edited_sample 3=/dev/full 4=1 5=1
check 2 '^hyla-hpl: HPL.dat:3: cannot write absent/out' run_edited_sample 3=absent/out 4=1
check 2 '^hyla-hpl: HPL.dat:3: the results would overwrite' run_edited_sample 3=./HPL.dat 4=1
check 2 "^hyla-hpl: HPL.dat:6: N .* not '10k'$" run_edited_sample '6=1 2 10k 4'
check 2 '^hyla-hpl: HPL.dat:12: a 1 x 2 grid needs 2 ranks' run_edited_sample 10=2
check 1 '^hyla-hpl: HPL.dat:6: N=2000000000 .* GB' run_edited_sample 3=results.txt 4=8 '6=1 2 3 2000000000'
check 0 '^C 9/4 1x1 PASSED; $' list_runs results.txt

# emu has 2 GiB at the most, and the suggestion fits in that.
"$hpl" --suggest >suggested.dat
check 0 '^(4096 +)?[1-9][0-9]{3,4} +Ns$' sed -n 6p suggested.dat
check 0 $'\n2 +the count of Ns\n4096 +9000 +Ns\n' "$hpl" --suggest -N 9000
check 0 $'\n1 +the count of Ns\n8192 +Ns\n' "$hpl" --suggest -N 8192
check 0 $'\n1 +the count of Ns\n[1-9][0-9]{3,4} +Ns\n' env HYLA_DEVICES=none "$hpl" --suggest
check 0 'WRhyla +20 .*PASSED' "$hpl" suggested.dat -N 20

# The rate per watt is the operations over the energy: 2/3 300^3 + 3/2 300^2 over 3 J.
mock_nvml
export LD_LIBRARY_PATH=$scratch/nvml
check 0 'Energy +: 3.0 J on 2 cards, [0-9]+ W, 0.006045 GFLOP/s per watt' "$hpl" -N 300
check 0 $'wide\n---' env NVML_WITHOUT_ENERGY=1 "$hpl" -N 30
check 0 $'wide\n---' env HYLA_DEVICES=none "$hpl" -N 30
check 0 '^emulation=0' env CUBLAS_EMULATE_DOUBLE_PRECISION=1 "$hpl" -N 30

check_status
