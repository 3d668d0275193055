#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The guest's part of run.sh: deal the text symbols out to batches, and run those
# asked for. What became of each goes to $KTRACE_OUT, for judge.awk.
#
#   inside.sh BATCHES hit|all PART...

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
set -e -o pipefail

here=$KTRACE_TOP/selftests/probe-all
batches=$1 returns=$2

! kernel_has FPROBE || export HAS_FPROBE=yes
insmod "$KTRACE_KO"
insmod "$KTRACE_TEST_MODULES/ktrace_test.ko"
mount -t tracefs tracefs /sys/kernel/tracing
mount -t debugfs debugfs /sys/kernel/debug
cd "$(mktemp -d)"
cat /proc/kallsyms > kallsyms
cat /sys/kernel/tracing/available_filter_functions > available
cat /sys/kernel/debug/kprobes/blacklist > blacklist
cp kallsyms available blacklist "$KTRACE_OUT"

# Neighbours run together. An emulated CPU does nothing else once its timer tick
# has a few dozen probes, so they go to different batches.
awk -v batches="$batches" '
	FILENAME != "kallsyms" { for (i = 3; !/^#/ && i <= NF; i++) group[$i] = $1; next }
	$2 !~ /[tTwW]/ || $4 ~ /^\[(bpf|__builtin__.*)\]/ { next }
	$3 in group { printf "entry 0x%s\nreturn 0x%s\ncalls 0x%s\n", $1, $1, $1 > ("places." group[$3]) }
	$1 "" != last { print "entry 0x" $1 > ("places." 1 + dealt[$3 ~ /^__pfx_/]++ % batches) }
	{ last = $1 "" }' "$here/named" kallsyms

# run_batch NAME COMMAND < PLACES
run_batch() {
	printf '# %s:' "$1" >&2
	probe_batch "b$((++buffers))" "$2" > result
	cp result "$KTRACE_OUT/result.$1"
}

for part in "${@:3}"; do
	if [[ $part == [a-z]* ]]; then
		# With a reader, for which hits raise irq_work.
		run_batch "$part" "ktracectl record -o trace.$part -- $here/load.sh 2> notes ||
			! cat notes >&2" < "places.$part"
		cp -r "trace.$part" "$KTRACE_OUT"
		rm -r "trace.$part"
		continue
	fi
	run_batch "$part" "$here/load.sh" < "places.$part"
	awk -v returns="$returns" '$3 == "armed" && ($5 || returns == "all") {
		print "return", $2 }' result > returning
	run_batch "$part.return" "$here/load.sh" < returning
	run_batch "$part.calls" "$here/load.sh" < <(sed s/return/calls/ returning)
done
rmmod ktrace_test ktrace
