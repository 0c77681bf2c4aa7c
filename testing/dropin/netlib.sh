#!/bin/bash
# Netlib's own test programs, on the reference BLAS and LAPACK, with every call offloaded.
#
#     testing/dropin/netlib.sh BUILD [full]
#
# The stock inputs are cut down unless `full` is given. NETLIB names the folder that holds Debian's
# blas and lapack folders, TEST_DEVICES the devices, and TEST_TYPES some of "s d c z".
. testing/dropin/common.sh
full=${2:-}
netlib=${NETLIB:-/usr/lib/$(cc -print-multiarch)}
export LD_LIBRARY_PATH=$netlib/blas:$netlib/lapack${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
cd "$scratch" || exit

# values LABEL VALUE...: a sed script that replaces a list, and the count on the line before it.
values() {
    local label=$1
    shift
    printf '%s\n' "/number of values of $label\\b/I s/^[0-9]+/$#/" \
        "/^[^a-z]*values of $label\\b/I s/.*/$*/"
}

# cut_down FILE SCRIPT...
cut_down() {
    local file=$1
    shift
    if [[ $full ]]; then cat "$file"; else sed -Ef <(printf '%s\n' "$@") "$file"; fi
}

# The testers exit with 0 whatever happens. This prints their complaints, or else how many groups of
# tests and of error exits passed.
verdict() {
    local output=$1 last=$2
    grep -Ei 'fail|fatal|\*\*\*|suspect|illegal|not tested|^hyla' "$output" | grep -vi gemmtr | head -n 20 | grep . ||
        { grep -q "$last" "$output" &&
            echo "$(grep -Eci 'passed.*(threshold|computational)' "$output") and" \
                "$(grep -ci 'passed.*error.exits' "$output") passed"; }
}

# Hyla has no gemmtr, which came with LAPACK 3.12.
level3() {
    local program=$1 input=$2
    cut_down "$netlib/blas/$input" "$(values N "${sizes[@]}")" | sed -E '/gemmtr/Id' >data
    offloading "$netlib/blas/$program" <data >output 2>&1 || return
    [[ $input == *.in ]] && cat "${input%.in}.out" >>output
    verdict output 'END OF TESTS'
}

# The paths that reach Hyla's routines by their own names. LAPACK 3.12's tester of QR overwrites its
# own factors at the first block size, so a second must follow.
linear() {
    local sizes=(0 1 2 11) TEST_NB=${TEST_NB:-${full:+16}} # the stock sizes go up to 50
    cut_down "$netlib/lapack/${1}test.in" "$(values M "${sizes[@]}")" "$(values N "${sizes[@]}")" \
        "$(values NRHS 2)" "$(values NB 3 1)" '/values of NX/I s/.*/0 0/' \
        '17,$ {/^.(GE|PO|SY|HE|TR|QR|QT|LQ|LS) /!d}' >data
    offloading "$netlib/lapack/xlintst$1" <data >output 2>&1 && verdict output 'End of tests'
}

# eigen TYPE INPUT: the drivers of the symmetric or the generalized set.
eigen() {
    local TEST_NB=${TEST_NB:-4}
    cut_down "$netlib/lapack/$2" "$(values N 0 1 2 7)" "$(values NB 3)" '/values of (NX|NBMIN)/I s/.*/2/' \
        '/^SEP:/,$ {/test the LAPACK routines/ s/^T/F/}' '/^(SEP|.SG) +[0-9]/,$ d' >data
    [[ $full ]] || printf '%s\n' "$(grep -Eo '^(SEP|.SG) ' "$netlib/lapack/$2")4" '1 6 10 17' >>data
    offloading "$netlib/lapack/xeigtst$1" <data >output 2>&1 && verdict output 'End of tests'
}

# The drivers of the SVD, on square, tall and wide matrices.
singular() {
    local TEST_NB=${TEST_NB:-4}
    cut_down "$netlib/lapack/svd.in" '2 s/^[0-9]+/6/; 3 s/.*/0 1 3 2 11 9/; 4 s/.*/2 1 3 7 3 9/' \
        '5 s/^[0-9]+/1/; /test the LAPACK routines/ s/^T/F/' >data
    offloading "$netlib/lapack/xeigtst$1" <data >output 2>&1 && verdict output 'End of tests'
}

# mixed d|z s|c: dsgesv and dsposv, or their complex forms.
mixed() {
    local TEST_NB=${TEST_NB:-16}
    cut_down "$netlib/lapack/$1$2test.in" "$(values M 0 1 2 11 17)" "$(values NRHS 1 3)" >data
    offloading "$netlib/lapack/xlintst$1$2" <data >output 2>&1 && verdict output 'End of tests'
}

for p in ${TEST_TYPES:-$(TEST_LONG=$full${TEST_LONG:-} amount "d c" "s d c z")}; do
    mapfile -t blas < <(standard_names blas "$p")
    mapfile -t lapack < <(standard_names lapack "$p" | grep -Ev '^.((sy|he)(ev|gv|gst)|ges[dv]d)')
    mapfile -t standard < <(standard_names lapack "$p" | grep -E '^.(sy|he)ev')
    mapfile -t generalized < <(standard_names lapack "$p" | grep -E '^.(sy|he)gv')

    sizes=(0 1 2 9)
    check 0 "^${#blas[@]} and ${#blas[@]} passed$" level3 "xblat3$p" "${p}blat3.in"
    check 0 '^$' offloaded "${blas[@]}"
    sizes=(1 7)
    check 0 "^$((2 * ${#blas[@]})) and ${#blas[@]} passed$" level3 "x${p}cblat3" "${p}in3"
    check 0 '^$' offloaded "${blas[@]}"
    check 0 '^[1-9][0-9]* and [1-9][0-9]* passed$' linear "$p"
    check 0 '^$' offloaded "${lapack[@]}"
    echo "$p: $(grep -Eo '"offloaded": [0-9]+' "$report" | awk '{n += $2} END {print n}')" \
        "calls of xlintst$p offloaded; $SECONDS s so far"
    check 0 '^[1-9] and 1 passed$' eigen "$p" sep.in
    check 0 '^$' offloaded "${standard[@]}"
    check 0 '^1 and 0 passed$' eigen "$p" "${p}sg.in"
    check 0 '^$' offloaded "${generalized[@]}"
    check 0 '^[1-9] and [1-9] passed$' singular "$p"
    check 0 '^$' offloaded "${p}gesdd" "${p}gesvd"
    [[ $p == [dz] ]] || continue
    low=$(tr dz sc <<<"$p")
    mapfile -t solvers < <(standard_names mixed "$p")
    check 0 '^2 and 2 passed$' mixed "$p" "$low"
    check 0 '^$' offloaded "${solvers[@]}"
done

check_status
