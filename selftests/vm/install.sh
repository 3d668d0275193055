#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Install the Debian packages that some jobs need and this machine lacks.
#
#   install.sh build|deb|rpm|demo|test|root|kernel|fuzz|lint|bench|bench-here...
#   install.sh list guest-root   print those that an arm64 guest is made of
set -euo pipefail

libraries=(libc6-dev libnl-genl-3-dev libglib2.0-dev libcapstone-dev libbpf-dev libelf-dev libdw-dev
	libtraceevent-dev libtracefs-dev zlib1g-dev liblzo2-dev libsnappy-dev libzstd-dev liblzma-dev
	liblz4-dev libbz2-dev libjansson-dev)
build=(gcc make pkgconf "${libraries[@]}" pahole python3-docutils kmod)
# Debian 12's kernels are built by gcc-12. patchelf lets Debian 13's programs run from .build.
kernels=(gcc-12 xz-utils patchelf)
# What the unpacked lttng-tools links to, and the tracer of the program that it records.
lttng=(liblttng-ctl-dev liblttng-ust-dev libpopt0 libxml2 libkmod2)
guest=("${kernels[@]}" busybox-static cpio jq)
fuzz=(clang libclang-rt-dev)

if [ "$*" = 'list guest-root' ]; then
	echo base-files base-passwd bash dash coreutils findutils diffutils grep sed mawk gzip xz-utils \
		zstd tar util-linux mount bsdutils procps kmod busybox-static jq kexec-tools \
		libc-bin e2fsprogs dmsetup strace trace-cmd perl-base time babeltrace2 "${libraries[@]}"
	exit
fi

wanted=()
for job; do
	case $job in
	build) wanted+=("${build[@]}") ;;
	deb)   wanted+=(build-essential debhelper dh-dkms) ;;
	rpm)   wanted+=(rpm) ;;
	root)  wanted+=(debootstrap e2fsprogs) ;;
	demo)  wanted+=("${guest[@]}") ;;
	fuzz)  wanted+=("${fuzz[@]}") ;;
	test)  wanted+=("${guest[@]}" "${lttng[@]}" "${fuzz[@]}" babeltrace2 perl python3 spin zstd bzip2 lz4
		bash-completion bsdutils dmsetup git e2fsprogs time strace trace-cmd) ;;
	kernel) wanted+=(bc bison flex libssl-dev) ;;
	bench) wanted+=("${guest[@]}" clang babeltrace2 time trace-cmd) ;;
	bench-here) wanted+=(xz-utils jq clang babeltrace2 time trace-cmd) ;;
	lint)  wanted+=("${kernels[@]}" git perl shellcheck sparse clang-tidy) ;;
	*)     sed -n 's/^#   /usage: /p' "$0" >&2; exit 2 ;;
	esac
done

if ! command -v apt-get > /dev/null; then
	echo "This needs Debian 12 or 13, with these packages: ${wanted[*]}" >&2
	exit 1
fi

if [[ $HOSTTYPE != x86_64 && " $* " =~ \ (demo|test|lint|bench)\  ]]; then
	echo "The guests and the linters run on x86-64 only. Here, use 'make' or 'make deb'." >&2
	exit 1
fi

missing=()
for package in "${wanted[@]}"; do
	[[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2> /dev/null) == installed* ]] ||
		missing+=("$package")
done

apt_get() {
	local sudo=()

	[ "$EUID" = 0 ] || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

# apt.sh learns the mirror from the lists.
if [ ${#missing[@]} != 0 ] || [ -z "$(apt-get indextargets)" ]; then
	echo "Updating apt's package lists" >&2
	apt_get update
fi
if [ ${#missing[@]} != 0 ]; then
	echo "Installing Debian packages: ${missing[*]}" >&2
	apt_get install -y --no-install-recommends "${missing[@]}"
fi
