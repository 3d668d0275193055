#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# In a guest that counts instructions: print "label|instructions added" for each
# row. A row is a function and its arguments. The function prints the time of
# one call and the number of events that were recorded.
# shellcheck disable=SC2317

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
set -euo pipefail
shopt -s inherit_errexit

ROUNDS=7 CALLS=2000
# The shell and its children also call the function, a few times each.
STRAY_CALLS=100
SYMBOL=__task_pid_nr_ns
TRACEFS=/sys/kernel/tracing
built=$KTRACE_TOP/.build/selftests/bench

rows() {
	row 'empty ftrace_ops'			hook
	row 'empty kprobe, entry'		hook offset=0
	row 'empty kprobe, offset'		hook offset=$((offset))
	row 'ktrace, entry'			ktrace $SYMBOL
	row 'ktrace, entry, --kprobe'		ktrace $SYMBOL --kprobe
	row 'ktrace, entry, 3 registers'	ktrace $SYMBOL a=%di b=%si c=%dx
	row 'ktrace, offset'			ktrace "$SYMBOL+$offset"
	row 'BPF fentry + ringbuf'		bpf fentry
	row 'BPF kprobe + ringbuf'		bpf kprobe
	row 'tracefs, entry'			tracefs p $SYMBOL
	row 'tracefs, entry, 3 registers'	tracefs p $SYMBOL a=%di b=%si c=%dx
	row 'tracefs, offset'			tracefs p "$SYMBOL+$offset"
}

cost() {
	# kprobes turns a breakpoint into a jump a little later.
	sleep 0.5
	"$built/cost" $ROUNDS $CALLS "$@"
}

hook() {
	insmod "$KTRACE_TEST_MODULES/ktrace_hook.ko" symbol=$SYMBOL "$@"
	echo "$(cost) $(< /sys/module/ktrace_hook/parameters/hits)"
	rmmod ktrace_hook
}

ktrace() {
	ktracectl probe add "$@" --name bench
	echo "$(cost) $(field recorded "$(listed probe bench)")"
	ktracectl probe clear
}

bpf() {
	cost "$built/rivals.bpf.o" "$1"
}

# tracefs p|r LOCATION [FETCH...]
tracefs() {
	echo "$1:bench ${*:2}" > $TRACEFS/kprobe_events
	: > $TRACEFS/trace
	echo 1 > $TRACEFS/events/kprobes/bench/enable
	echo "$(cost) $(sed -n 's/^entries: //p' $TRACEFS/per_cpu/cpu0/stats)"
	echo 0 > $TRACEFS/events/kprobes/bench/enable
	: > $TRACEFS/kprobe_events
}

row() {
	local result time events

	result=$("${@:2}")
	read -r time events <<< "$result"
	((events >= ROUNDS * CALLS && events <= ROUNDS * CALLS + STRAY_CALLS)) ||
		fail "$1: $events events for $((ROUNDS * CALLS)) calls"
	echo "$1|$((time - bare))"
}

mount -t tracefs tracefs $TRACEFS
echo 4096 > $TRACEFS/buffer_size_kb
insmod "$KTRACE_KO"

# The first instruction after ENDBR, if there is one, and the ftrace site.
for offset in 5 9 ''; do
	! ktracectl probe add "$SYMBOL+${offset:?}" --exact 2> /dev/null || break
done
ktracectl probe clear

bare=$(cost)
rows
