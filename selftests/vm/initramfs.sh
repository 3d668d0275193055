#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Write the initramfs of a kernel that unpack.sh has put in a folder.
#
#   initramfs.sh DIR
set -euo pipefail

dir=$(realpath "$1")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

mkdir "$root"/{bin,dev,proc,sys,host,modules}
if [[ $dir == *-arm64?(-16k) ]]; then
	cp "$dir/../../packages/arm64/usr/bin/busybox" "$root/bin"
else
	cp /bin/busybox "$root/bin"
fi
cp "$(dirname "$0")/init" "$root"

# In the order of loading. Those that are not found are built in.
number=10
for name in virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci \
	virtio_console netfs fscache 9pnet 9pnet_virtio 9p overlay; do
	file=$(find "$dir/modules/" -name "$name.ko" -o -name "$name.ko.xz")
	[ -z "$file" ] || xz -dcf "$file" > "$root/modules/$number-$name.ko"
	number=$((number + 1))
done

(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) > "$dir/initramfs"
