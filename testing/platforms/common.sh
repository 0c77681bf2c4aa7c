# shellcheck shell=bash
# Helpers for the platforms' scripts. Each stops at the first command that fails.
set -euxo pipefail
directory=${1:?usage: $0 DIRECTORY}
platform=$(basename "$0" .sh)
export OPENBLAS_NUM_THREADS=1

# The tests of the schedule: dependencies, recovery, and life in a process.
# shellcheck disable=SC2034 # for the scripts that source this
schedule='^(stress|graphs|graph_programs|recovery|answers|guest|process|starpu_host.sh|dropin-life|locality)$'

# Starts the calling script again in /hyla of a new Debian 13 that has only make, and exits with its
# status. There it does nothing.
reexecute_in_debian13() {
    [[ ! -e /.hyla-platform ]] || return 0
    ((EUID == 0)) || exec sudo "$0" "$directory"
    local base=$directory/debian13 root=$directory/$platform.root status=0
    if [[ ! -e $base/.hyla-platform ]]; then
        rm -rf --one-file-system "$base"
        unshare --mount /usr/sbin/debootstrap --variant=minbase --include=make trixie "$base"
        echo force-unsafe-io >"$base/etc/dpkg/dpkg.cfg.d/quickly"
        touch "$base/.hyla-platform"
    fi
    rm -rf --one-file-system "$root"
    cp -a "$base" "$root"
    cp -L /etc/{hosts,resolv.conf} "$root/etc"
    # pip must trust what this machine does, such as a site's proxy.
    [[ ! -d /usr/local/share/ca-certificates ]] || cp -rL /usr/local/share/ca-certificates "$root/usr/local/share"
    mkdir "$root/hyla"
    make dist CUDA=no BUILD="$root/tmp"
    tar -xf "$root"/tmp/hyla-*.tar.gz --strip-components=1 -C "$root/hyla"
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --mount sh -ec 'mount --rbind "$1" "$1"
        for d in dev proc sys; do mount --rbind /$d "$1/$d"; done
        exec chroot "$1" env -C /hyla -u TMPDIR PATH=/usr/sbin:/usr/bin HOME=/root LC_ALL=C "$2" /tmp' \
        - "$root" "testing/platforms/$platform.sh" || status=$?
    ((status != 0)) || rm -rf --one-file-system "$root"
    exit $status
}

install_packages() {
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# install_from_conda PREFIX PACKAGE...
install_from_conda() {
    [[ -d $1/conda-meta ]] || micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}"
}

build() {
    make -j"$(nproc)" WERROR=1 "$@" >/dev/null
}
