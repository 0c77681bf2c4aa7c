#!/bin/sh
# Prints, in one line, why this nvcc cannot build the CUDA back end; or nothing. A success is
# remembered in DIRECTORY.
#
#     scripts/probe-nvcc.sh DIRECTORY NVCC [FLAG...]
set -eu
directory=$1
shift
nvcc=$1

version=$("$nvcc" --version 2>/dev/null | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p')
if [ -z "$version" ]; then
    echo "$nvcc does not run"
    exit
elif [ "${version%.*}" -lt 12 ]; then
    echo "$nvcc is CUDA $version, and 12.0 or later is needed"
    exit
fi

key="$version $*"
[ "$(cat "$directory/nvcc.works" 2>/dev/null)" != "$key" ] || exit 0
mkdir -p "$directory"
printf '#include <%s>\n' cublas_v2.h cuda.h cmath thread >"$directory/probe.cu"
if errors=$("$@" -std=c++17 -c "$directory/probe.cu" -o "$directory/probe.o" 2>&1); then
    echo "$key" >"$directory/nvcc.works"
else
    reason=$(echo "$errors" | sed -n 's/^.*\(error\|fatal\) *\(:\|--\) *//p' | head -n 1 | cut -c 1-100)
    echo "CUDA $version fails here: $reason" | tr -d '"`$\134'
fi
