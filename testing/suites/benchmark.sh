#!/bin/bash
# timing/benchmark.py regenerates the selected tables of a page, and nothing else.
# shellcheck source=testing/suites/common.sh
source "$(dirname "$0")/common.sh"

page=$scratch/page.md
cat >"$page" <<'END'
Introduction.
<!-- benchmark first -->
```sh
hyla-time potrf --uplo L,U --n 64 --devices emu \
    --offload always --peers openblas --repeats 1
hyla-time geqrf --shape 90x40 --devices emu --offload always --peers none --repeats 1
```
Old first table.
<!-- end -->
<!-- benchmark host -->
```sh
hyla-time getrf --n 16 --devices none
```
Old host table.
<!-- end -->
<!-- benchmark other -->
```sh
echo text
```
<!-- end -->
Conclusion.
END
benchmark=(python3 timing/benchmark.py --program "$build/bin/hyla-time" "$page")

cp "$page" "$scratch/original.md"
check 1 "no part 'missing', only: first host other" "${benchmark[@]}" missing
check 1 'no call was offloaded' "${benchmark[@]}" host
check 1 "'echo text' is not a hyla-time command" "${benchmark[@]}" other
check 0 '^$' cmp "$page" "$scratch/original.md"

# The results of "first" are saved although "host" fails, and a second run replaces them.
check 1 'no call was offloaded' "${benchmark[@]}"
check 0 '^0$' awk '/Old first/ { count++ } END { print count + 0 }' "$page"
check 0 'offloaded' "${benchmark[@]}" first
number='[0-9.e+-]+'
check 0 "^\| Case \| n \| Hyla, ms \| TF \| Ratio to OpenBLAS \|
(\| --- ){5}\|
\| .dpotrf --uplo L. \| 64 (\| $number ){3}\|
\| .dpotrf --uplo U. \| 64 (\| $number ){3}\|
\| .dgeqrf. \| 40, m=90 (\| $number ){2}\|  \|\$" grep '^|' "$page"
check 0 '^Introduction.*Measured with Hyla .*emu.*OpenBLAS: version .*Old host table.*Conclusion.$' cat "$page"

check_status
