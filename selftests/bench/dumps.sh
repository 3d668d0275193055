#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What recovery costs from the dumps of a 512 MiB and a 5 GiB guest that hold the
# same rings. Needs 6 GiB of disk for a while.
#
#   dumps.sh KERNEL
set -euo pipefail

KTRACE_TOP=$(realpath "$(dirname "$0")/../..")
KTRACE_KERNEL=${1:?which kernel?}
KTRACE_VM_OPTIONS=''
# shellcheck source=selftests/guest/outside/monitor.sh
. "$KTRACE_TOP/selftests/guest/outside/monitor.sh"

out=$KTRACE_TOP/.build/results/bench/dumps
ktracectl=$KTRACE_TOP/.build/tools/ktracectl
sizes=(512 5120)
RINGS_KIB=8192
declare -A micros kib

fill() {
	need_guest
	offer_vmcoreinfo
	ktracectl probe add "${NUMBERED[@]}"
	numbered 1 10000
	on_host dump_twice
}

dump_twice() {
	dump_guest "$out/elf.$mib"
	dump_guest "$out/flattened.$mib" kdump-zlib
}

# measure KIND: the best of nine runs. The sizes take turns, so that other load hits both.
measure() {
	local mib start took

	for mib in "${sizes[@]}"; do
		command time -f %M -o "$out/memory" "$ktracectl" recover "$out/$1.$mib" --format json \
			2> "$out/notes" > "$out/json"
		same "$(runs "$out/json")" "0:1-10000 1:1-10000"
		kib[$1,$mib]=$(< "$out/memory")
	done
	for _ in {1..9}; do
		for mib in "${sizes[@]}"; do
			start=${EPOCHREALTIME/./}
			"$ktracectl" recover "$out/$1.$mib" &> /dev/null
			took=$((${EPOCHREALTIME/./} - start))
			((took > ${micros[$1,$mib]:-$took})) || micros[$1,$mib]=$took
		done
	done
}

rm -rf "$out"
trap 'rm -f "$out"/{elf,compressed,flattened,scan}.*' EXIT
for mib in "${sizes[@]}"; do
	echo "Dumping a guest of $mib MiB" >&2
	boot_monitored fill "$out" -m "$mib" -t 600
	makedumpfile -R "$out/compressed.$mib" < "$out/flattened.$mib" > "$out/log"
done
for kind in elf compressed flattened; do
	measure $kind
done
# Rename the note, and there is no way in but the scan.
for mib in "${sizes[@]}"; do
	mv "$out/elf.$mib" "$out/scan.$mib"
	chmod u+w "$out/scan.$mib"
	perl -e 'open F, "+<", shift; read F, $_, 8192; s/VMCOREINFO/XXXXXXXXXX/ or die;
		seek F, 0, 0; print F' "$out/scan.$mib"
done
measure scan

status=0
printf '%-12s %20s %20s %7s\n' recover "512 MiB guest" "5 GiB guest" ratio
for kind in elf compressed flattened scan; do
	small=${micros[$kind,512]} large=${micros[$kind,5120]} verdict=''
	if [[ $kind == @(elf|compressed) ]] && ((2 * large > 3 * small)); then
		verdict='  MISSED: over 1.5' status=1
	elif ((large > 15 * small)); then
		verdict='  MISSED: not linear' status=1
	elif ((${kib[$kind,5120]} > RINGS_KIB + 65536)); then
		verdict='  MISSED: over 64 MiB beyond the rings' status=1
	fi
	printf '%-12s' $kind
	for mib in "${sizes[@]}"; do
		printf ' %9d ms %3d MiB' $((${micros[$kind,$mib]} / 1000)) $((${kib[$kind,$mib]} / 1024))
	done
	printf ' %4d.%02d%s\n' $((large / small)) $((large * 100 / small % 100)) "$verdict"
done
[ "$status" = 0 ]
