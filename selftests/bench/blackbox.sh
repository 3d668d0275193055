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
# Not sparse, or the first rounds would pay for its pages.
/run/busybox dd if=/dev/zero of=/run/disk bs=1M count=64 2> /dev/null
mkfs.ext4 -q -E lazy_itable_init=0,nodiscard /run/disk
mkdir /run/mount
mount -o loop /run/disk /run/mount
/run/busybox ip link set lo up
/run/busybox nc -ll -p 7000 -e /run/busybox dd of=/dev/null bs=16K 2> /dev/null &
insmod "$KTRACE_KO"
sleep 1
bare=$(measure)
ktracectl setup "$KTRACE_TOP/tools/packaging/presets/blackbox.conf"
budgeted=$(measure)
ktracectl probe list >&2
# The target must not be met by dropping events, so it is held against a run with no budget.
ktracectl probe clear
grep -v '^budget' "$KTRACE_TOP/tools/packaging/presets/blackbox.conf" > /run/unlimited.conf
ktracectl budget none
ktracectl setup /run/unlimited.conf
unlimited=$(measure)
ktracectl probe list >&2
no_line -v '"dropped":0,' <(ktracectl probe list --format json | grep -v '"name":"profile"')
kill %1
echo "$bare $unlimited $budgeted" | awk '{
	split("processes,file I/O,loopback traffic", name, ",")
	for (i = 1; i <= 3; i++)
		printf "blackbox.conf, %s, %.0f million instructions: %+.1f%%, with its budget %+.1f%%\n",
			name[i], $i / 1e3, 100 * ($(i + 3) / $i - 1), 100 * ($(i + 6) / $i - 1)
	more = 100 * (($4 + $5 + $6) / ($1 + $2 + $3) - 1)
	printf "at most 2%% in all: %+.1f%% %s, with its budget %+.1f%%\n", more,
		more <= 2 ? "met" : "MISSED", 100 * (($7 + $8 + $9) / ($1 + $2 + $3) - 1)
	exit more > 2
}'
