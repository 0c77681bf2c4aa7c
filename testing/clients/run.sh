#!/bin/bash
# Third-party programs, with every call offloaded.
#
#     testing/clients/run.sh BUILD [octave] [r] [julia] [debian] [wheels] [netlib] [scalapack]
#
# `debian` and `wheels` are the linalg tests of NumPy and SciPy. The wheels come from PyPI, into
# BUILD/wheels, unless PYTHON names an interpreter that has them. Julia comes from conda-forge,
# through micromamba, into BUILD/julia. Logs are kept in BUILD/logs.
. testing/dropin/common.sh
shift
clients=$PWD/testing/clients logs=$build/logs
mkdir -p "$logs" || exit

octave() {
    TEST_NB=16 check 0 '^right' offloading octave-cli --norc --no-history "$clients/linalg.m"
    check 0 '^$' offloaded {s,d,c,z}{gemm,getrf,getrs,getri,potrf,potrs,potri,trtrs,geqrf} dsyrk zherk
    check 0 '^$' offloaded {s,d}sy{ev,gv} {c,z}he{ev,gv}
}

r() {
    TEST_NB=16 check 0 '^right$' offloading Rscript --vanilla "$clients/linalg.R"
    check 0 '^$' offloaded d{gemm,syrk,trsm,gesv,getrf,potrf,potri,ormqr,trtrs,syevr} z{gesv,unmqr,heev}
}

julia() {
    local julia=("$build/julia/bin/julia" --startup-file=no --threads=2 -O0) script=$clients/linalg.jl
    local used=({s,d,c,z}{gemm,getrf,getrs,getri,potrf,potrs,trtrs,geqrt,gemqrt} dsyrk zherk dsyevr zheevr zgesdd)
    [[ -x ${julia[0]} ]] || micromamba create --quiet --yes --prefix "$build/julia" --channel conda-forge julia
    TEST_NB=16 check 0 '^right$' offloading "${julia[@]}" "$script"
    check 0 '^$' offloaded "${used[@]}"
    check 0 '^true$' jq '.passed_on | .dgeev + .dgeevx > 0' "$report"

    # A call that stays on the host must reach Julia's OpenBLAS, without being intercepted again.
    check 0 '^right$' "$hyla" run --devices none --report="$report" "${julia[@]}" "$script"
    check 0 '^true$' jq '.routines.dgemm | .calls > 0 and .offloaded == 0' "$report"

    rm "$report"
    check 0 '^right$' env HYLA_OFFLOAD=always HYLA_DEVICES="${TEST_DEVICES:-emu,emu}" HYLA_NB=16 \
        HYLA_REPORT="$report" "${julia[@]}" --load "$build/lib/hyla/hyla.jl" "$script"
    check 0 '^$' offloaded "${used[@]}"
}

# Only the wheels have this, and it runs with the default blocks. It has 200 products of 500,000 rows.
large_blocks=openblas_threading

# From SciPy 1.18, these tests assert that gesdd, gesvd and gelsd change A when they may overwrite
# it. LAPACK leaves A's contents unspecified, and Hyla does not write it.
expects_overwritten_input='test_overwrite and (TestSVD_GES or (TestLstsq and gelsd))'

# suite LOG COMMAND...: runs pytest, and lists the tests that did not pass.
suite() {
    local log=$1
    shift
    (cd "$scratch" && "$@" -q -rfE -p no:cacheprovider --durations=5) >"$log" 2>&1
    tail -n 1 "$log" | grep -Eq '[0-9]+ passed' || echo "$log does not end in a summary"
    awk '/^(FAILED|ERROR) / {sub(/ - .*/, ""); print}' "$log" | sort
}

# linalg NAME PYTHON PACKAGE ROUTINE...: no test fails that passes without Hyla.
linalg() {
    local log=$logs/clients.$1.$3 pytest=("$2" -m pytest --pyargs "$3.linalg")
    pytest+=(-m 'not slow and not xslow' -k "not $large_blocks and not ($expects_overwritten_input)")
    TEST_NB=8 suite "$log.log" offloading "${pytest[@]}" >"$scratch/with"
    echo "$1 $3: $(tail -n 1 "$log.log")"
    check 0 '^$' offloaded "${@:4}"
    [[ -s $scratch/with ]] || return
    suite "$log.plain.log" "${pytest[@]}" >"$scratch/without"
    echo "$1 $3 without Hyla: $(tail -n 1 "$log.plain.log")"
    check 0 '^$' comm -23 "$scratch/with" "$scratch/without"
}

# python_suites NAME PYTHON ROUTINE...: the last are those that only some versions of SciPy call.
python_suites() {
    linalg "$1" "$2" numpy {d,z}{gemm,gesv,getrf,potrf,geqrf} dorgqr zungqr dsyrk dsyevd zheevd \
        {d,z}{gesdd,gelsd}
    linalg "$1" "$2" scipy {s,d,c,z}{gemm,getrf,potrf,geqrf,trtrs} dgetrs dormqr dgels dtrsm \
        dsy{ev,evd,evr,evx,gv,gvd,gvx,gst} zhe{ev,evd,evr,evx,gvd,gvx,gst} \
        {d,z}{gesdd,gesvd,gelsd,gelss,sytrf} zhetrf "${@:3}"
}

debian() {
    python_suites debian /usr/bin/python3 {d,z}sysv zhesv
}

wheels() {
    local python
    python=${PYTHON:-$(create_python_environment "$build/wheels" numpy scipy pytest hypothesis)}
    python_suites wheels "$python"
    TEST_NB=auto check 0 '^$' suite "$logs/clients.wheels.large.log" \
        offloading "$python" -m pytest --pyargs numpy.linalg scipy.linalg -k "$large_blocks"
    check 0 '^$' offloaded dgemm
}

netlib() {
    testing/dropin/netlib.sh "$build" full
    check 0 '' test $? = 0
}

scalapack() {
    TEST_MPI_TIMEOUT=900 testing/mpi/scalapack_testers.sh "$build" full
    check 0 '' test $? = 0
}

(($# > 0)) || set -- octave r julia debian wheels netlib scalapack
for client; do
    case $client in
    octave | r | julia | debian | wheels | netlib | scalapack) "$client" ;;
    *) echo "$0: unknown client '$client'" >&2 && exit 2 ;;
    esac
    echo "$client: done after $SECONDS s"
done
check_status
