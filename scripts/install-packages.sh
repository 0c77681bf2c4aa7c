#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing. Without root, prints the command.
# It looks for the tools themselves, so that those installed by other means count too.
# Groups after --optional are skipped, with a warning, if they cannot be installed.
# With --check, it only names the missing ones.
set -eu

usage() {
    echo "usage: $0 [--check] [--optional] build|mpi|opencl|pocl|test|clients|platforms|lint|python|deb..." >&2
    exit 2
}

missing='' optional='' only_check=''

# require_package PACKAGE PROBE...: the package is missing if the probe fails.
require_package() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

has_library() {
    "${PKG_CONFIG:-pkg-config}" --exists "$1"
}

has_starpu() {
    has_library starpu-1.4 || has_library starpu-1.3
}

has_file() {
    ls /usr/lib/*/"$1"
}

has_compilers() {
    echo '#include <stdio.h>' | ${CC:-cc} -E - && ${CXX:-g++} --version
}

# OpenBLAS's own builds contain it.
has_lapacke() {
    has_library lapacke || ls "$("${PKG_CONFIG:-pkg-config}" --variable=includedir openblas)/lapacke.h"
}

[ $# -gt 0 ] || usage
while [ $# -gt 0 ]; do
    group=$1
    shift
    case $group in
    --check) only_check=yes ;;
    --optional)
        optional=$*
        break
        ;;
    build)
        require_package build-essential has_compilers
        require_package pkg-config "${PKG_CONFIG:-pkg-config}" --version
        require_package libstarpu-dev has_starpu
        require_package libhwloc-dev has_library hwloc
        require_package libopenblas-dev has_library openblas
        require_package liblapacke-dev has_lapacke
        ;;
    test)
        # An empty FC leaves Fortran out.
        [ -z "${FC-gfortran}" ] || require_package gfortran command -v "${FC:-gfortran}"
        require_package jq command -v jq
        require_package git command -v git
        require_package openssh-client command -v ssh
        require_package libwrap0 has_file libwrap.so.0
        require_package cmake command -v cmake
        require_package environment-modules ls /usr/bin/modulecmd
        require_package libblas-test has_file blas/xblat3d
        require_package liblapack-test has_file lapack/xlintstd
        require_package libblas3 has_file blas/libblas.so.3
        require_package liblapack3 has_file lapack/liblapack.so.3
        require_package libblas64-3 has_file blas64/libblas64.so.3
        require_package liblapack64-3 has_file lapack64/liblapack64.so.3
        ;;
    mpi)
        [ "${MPI:-}" != no ] || continue
        if [ "${MPI:-}" = mpich ]; then
            require_package libmpich-dev has_library mpich
            require_package mpich command -v mpirun.mpich
            require_package libscalapack-mpich-dev has_library scalapack-mpich
            continue
        fi
        require_package libopenmpi-dev has_library "${MPI:-mpi-c}"
        require_package openmpi-bin command -v mpirun
        require_package libscalapack-openmpi-dev has_library scalapack-openmpi
        require_package scalapack-mpi-test has_file scalapack/openmpi-tests/xdlu
        require_package hpcc command -v hpcc
        require_package iproute2 command -v ip
        ;;
    opencl)
        [ "${OPENCL:-}" != no ] || continue
        require_package ocl-icd-opencl-dev has_library OpenCL
        require_package libclblast-dev has_library clblast
        ;;
    pocl) [ "${OPENCL:-}" = no ] || require_package pocl-opencl-icd ls /etc/OpenCL/vendors/pocl.icd ;;
    platforms)
        require_package debootstrap ls /usr/sbin/debootstrap
        require_package debian-archive-keyring ls /usr/share/keyrings/debian-archive-keyring.gpg
        ;;
    clients)
        for module in numpy scipy pytest hypothesis; do
            require_package "python3-$module" /usr/bin/python3 -c "import $module"
        done
        require_package octave command -v octave-cli
        require_package r-base-core command -v Rscript
        ;;
    deb) require_package dpkg-dev command -v dpkg-shlibdeps ;;
    lint)
        require_package clang-format command -v clang-format
        require_package clang-tidy command -v clang-tidy
        require_package shellcheck command -v shellcheck
        ;;
    python) require_package python3-venv python3 -c 'import ensurepip' ;;
    *) usage ;;
    esac
done

# run_apt_get ARGUMENT...: retries for up to 15 minutes while another process holds a lock of dpkg
# or apt. The option DPkg::Lock::Timeout would not cover the locks of the lists and the archives.
run_apt_get() {
    attempt_count=0
    until errors=$($as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1 >&3); do
        attempt_count=$((attempt_count + 1))
        lock=$(echo "$errors" | sed -n 's/^E: Could not get lock //p')
        if [ -z "$lock" ] || [ $attempt_count -gt 900 ]; then
            echo "$errors" >&2
            return 1
        fi
        [ $attempt_count -gt 1 ] || echo "Waiting for the lock $lock" >&2
        sleep 1
    done 3>&1
    [ -z "$errors" ] || echo "$errors" >&2
}

install_missing() {
    if ! command -v apt-get >/dev/null; then
        echo "Not found:$missing (as Debian names them)." >&2
        echo "docs/install.md says how to get them. Going on without." >&2
        return
    fi

    install="apt-get install -y --no-install-recommends$missing"
    echo "Missing packages:$missing"
    if [ -n "$only_check" ]; then
        echo "    sudo apt-get update && sudo $install"
        exit 1
    elif [ "$(id -u)" = 0 ]; then
        as_root=
    elif sudo -n true 2>/dev/null || { [ -t 0 ] && command -v sudo >/dev/null && sudo -v; }; then
        as_root=sudo
    else
        echo "Installing them needs root:" >&2
        echo "    sudo apt-get update && sudo $install" >&2
        exit 1
    fi

    echo "Installing them: ${as_root:+$as_root }$install"
    # One unreachable source fails the update, but seldom the installation.
    run_apt_get update || true
    # shellcheck disable=SC2086 # a list of arguments
    run_apt_get ${install#apt-get }
}

[ -z "$missing" ] || install_missing
# shellcheck disable=SC2086 # a list of groups
[ -z "$optional" ] || "$0" $optional || echo "They are optional, so the build goes on without." >&2
