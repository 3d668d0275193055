#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Record ten million events in a guest. On the host, time 'show' and babeltrace2
# on that folder, and compare the memory of 'show' with that for a tenth of it.
#
#   show.sh KERNEL
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
out=$top/.build/results/bench/show
EVENTS=10000000

rm -rf "$out"
trap 'rm -rf "$out"' EXIT
# A ring holds all the events, so that none is lost however slowly the host takes them.
"$top/selftests/vm/run.sh" -n -k "$1" -m 2048 -t 600 -o "$out" "
	set -e
	insmod \$KTRACE_KO default_size=256M default_mode=discard
	ktracectl probe add __x64_sys_getppid regs=%di
	for n in $((EVENTS / 10)) $EVENTS; do
		ktracectl record -o \$KTRACE_OUT/\$n -- $top/.build/selftests/bench/cost 1 \$n
	done" > /dev/null

# measure EVENTS COMMAND...: print its seconds of CPU and its peak KiB.
measure() {
	local lines

	lines=$(/usr/bin/time -f '%U %S %M' -o "$out/time" "${@:2}" "$out/$1" | wc -l)
	((lines >= $1 && lines < $1 + 100)) || { echo "$2: $lines lines for $1 events" >&2; exit 1; }
	awk '{ print $1 + $2, $3 }' "$out/time"
}

small=$(measure $((EVENTS / 10)) "$top/.build/tools/ktracectl" show)
ours=$(measure $EVENTS "$top/.build/tools/ktracectl" show)
theirs=$(measure $EVENTS babeltrace2)
echo "$small $ours $theirs" | awk '{
	printf "show, 10 million events: %.2f s of CPU, %d KiB (%d KiB for 1 million)\n", $3, $4, $2
	printf "babeltrace2, the same folder: %.2f s\n", $5
	met = $5 >= 5 * $3 && $4 < 1.1 * $2
	printf "at least 5 times as fast, in constant memory: %.1f %s\n", $5 / $3, met ? "met" : "MISSED"
	exit !met
}'

# best EVENTS OPTION...: the microseconds of the best of nine runs.
best() {
	local start

	for _ in {1..9}; do
		start=${EPOCHREALTIME/./}
		"$top/.build/tools/ktracectl" show "$out/$1" "${@:2}" > /dev/null
		echo $((${EPOCHREALTIME/./} - start))
	done | sort -n | head -n 1
}

status=0
for options in '--last 5' '--since -1ms' '--until -1s --last 5'; do
	# shellcheck disable=SC2086
	small=$(best $((EVENTS / 10)) $options) large=$(best $EVENTS $options) verdict=met
	((large <= 2 * small)) || verdict=MISSED status=1
	echo "show $options: $large us, and $small us for 1 million; at most twice: $verdict"
done
exit $status
