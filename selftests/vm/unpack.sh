#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Download Debian packages and unpack them into a folder, without installing
# them: a kernel package would rewrite /boot, and the others start services.
#
#   unpack.sh kernel FLAVOUR DIR   image, modules and headers: 6.1, 6.12, 6.12-rt
#   unpack.sh source DIR           kselftest's harness and runner, and checkpatch
#   unpack.sh packages DIR NAME... those packages as they are
set -euo pipefail

# The archive drops old versions, so follow the metapackages.
depends() {
	apt-cache depends "$1" | awk -v want="$2" \
		'$1 == "Depends:" && $2 ~ want { print $2; exit }'
}

# unpack DIR NAME...
unpack() {
	local dir=$1 deb

	shift
	echo "Unpacking into $dir (not installing): $*" >&2
	rm -rf "$dir"
	mkdir -p "$dir/debs"
	(cd "$dir/debs" && apt-get -qq -o APT::Sandbox::User=root download "$@")
	for deb in "$dir"/debs/*.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -r "$dir/debs"
}

kernel() {
	local dir suffix=-$1-amd64 image headers release

	dir=$(realpath -m "$2")
	[ "$1" != 6.1 ] || suffix=-amd64
	image=$(depends "linux-image$suffix" '^linux-image-')
	headers=$(depends "linux-headers$suffix" '^linux-headers-')
	if [ -z "$image" ] || [ -z "$headers" ]; then
		echo "apt knows no linux-image$suffix: this needs Debian 12 with" \
			"its security archive, and 'apt-get update'" >&2
		exit 1
	fi
	release=${image#linux-image-}
	unpack "$dir" "$image" "$headers" "$(depends "$headers" -common)" \
		"$(depends "$headers" '^linux-kbuild-')"

	# The headers name each other by absolute path.
	sed -i "s| /usr/src/| $dir/usr/src/|" "$dir/usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" "$dir/headers"
	ln -s "boot/vmlinuz-$release" "$dir/vmlinuz"
	ln -s "$(cd "$dir" && find . -type d -path "*/modules/$release")" "$dir/modules"
	echo "$release" > "$dir/release"
}

source_tools() {
	unpack "$1" linux-source-6.12
	mv "$1"/usr/src/linux-source-6.12.tar.xz "$1/linux.tar.xz"
	rm -r "${1:?}/usr"
	tar -C "$1" -xf "$1/linux.tar.xz" --strip-components=1 --wildcards \
		'*/tools/testing/selftests/kselftest*' \
		'*/tools/testing/selftests/lib.mk' \
		'*/tools/testing/selftests/run_kselftest.sh' \
		'*/scripts/checkpatch.pl' '*/scripts/spelling.txt' \
		'*/scripts/const_structs.checkpatch'
}

case ${1-} in
kernel)   kernel "$2" "$3" ;;
source)   source_tools "$2" ;;
packages) unpack "${@:2}" ;;
*)        sed -n 's/^#   /usage: /p' "$0" >&2; exit 2 ;;
esac
