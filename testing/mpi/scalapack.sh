#!/bin/bash
# libhyla_scalapack, linked and preloaded: its names, its answers, its errors and its report.
. testing/mpi/scalapack/common.sh
calls=$build/test/mpi/scalapack

names=(p{s,d,c,z}{gemm,trsm,getrf,getrs,gesv,potrf,potrs,posv,geqrf}_)
names+=(p{s,d,c,z}{gesvd,gels,getri,potri,trtri,symm,syrk,syr2k,trmm}_
    p{s,d}{syev,syevd,syevr,syevx,sygvx,sygst,syngst,sytrd,orgqr,ormqr}_
    p{c,z}{heev,heevd,heevr,heevx,hegvx,hegst,hengst,hetrd,ungqr,unmqr,hemm,herk,her2k}_)
check 0 '^$' diff <(printf '%s\n' "${names[@]}" | sort) \
    <(nm --dynamic --defined-only --just-symbols "$library" | sort)
check 0 'Library soname: \[libhyla_scalapack\.so\.0\]' readelf --dynamic "$library"

check 0 ' 0 wrong' reporting on 4 "$calls" random "$([[ ${2:-} == sanitize ]] && echo 40 || echo 120)"
check 0 '^$' offloaded p{s,d,c,z}{getrf,gesv,potrf,posv,gemm}
check 1 '^$' grep -Eh 'unsupported|"p.*too_small|"p.(getrs|potrs|trsm)"' "$scratch"/report.*
check 0 ' 0 wrong' reporting on 4 "$calls" spoilt 200
for routine in getrf gesv potrf posv gemm; do
    check 0 '^$' reported "pd$routine" '"unsupported": [1-9]'
done
check 0 ' 0 wrong' reporting on 3 "$calls" known
check 0 '^$' reported pdgemm '"offloaded": 0.*"unsupported": 1'
check 1 '^$' grep -h '"pdgesv".*unsupported' "$scratch"/report.* # rank 2 called it from outside the grid
check 0 'pdgetrf failed with info = -1002.*pdgemm failed.* 0 wrong' on 2 "$calls" loss
[[ ${2:-} == sanitize ]] && { check_status; exit; }

# Loading it starts no thread, though loading MPICH does.
[[ $mpirun == *mpich ]] || check 0 $'^Threads:\t1$' env LD_PRELOAD="$library" grep Threads /proc/self/status

# The benchmark knows nothing of Hyla.
timer=$build/bin/scalapack-time
run=("$build/bin/hyla" run --scalapack --devices emu --nb 48)
check 0 '^pdgesv .*PASSED$' on 2 "$timer" pdgesv 100 8 2x1
check 2 'needs 4 ranks, not 1' on 1 "$timer" pdgesv 100 8 2x2
for routine in pdgesv pdpotrf pdgemm; do
    check 0 "^$routine .*PASSED$" reporting on 2 "${run[@]}" --offload always "$timer" $routine 100 8 1x2
    check 0 '^$' offloaded $routine
done

# With no device, a solve is not counted as offloaded, and neither is a factorization.
check 0 'PASSED$' reporting on 2 "${run[@]}" --offload always --devices none "$timer" pdpotrf 40 8 1x2
check 0 '^$' reported pdpotrf '"offloaded": 0.*"no_device": 2'
check 0 '^$' reported pdpotrs '"offloaded": 0.*"blas_on_host": 2'
check 0 'PASSED$' reporting on 2 "${run[@]}" "$timer" pdgesv 40 8 1x2
check 0 '^$' reported pdgesv '"offloaded": 0.*"too_small": 2'

# The routines that Hyla lacks are timed, and their inner calls belong to them.
check 0 '^right$' reporting on 1 "${run[@]}" "$build/test/mpi/scalapack-eigenvalues"
check 0 '^\[\["pdsyevd","pdsygvx","pzheevd"\],true,true\]$' jq -c '[(.passed_on | keys), .host_seconds < 1e-8,
    (.passed_on_seconds - (.passed_on | add) | fabs) < 1e-8]' "$scratch"/report.*

# PBLAS's own handler ends the job, with 1002 modulo 256.
check 234 'pdgemm failed with info = -1002' \
    on 2 "${run[@]}" --offload always --emu-fail 5 "$timer" pdgemm 100 8 1x2

# Relinked against an installed copy, and without the ScaLAPACK that it needs.
prefix=$scratch/prefix
unset MAKEFLAGS MAKELEVEL
check 0 '^Installed' make --no-print-directory --assume-old=all BUILD="$build" install PREFIX="$prefix"
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --libs hyla-scalapack)
link=("${CC:-cc}" -fopenmp "$build/obj/timing/scalapack/main.c.o" -Xlinker --as-needed -o "$scratch/linked")
check 0 '^$' "${link[@]}" "${flags[@]}" -lm
export HYLA_DEVICES=emu HYLA_OFFLOAD=always
check 0 'PASSED$' reporting on 2 "$scratch/linked" pdpotrf 40 8 2x1
check 0 '^$' offloaded pdpotrf pdpotrs
check 0 '^$' cc -I. testing/mpi/scalapack/alone.c "$library" -Wl,-rpath,"$build/lib" -o "$scratch/alone"
check 0 'pdpotrf failed .* no shared ScaLAPACK.*info = -1006$' "$scratch/alone"

check_status
