#!/bin/bash
# A user without root, whose StarPU and OpenBLAS are in a prefix that the loader does not know.
. testing/platforms/common.sh
reexecute_in_debian13

# The packages, and all that they need, are unpacked there instead of being installed.
prefix=/home/user/software
install_packages build-essential pkg-config
apt-get clean
install_packages --download-only libstarpu-dev libopenblas-pthread-dev liblapacke-dev
useradd --create-home user
for package in /var/cache/apt/archives/*.deb; do dpkg --extract "$package" /tmp/unpacked; done
mkdir -p $prefix/{include,lib/pkgconfig}
for part in include lib; do
    multiarch=/tmp/unpacked/usr/$part/$(gcc -print-multiarch)
    cp -a "$multiarch"/{.,openblas-pthread/.} $prefix/$part
done
cp -a /tmp/unpacked/usr/include/. $prefix/include
sed -Ei "s|/usr|$prefix|g; s|/$(gcc -print-multiarch)||g; s|/openblas-pthread||g; /^Requires.private/d" \
    $prefix/lib/pkgconfig/*.pc
chown -R user /hyla /home/user

run_as_user() {
    runuser -u user -- env HOME=/home/user "$@"
}

# check_private_libraries PROGRAM: from the prefix, with no help from the environment.
check_private_libraries() {
    run_as_user "$1" info | grep "OpenBLAS.*$prefix/lib/libopenblas"
    ldd "$1" | grep "libstarpu.* => $prefix/"
}

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
run_as_user make run
run_as_user make install PREFIX=/home/user/hyla
check_private_libraries build/bin/hyla
run_as_user /home/user/hyla/bin/hyla-test --quiet --sweep 500 --devices emu
PKG_CONFIG_PATH=/home/user/hyla/lib/pkgconfig
read -ra flags < <(pkg-config --libs hyla-lapack)
run_as_user cc -I$prefix/include testing/dropin/programs/complete.c "${flags[@]}" -o complete
run_as_user ./complete | grep right

# Nor do the system's take their place, once it has some.
install_packages libstarpu-dev libopenblas-dev
check_private_libraries /home/user/hyla/bin/hyla
