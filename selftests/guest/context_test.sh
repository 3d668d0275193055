#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Writers that interrupt each other, and how soon a reader hears of one.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_target

test_task_softirq_irq_and_nmi_lose_nothing() {
	new_buffer --size 512K --subbuf-size 4K
	new_probe ktrace_test_number 'n=$arg1:u64'
	echo 200 > "$TARGET/nest"
	ktracectl probe del "$name"
	ktracectl snapshot --buffer "$name" -o trace
	keep_trace trace
	events > json
	same "$(runs json)" "1:1-4000 11:1-200 21:1-200 31:1-200"
	# Elsewhere an IPI has stood in.
	[ $ARCH = x86 ] || return 0
	same "$(grep -o '"context":"[a-z]*"' json | sort | uniq -c | tr -d '"' | xargs)" \
		'200 context:irq 200 context:nmi 200 context:softirq 4000 context:task'
	same "$(ktracectl show trace --filter 'context == nmi' | grep -c ' \[nmi\]$')" 200
}

test_a_filter_knows_the_context() {
	need_x86 "NMIs that a module can send"
	new_buffer
	new_probe ktrace_test_number 'n=$arg1:u64' --filter 'context == softirq || context > irq'
	echo 20 > "$TARGET/nest"
	ktracectl probe del "$name"
	same "$(events | grep -o '"context":"[a-z]*"' | sort | uniq -c | tr -d '"' | xargs)" \
		'20 context:nmi 20 context:softirq'
}

test_an_event_with_no_values_takes_at_most_16_bytes() {
	new_buffer --size 256K --subbuf-size 16K --mode discard
	new_probe mem_lseek
	numbered 1 20000
	ktracectl probe del "$name"
	holds "2 * 256 * 1024 <= 16 * $(events | grep -c '"pid":[1-9].*"context":"task"')"
}

# kprobes itself drops a hit that interrupts another.
test_nested_kprobe_hits_are_recorded_or_counted() {
	local probe recorded

	new_buffer
	new_probe "ktrace_test_number+$(< "$TARGET/middle")" "n=%$REG1:u64"
	echo 100 > "$TARGET/nest"
	probe=$(listed probe)
	recorded=$(field recorded "$probe")
	same "$(field hits "$probe")" 2300
	holds "$recorded >= 2000 && $recorded + $(field dropped "$probe") == 2300"
	same "$(events | runs -v totals=1)" "events=$recorded"
	ktracectl probe del "$name"
}

# This one fires at the very top of the interrupt stack.
test_tracepoint_arguments_that_are_not_there_do_no_harm() {
	need_x86 "this tracepoint"
	new_buffer
	new_probe tracepoint:local_timer_exit 'vector=$arg1:u8' '$arg12'
	sleep 0.1
	ktracectl probe del "$name"
	matches "$(events --last 1)" '"vector":236'
}

# The best of several would let a slow timer pass by luck, and the worst fail on a busy host.
test_follow_shows_a_lone_event_within_200_ms() {
	local n start line late=0

	new_buffer
	new_probe ktrace_test_number 'n=$arg1:u64'
	mkfifo pipe
	exec 5<> pipe
	start_reader read --follow --buffer "$name" > pipe
	for n in {1..21}; do
		sleep 0.0$((n % 7 + 3))
		start=${EPOCHREALTIME/./}
		echo "$n" > "$TARGET/call"
		read -r -t 10 -u 5 line
		((${EPOCHREALTIME/./} - start < 200000)) || late=$((late + 1))
		matches "$line" "n=$n\$"
	done
	interrupt_reader
	holds "$late <= 6"
}

run_tests
