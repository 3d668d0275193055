#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Build the Debian packages into a folder, from a copy of the tree.
#
#   deb.sh DIR
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
version=$(sed -n 's/.*KTRACE_VERSION "\(.*\)"/\1/p' "$top/uapi/ktrace/version.h")
copy=$1/ktrace-$version

rm -rf "$copy" "$1"/ktrace*.{deb,buildinfo,changes}
mkdir -p "$copy"
cp -r "$top"/{Documentation,Kbuild,kmod,tools,uapi,tools/packaging/debian} "$copy"
cat > "$copy/debian/changelog" << EOF
ktrace ($version) unstable; urgency=medium

  * ktrace $version.

 -- $(sed -n 's/^Maintainer: //p' "$copy/debian/control")  $(date -R)
EOF
# Our make's variables and jobs are not for that one.
(cd "$copy" && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign)
rm -r "$copy"
ls "$1"/*.deb
