#!/bin/bash
# A matrix that is copied column by column is copied in parallel, and no other copy is.
. testing/dropin/common.sh
cd "$scratch" || exit
unset OPENBLAS_NUM_THREADS OMP_NUM_THREADS MKL_NUM_THREADS
shared=some
(($(nproc) > 1)) || shared=all

# build_with NAME INTEGER SIZE
build_with() {
    flags=(-DCOPY="$1" -DINTEGER="$2" -DSIZE="$3" -lm)
    compile columns "${flags[@]}" -DLIBRARY -shared -fPIC && mv columns libcolumns.so
    compile columns "${flags[@]}" -L. -lcolumns -Wl,-rpath,"$scratch"
}

for spelling in 'scopy_ int32_t 4' 'scipy_ccopy_ int32_t 8' 'zcopy_64_ int64_t 16' 'scipy_dcopy_64_ int64_t 8'; do
    # shellcheck disable=SC2086
    build_with $spelling
    check 0 "^right, $shared\$" "$hyla" run --devices none ./columns transpose
done
check 0 '^right, all$' "$hyla" run --offload never ./columns transpose
for variable in {OMP,OPENBLAS,HYLA}_NUM_THREADS; do
    check 0 '^right, all$' env "$variable=1" "$hyla" run --devices none ./columns transpose
done
check 0 "^right, $shared\$" env OMP_NUM_THREADS=1 "$hyla" run --num-threads 2 --devices none ./columns transpose
for way in pause shift backward short; do
    check 0 '^right, all' "$hyla" run ./columns $way
done

# Such a copy saves enough time to start the devices in the background.
if [[ $shared == some ]]; then
    check 0 'emu\.so' env LD_DEBUG=files "$hyla" run --reproducible 0 --devices emu ./columns transpose
fi

# With no library, Hyla makes every copy itself.
compile columns "${flags[@]}" -L"$build/lib" -Wl,-rpath,"$build/lib" -lhyla_lapack
for way in transpose shift backward short; do
    check 0 '^right, none$' ./columns $way
done

check_status
