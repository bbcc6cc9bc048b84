#!/bin/sh
# usage: make-deb.sh ROOT FOLDER
# Packs what `make install` has put under ROOT, and leaves the package in FOLDER.
set -eu
umask 022

root=$(realpath "$1") folder=$2
binary=$root/usr/bin/prof
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Without its symbols, prof could not profile itself.
strip --strip-debug "$binary"
gzip -9n "$root"/usr/share/man/*/*
mkdir -p "$root/DEBIAN" "$root/usr/share/doc/prof" "$scratch/debian"
gzip -9nc Documentation/CHANGELOG.md >"$root/usr/share/doc/prof/changelog.gz"
touch "$scratch/debian/control"
depends=$(cd "$scratch" && dpkg-shlibdeps -O "$binary")
capstone=$(pkg-config --modversion capstone)

cat >"$root/DEBIAN/control" <<EOF
Package: prof
Version: $("$binary" version | cut -d ' ' -f 3)
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: ${depends#*=}
Recommends: libpfm4, libdebuginfod1, libcapstone${capstone%%.*}, man-db, less
Section: devel
Priority: optional
Description: Linux profiler with perf's commands and file format
 It records and counts events, shows profiles, flame graphs and scheduling
 delays, and reads the recordings of perf.
EOF
chmod -R u=rwX,go=rX "$root"
dpkg-deb --root-owner-group --build "$root" "$folder"
