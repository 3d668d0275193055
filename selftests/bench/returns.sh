#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
#   returns.sh POSSIBLE-CPUS
#
# The memory of 1,000 return probes, and the time to add and remove them beside that of
# 1,000 entry probes.

# shellcheck source=selftests/bench/lib.sh
. "$KTRACE_TOP/selftests/bench/lib.sh"
need_guest
set -euo pipefail

# In KiB. Free pages on the CPUs' own lists count as neither free nor used in meminfo.
free_memory() {
	awk '$1 == "count:" || $1 == "nr_free_pages" { n += $2 } END { print n * 4 }' /proc/zoneinfo
}

# measure OPTION: sets $add and $remove in milliseconds, and $held in MiB.
measure() {
	local before

	insmod "$KTRACE_KO"
	sed "s/\$/ $1/" "$scratch/functions" > "$scratch/probes"
	sleep 2
	before=$(free_memory)
	add=$(milliseconds load "$scratch/probes")
	matches "$(< "$scratch/notes")" 'added 1000 probes'
	sleep 2
	held=$(((before - $(free_memory) + 512) / 1024))
	remove=$(milliseconds ktracectl probe clear)
	rmmod ktrace
}

if ! has_fprobe; then
	echo "$KTRACE_KERNEL has no fprobe, and so no target for 1,000 return probes"
	exit
fi
set_up
quiet_functions 1000 > "$scratch/functions"
copy_programs ktracectl
cpus=$1
same "$(< /sys/devices/system/cpu/possible)" "0-$((cpus - 1))"
# The first run pays for what the kernel then keeps.
measure ''
measure ''
entry_add=$add entry_remove=$remove
measure --return
insmod "$KTRACE_KO"
verdict=met
if ((held > (cpus > 2 ? 64 : 16) || add > 2 * entry_add || remove > 2 * entry_remove)); then
	verdict=MISSED
fi
echo "$KTRACE_KERNEL, $cpus possible CPUs: 1,000 return probes hold $held MiB;" \
	"added in $add ms (entries: $entry_add), removed in $remove ($entry_remove): $verdict"
[ "$verdict" != MISSED ]
