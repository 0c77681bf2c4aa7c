#!/bin/bash
# hyla-test can fail, its failures can be repeated, and it rejects bad usage.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

test=$build/bin/hyla-test

for corruption in result nan outside; do
    for residuals in exact estimate; do
        check 1 $'\n0 passed, [1-9][0-9]* failed$' "$test" all --devices none --n 24 \
            --type "$(scaled s,d,c,z d)" --check "$residuals" --corrupt "$corruption"
    done
done
check 1 $'\n0 passed, 3 failed$' "$test" getrf potrf geqrf --devices emu --type d --uplo L --n 600 \
    --corrupt result

failure=$("$test" --sweep 1 --seed 5 --devices emu,emu --corrupt outside)
read -ra repeat <<<"$(sed -n 's/^  repeat: //p' <<<"$failure")"
check 0 '' test "$("${repeat[@]}")" = "$failure"

check 0 $'^dgetrf m=7 n=7 .* passed\n1 passed, 0 failed$' "$test" getrf --type d --n 7 --devices none
check 0 '^9 passed' "$test" getrf --type d --n 0,10:30:10,2:16:x2,5 --devices none --quiet
check 0 '^usage' "$test" --help
if [[ ! $sanitized ]]; then
    passes --devices none
fi

for program in "$test" "$build/bin/hyla-time"; do
    check 2 'unknown routine' "$program" getrff
    check 2 'unknown option' "$program" getrf --size 3
    check 2 'a value must follow' "$program" getrf --n
    check 2 "unknown option '--dev'" "$program" getrf --dev none
    check 2 "unknown option '-n'" "$program" getrf -n 3
    check 2 'no value is taken' "$program" getrf --graph=1
    check 0 'dgetrf m=3 n=3' "$program" --type=d --n=3 --devices none -- getrf
    check 2 'takes whole numbers' "$program" getrf --n -1
    check 2 'takes whole numbers' "$program" getrf --n 99999999999999999999
    check 2 'takes whole numbers' "$program" getrf --n 1,,2
    check 2 'not a range' "$program" getrf --n 9:1
    check 2 'not a range' "$program" getrf --n 0:9:x2
    check 2 'takes d,s,c,z' "$program" getrf --type h
    check 2 'takes numbers' "$program" gemm --alpha 1+2
    check 2 'takes MxN' "$program" gemm --shape 3
    check 2 'block width' "$program" getrf --nb 0
    check 2 '--devices takes' "$program" getrf --devices abacus
    check 2 'needs a device' "$program" getrf --n 3 --devices none --memory device
    check 2 'no routine named has a case' "$program" potrf --devices none --matrix growth
    check 2 'HYLA_PANEL' env HYLA_PANEL=left "$program" getrf
done
check 2 'takes whole numbers' "$test" --sweep 0
check 2 'takes result' "$test" getrf --corrupt everything

check_status
