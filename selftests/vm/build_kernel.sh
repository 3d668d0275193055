#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Build a kernel with the options in some files, and lay it out as unpack.sh does Debian's.
#
#   build_kernel.sh SOURCE.tar.xz DIR CONFIG...
set -euo pipefail

dir=$(realpath -m "$2")
config=$dir/options
tree=$dir/headers

# Not with the variables of the make that called us.
kbuild() {
	env -u MAKEFLAGS -u O make -s -C "$tree" -j"$(nproc)" "$@"
}

echo "Building a kernel in $dir; this takes a while, once" >&2
if [ ! -d "$tree" ]; then
	mkdir -p "$dir/unpacking"
	tar -C "$dir/unpacking" -xf "$1" --strip-components=1
	mv "$dir/unpacking" "$tree"
fi

cat "${@:3}" > "$config"
kbuild KCONFIG_ALLCONFIG="$config" allnoconfig
if grep ^CONFIG_ "$config" | grep -vxFf "$tree/.config" >&2; then
	echo "This kernel's Kconfig did not take the options above" >&2
	exit 1
fi
kbuild bzImage modules
kbuild INSTALL_MOD_PATH="$dir" DEPMOD=true modules_install

release=$(kbuild kernelrelease)
ln -sf headers/arch/x86/boot/bzImage "$dir/vmlinuz"
ln -sfn "lib/modules/$release" "$dir/modules"
echo "$release" > "$dir/release"
