#!/bin/sh
# Packs what `make deb` has installed in STAGE/debian/hyla.
#
#     scripts/make-deb.sh STAGE VERSION OUTPUT_FOLDER
set -eu
version=$2
output=$(realpath "$3")
cd "$1"
root=debian/hyla

mkdir -m 755 $root/DEBIAN
find $root/usr -type d -exec chmod 755 {} +
find $root/usr/bin $root/usr/lib -type f \( -path '*/bin/*' -o -name '*.so*' \) \
    -exec strip --strip-unneeded {} +
mv $root/usr/share/doc/hyla/LICENSE $root/usr/share/doc/hyla/copyright
echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers

# The plug-ins are left out: Hyla works without what they need. It opens OpenBLAS at run time.
printf 'Source: hyla\n\nPackage: hyla\nArchitecture: any\n' >debian/control
depends=$(dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -xhyla \
    $root/usr/bin/* $root/usr/lib/lib*.so."$version")

cat >$root/DEBIAN/control <<END
Package: hyla
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk $root/usr | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Recommends: libopenblas-dev, liblapacke-dev
Section: math
Priority: optional
Description: LAPACK's factorizations and level-3 BLAS on GPUs and CPU cores
 The libraries, headers and programs of Hyla. "hyla run" offloads the large
 BLAS and LAPACK calls of an unchanged program.
END
package=$output/hyla_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group -Zgzip --build $root "$package" >/dev/null
echo "$package"
