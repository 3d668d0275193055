#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# In a guest that counts instructions: what the preset blackbox.conf adds to a mixed workload.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
set -euo pipefail

# Programs are run from memory, as the guest's clock leaps whenever it waits for the host.
processes() {
	for _ in {1..300}; do /run/busybox true; done
}

files() {
	for i in {1..40}; do
		/run/busybox dd if=/dev/zero of="/run/mount/$i" bs=16K count=32 conv=fsync 2> /dev/null
	done
	/run/busybox cat /run/mount/[0-9]* > /dev/null
	/run/busybox rm /run/mount/[0-9]*
}

traffic() {
	/run/busybox dd if=/dev/zero bs=16K count=4000 2> /dev/null |
		/run/busybox nc 127.0.0.1 7000
}

# Prints the microseconds of each part, in the best of three rounds.
measure() {
	local part start time best

	for part in processes files traffic; do
		best=''
		for _ in 1 2 3; do
			start=${EPOCHREALTIME/./}
			$part
			time=$((${EPOCHREALTIME/./} - start))
			((${best:-$time} < time)) || best=$time
		done
		echo -n "$best "
	done
}

cp "$(command -v busybox)" /run/busybox
load_modules loop crc32c_generic ext4
truncate -s 64M /run/disk
mkfs.ext4 -q -E lazy_itable_init=0 /run/disk
mkdir /run/mount
mount -o loop /run/disk /run/mount
/run/busybox ip link set lo up
/run/busybox nc -ll -p 7000 -e /run/busybox dd of=/dev/null bs=16K 2> /dev/null &
insmod "$KTRACE_KO"
sleep 1
bare=$(measure)
ktracectl setup "$KTRACE_TOP/tools/packaging/presets/blackbox.conf"
watched=$(measure)
ktracectl probe list >&2
# It must have been recording all along.
no_line -v '"throttled":0,' <(ktracectl probe list --format json | grep -v '"name":"profile"')
kill %1
echo "$bare $watched" | awk '{
	split("processes,file I/O,loopback traffic", name, ",")
	for (i = 1; i <= 3; i++)
		printf "blackbox.conf, %s: %+.1f%% of %.0f million instructions\n", name[i],
			100 * ($(i + 3) / $i - 1), $i / 1e3
	more = 100 * (($4 + $5 + $6) / ($1 + $2 + $3) - 1)
	printf "at most 2%% in all: %+.1f%% %s\n", more, more <= 2 ? "met" : "MISSED"
	exit more > 2
}'
