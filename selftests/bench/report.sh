#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The report on a dump with 5,000 tasks, beside drgn with Debian's debug info, which also
# judges it, and 'print'. The first run downloads a gigabyte.
#
#   report.sh KERNEL
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$here/../..")/.build
out=$build/results/bench/report-$1
debug=$build/kernels/$1/debug
drgn=("$build/packages/drgn/usr/bin/python3" "$here/drgn_tasks.py" "$out/vmcore.compressed")
ours=("$build/tools/ktracectl" report "$out/vmcore.compressed" --tasks all)

[ -e "$build/packages/drgn/unpacked" ] ||
	"$here/../vm/unpack.sh" programs trixie "$build/packages/drgn" python3-drgn
[ -e "$debug/vmlinux" ] || "$here/../vm/unpack.sh" debug "$1" "$debug"
"$here/../vm/run.sh" -n -k "$1" -m 768 -t 300 -o "$out" --kdump compressed \
	"echo 10000 > /proc/sys/kernel/threads-max
	$build/selftests/bench/crowd 5000
	until ((\$(cut -d / -f 2 /proc/loadavg | cut -d ' ' -f 1) > 5000)); do sleep 1; done
	sleep 2; echo c > /proc/sysrq-trigger"

# best COMMAND...: the seconds and KiB of the fastest of three runs.
best() {
	for _ in 1 2 3; do
		/usr/bin/time -f '%e %M' -o "$out/time" "$@" > /dev/null
		cat "$out/time"
	done | sort -n | sed -n 1p
}

status=0
"${ours[@]}" --format json > "$out/report.json"
"${drgn[@]}" "$debug/vmlinux" "$out/report.json" || status=1
"${drgn[0]}" "$here/drgn_print.py" "$out/vmcore.compressed" "$debug/vmlinux" "${ours[0]}" "${SEED:-1}" ||
	status=1
echo "$(best "${ours[@]}") $(best "${drgn[@]}" "$debug/vmlinux") $(best "${ours[@]}" --debug-info "$debug")" | awk '{
	printf "report --tasks all: %.2f s, %d MiB; with --debug-info %.2f s, %d MiB\n", $1, $2 / 1024, $5, $6 / 1024
	printf "drgn, all stacks: %.2f s, %d MiB\n", $3, $4 / 1024
	met = $3 > 0 && 20 * $1 <= $3 && 4 * $2 <= $4
	printf "at most 0.05 of the time and 0.25 of the memory: %.3f, %.2f %s\n", $1 / $3, $2 / $4, met ? "met" : "MISSED"
	exit !met
}' || status=1
exit $status
