#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Build the RPM packages into a folder. Options go to rpmbuild.
#
#   rpm.sh DIR [OPTION...]
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
version=$(sed -n 's/.*KTRACE_VERSION "\(.*\)"/\1/p' "$top/uapi/ktrace/version.h")
dir=$(realpath -m "$1")

rm -rf "$dir"/{BUILD,RPMS,SRPMS}
mkdir -p "$dir/SOURCES"
tar -C "$top" -czf "$dir/SOURCES/ktrace-$version.tar.gz" --transform "s|^|ktrace-$version/|" \
	Documentation Kbuild kmod tools uapi
# Our make's variables and jobs are not for that one.
env -u MAKEFLAGS -u MAKELEVEL rpmbuild -bb --quiet --define "_topdir $dir" \
	--define "ktrace_version $version" "${@:2}" "$top/tools/packaging/ktrace.spec"
ls "$dir"/RPMS/*/*.rpm
