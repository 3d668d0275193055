#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Download Debian packages and unpack them into a folder, without installing
# them: a kernel package would rewrite /boot, and the others start services.
#
#   unpack.sh kernel NAME DIR      image, modules and headers: 5.10, 6.1, 6.12, 6.12-rt, 6.18,
#                                  newest, 6.1-arm64, 6.12-arm64, 6.12-arm64-16k, newest-arm64
#   unpack.sh debug NAME DIR       the vmlinux, with DWARF, of the kernel in DIR's parent
#   unpack.sh has NAME             does the archive still have that kernel, with headers?
#   unpack.sh programs SUITE DIR NAME...   with the libraries that they need, to run from there
#   unpack.sh arm64 DIR NAME...    a root of Debian 13, to compile against and for guests
#   unpack.sh source DIR           kselftest's harness and runner, and checkpatch
#   unpack.sh newest-source FILE   the source of the newest kernel, as a tarball
#   unpack.sh packages DIR NAME... packages of this machine's suite, as they are
set -euo pipefail

# shellcheck source=selftests/vm/apt.sh
. "$(dirname "$0")/apt.sh"
trixie=$(realpath -m "$(dirname "$0")/../../.build/packages/trixie")

# add DIR NAME...
add() {
	local dir=$1 deb

	shift
	echo "Unpacking $1 and what it needs into $dir (not installing)" >&2
	mkdir -p "$dir/debs"
	(cd "$dir/debs" && apt-get -qq -o APT::Sandbox::User=root download "$@")
	for deb in "$dir"/debs/*.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -r "$dir/debs"
}

unpack() {
	rm -rf "$1"
	add "$@"
}

# relink ROOT DIR...: make the programs there run with ROOT's libraries, on any host.
relink() {
	local libraries=$1/usr/lib/x86_64-linux-gnu program

	shift
	find "$@" -type f -perm -u+x ! -name '*.so*' | while read -r program; do
		patchelf --print-interpreter "$program" &> /dev/null || continue
		patchelf --force-rpath --set-rpath "$libraries" "$program"
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
	done
}

# Set $suite, $foreign and $headers. The archive drops old versions, so follow the metapackages.
find_kernel() {
	case $1 in
	5.10) suite=bullseye ;;
	6.1-arm64 | 6.1 | 6.12 | 6.12-rt) suite=bookworm ;;
	*)    suite=trixie ;;
	esac
	[[ $1 == *-arm64* ]] && foreign=arm64 || foreign=''
	use_suite $suite "$foreign"
	case $1 in
	6.*-arm*)   headers=$(depends "linux-headers-${1#*-}" ^linux-headers-) ;;
	newest-*)   headers=$(depends "linux-headers-${1#*-}/trixie-backports" ^linux-headers-) ;;
	5.10 | 6.1) headers=$(depends linux-headers-amd64 ^linux-headers-) ;;
	6.12 | *rt) headers=$(depends "linux-headers-$1-amd64" ^linux-headers-) ;;
	newest)     headers=$(depends linux-headers-amd64/trixie-backports ^linux-headers-) ;;
	*)          headers=$(apt-cache pkgnames "linux-headers-$1." |
			sed -n '/+deb[0-9]*-amd64$/p' | sort -V | tail -n 1) ;;
	esac || true
	[ -n "$headers" ] || { echo "Debian's archive has no headers of the kernel '$1'" >&2; exit 1; }
}

kernel() {
	local dir release packages

	dir=$(realpath -m "$2")
	find_kernel "$1"
	release=${headers#linux-headers-}
	mapfile -t packages < <(for package in "linux-image-$release" "$headers"; do
		echo "$package"
		depends "$package" '^linux-(base-[0-9]|binary|modules|kbuild|headers)'
	done | awk '!seen[$0]++')
	unpack "$dir" "${packages[@]}"
	# kbuild's programs run here.
	if [ -n "$foreign" ]; then
		use_suite $suite
		add "$dir" "$(printf '%s\n' "${packages[@]}" | grep kbuild)"
	fi

	# The headers name each other by absolute path.
	sed -i -E "s|([ =])/usr/src/|\1$dir/usr/src/|" "$dir/usr/src/$headers/Makefile"
	if [ $suite = trixie ]; then
		relink "$trixie" "$dir"/usr/lib/linux-kbuild-*
		ln -sr "$trixie/usr/bin" "$dir/toolchain"
	elif [ "$1" = 5.10 ]; then
		# For both of these, a newer compiler does for the modules of the tests.
		sed -i 's/gcc-10$/gcc-12/' "$dir/usr/src/$headers/.kernelvariables"
	elif [ -n "$foreign" ]; then
		sed -i 's/\$(CROSS_COMPILE)gcc-12$/$(CROSS_COMPILE)gcc-14/; $a override CROSS_COMPILE = aarch64-linux-gnu-' \
			"$dir/usr/src/$headers/.kernelvariables"
	fi
	ln -s "usr/src/$headers" "$dir/headers"
	ln -s "$(cd "$dir" && find . -type f -name 'vmlinuz*' | sed -n 1p)" "$dir/vmlinuz"
	ln -s "$(cd "$dir" && find . -type d -path "*/modules/$release")" "$dir/modules"
	echo "$release" > "$dir/release"
}

debug_info() {
	find_kernel "$1"
	mkdir -p "$2"
	cd "$2"
	# The archive may have a later kernel than the one that was unpacked.
	apt-get -qq -o APT::Sandbox::User=root download "linux-image-$(< ../release)-dbg"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO --occurrence --wildcards '*/boot/vmlinux-*' > part || [ -s part ]
	rm ./*.deb
	mv part vmlinux
}

programs() {
	local packages

	use_suite "$1"
	mapfile -t packages < <(with_dependencies "${@:3}")
	unpack "$2" "$3" "${packages[@]}"
	mkdir -p "$2"/usr/{sbin,libexec}
	relink "$(realpath "$2")" "$2"/usr/{bin,sbin,libexec}
	touch "$2/unpacked"
}

# No package's script runs, so this makes what a guest misses of theirs.
arm64_root() {
	local packages

	use_suite trixie arm64
	mapfile -t packages < <(with_dependencies "${@:2}")
	unpack "$1" "$2" "${packages[@]}"
	cp "$1/usr/share/base-passwd/passwd.master" "$1/etc/passwd"
	cp "$1/usr/share/base-passwd/group.master" "$1/etc/group"
	ln -s mawk "$1/usr/bin/awk"
	mkdir -p "$1"/{dev,proc,run,sys,tmp,mnt}
	touch "$1/unpacked"
}

source_tools() {
	use_suite bookworm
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

newest_source() {
	use_suite trixie
	unpack "$1.unpacked" "$(depends linux-source/trixie-backports ^linux-source-)"
	mv "$1.unpacked"/usr/src/linux-source-*.tar.xz "$1"
	rm -r "$1.unpacked"
}

case ${1-} in
kernel)   kernel "$2" "$3" ;;
debug)    debug_info "$2" "$3" ;;
has)      find_kernel "$2" ;;
programs) programs "${@:2}" ;;
arm64)    arm64_root "${@:2}" ;;
source)   source_tools "$2" ;;
newest-source) newest_source "$2" ;;
packages) unpack "${@:2}" ;;
*)        sed -n 's/^#   /usage: /p' "$0" >&2; exit 2 ;;
esac
