#!/bin/bash
# Leaves the objects of stock HPL in FOLDER, unless they are there. The sources are those inside
# Debian's hpcc, which apt fetches with lists of its own. A tarball put in FOLDER is used instead.
#
#     testing/mpi/hpl/build.sh FOLDER
set -eu
shopt -s nullglob
mkdir -p "${1:?usage: $0 FOLDER}"
cd "$1"
[[ ! -e driver.o ]] || exit 0

fetch() {
    local own=(-qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o Dir::State::Lists="$PWD/apt" -o Dir::Cache="$PWD/apt")
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mkdir -p apt/partial
    # shellcheck disable=SC2016 # the fields are apt's
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        "Release: $release" | grep -E '/(debian|ubuntu)[^ ]* [^ ]+ (main|universe)$' |
        sort -u >sources.list
    apt-get "${own[@]}" update
    apt-get "${own[@]}" source --download-only --tar-only hpcc
    rm -r apt sources.list
}

trap 'echo "HPL was not built. With no apt or network, put hpcc_*.orig.tar.gz in $PWD." >&2' ERR
set -E
compgen -G 'hpcc_*.orig.tar.*' >/dev/null || fetch
tar -xf hpcc_*.orig.tar.* --strip-components=1 --wildcards '*/hpl/include' '*/hpl/src' '*/hpl/testing'

# Two units compile much faster than 130. --wrap acts only between units, so the driver is apart.
# This HPL builds its datatypes with functions that MPI 3 has removed, so it is told to use none.
read -ra mpi < <("${PKG_CONFIG:-pkg-config}" --cflags "${MPI:-mpi-c}")
compile() {
    printf '#include "%s"\n' "${@:2}" |
        cc -std=gnu99 -w "${HPL_OPTIMIZATION:--O0}" -DHPL_CALL_CBLAS -DHPL_NO_MPI_DATATYPE \
            -I. -Ihpl/include "${mpi[@]}" -x c -c - -o "$1"
}
compile library.o hpl/src/*/*.c hpl/testing/{matgen,pmatgen,ptimer}/*.c
compile driver.o hpl/testing/ptest/*.c
