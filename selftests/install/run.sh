#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# make test-install: in a Debian guest for each kernel, install the packages, reboot,
# crash, and find the trace. inside.sh is the guest's part.
#
#   run.sh KERNEL...
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$here/../..")/.build
sudo=()
[ "$EUID" = 0 ] || sudo=(sudo)

run_kernel() {
	local root=$build/packages/debian-$1 out=$build/results/install/$1 release

	release=$(< "$build/kernels/$1/release")
	if [ ! -e "$root/made" ] || [ ! -e "$root/boot/vmlinuz-$release" ]; then
		"${sudo[@]}" "$here/root.sh" "$release" "$root" >&2 || return
	fi
	rm -rf "$out"
	mkdir -p "$out"
	"${sudo[@]}" "$here/disk.sh" "$release" "$root" "$out" "$build"/deb/*.deb >&2 || return
	"$here/../vm/run.sh" -n -k "$1" -m 1024 -t 3000 -o "$out" --disk "$out" \
		-a 'crashkernel=384M-:128M systemd.show_status=0' \
		--expect 'NULL pointer dereference|Oops: 0002|Kernel panic' "$here/inside.sh" ||
		return
	rm "$out/disk"
}

status=0 number=0
echo "1..$#"
for kernel; do
	SECONDS=0 verdict=ok
	run_kernel "$kernel" || verdict='not ok' status=1
	echo "$verdict $((++number)) - install $kernel # $SECONDS s"
done
exit $status
