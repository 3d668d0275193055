#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Make a disk for vm/run.sh --disk from root.sh's folder. Needs root.
#
#   disk.sh RELEASE ROOT DIR DEB...
#
# The guest has no network, so it gets what the packages say that they depend on.
set -euo pipefail

here=$(dirname "$0") release=$1 root=$2 out=$3

for deb in "${@:4}"; do
	DEBIAN_FRONTEND=noninteractive LC_ALL=C chroot "$root" \
		apt-get -qq -y --no-install-recommends satisfy \
		"$(dpkg-deb -f "$deb" Depends | sed -E 's/, ktrace[^,]*//')"
done
chroot "$root" apt-get clean

install "$here/job.sh" "$root/usr/local/sbin/job"
mkdir -p "$root/etc/systemd/system/multi-user.target.wants"
cat > "$root/etc/systemd/system/job.service" << EOF
[Unit]
After=multi-user.target
[Service]
ExecStart=/usr/local/sbin/job
EOF
ln -sf ../job.service "$root/etc/systemd/system/multi-user.target.wants"
for unit in serial-getty@.service getty@.service apt-daily.timer apt-daily-upgrade.timer; do
	ln -sf /dev/null "$root/etc/systemd/system/$unit"
done

mke2fs -q -t ext4 -d "$root" "$out/disk" 4G
cp "$root/boot/vmlinuz-$release" "$out/vmlinuz"
cp "$root/boot/initrd.img-$release" "$out/initramfs"
chown --reference="$out" "$out"/*
