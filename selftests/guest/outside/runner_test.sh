#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The judges of the other tests notice what they should.

# shellcheck source=selftests/guest/outside/gallery.sh
. "$KTRACE_TOP/selftests/guest/outside/gallery.sh"

# complaints LINE...
complaints() {
	printf '[ 1.0] %s\r\n' "$@" | awk -f "$KTRACE_TOP/selftests/vm/complaints.awk" >&2
}

# totals LINE...
totals() {
	printf '%s\n' "$@" | awk -v skips="${skips-}" -f "$KTRACE_TOP/selftests/totals.awk" | tail -n 1
	echo "status ${PIPESTATUS[1]}"
}

# calls N...
calls() {
	printf '{"ts":1,"cpu":0,"args":{"n":%s}}\n' "$@" | runs
}

test_time_limit_ends_a_guest() {
	refused 124 'still running.*console.log' boot -t 1 -o out sleep 100
}

test_a_boot_that_stalls_before_our_modules_gets_a_reset() {
	boot -o out --reboots '[ ! -e out/stalled ] || exit 0; : > out/stalled
		printf "%s\n" "rcu: INFO: rcu_sched detected stalls" "CPU: 1 Not tainted" > /dev/kmsg
		sleep 100' 2> said
	grep -q 'resetting it' said
}

test_a_guest_that_was_booted_again_is_dumped() {
	local out=$PWD dump=$PWD/dump

	{
		eventually test -s console.log
		until grep -qs 'booting it again' output; do
			echo 'Possible timer handling issue' >> console.log
			sleep 0.05
		done
	} &
	dump_by_qemu -o . 'echo "<2>gallery: dump" > /dev/kmsg; sleep 100'
	grep -q 'booting it again' output
	same "$(head -c 4 dump)" $'\x7fELF'
}

test_only_complaints_that_were_asked_for_pass() {
	complaints 'all is well'
	refused 1 'WARNING' complaints 'WARNING: CPU: 0 PID: 1'
	refused 1 'stall' complaints 'rcu: INFO: rcu_preempt self-detected stall on CPU'
	complaints 'ktrace-expect: WARNING.*here' 'WARNING: at here'
	refused 1 'BUG' complaints 'ktrace-expect: WARNING' 'BUG: soft lockup'
	refused 1 'WARNING' complaints 'ktrace-expect: WARNING' 'ktrace-expect: ' 'WARNING: late'
}

test_totals_count_cases_and_crashes() {
	same "$(totals '# selftests: a' '# ok 1' '# ok 2 b # SKIP' 'ok 1')" \
		$'1 passed, 0 failed, 1 skipped\nstatus 0'
	same "$(totals '# selftests: a' '# ok 1' '# not ok 2' 'not ok 1' \
		'# selftests: b' '# ok 1' 'not ok 2 # exit=139')" $'2 passed, 2 failed\nstatus 1'
	same "$(totals nothing)" $'0 passed, 0 failed\nstatus 1'
}

test_a_case_that_runs_on_no_kernel_fails_unless_it_is_listed() {
	local skips=skips
	local skipping=('# selftests: guest 6.1: a_test.sh' '# ok 1 one' '# ok 2 two # SKIP' 'ok 1')
	local whole=('# selftests: guest 6.1: b_test' 'ok 2 selftests: guest 6.1: b_test # SKIP')

	echo guest/other_test:two > skips
	same "$(totals "${skipping[@]}" "${whole[@]}")" $'1 passed, 2 failed\nstatus 1'
	same "$(totals "${skipping[@]}" '# selftests: guest 6.12: a_test.sh' '# ok 2 two' 'ok 1' \
		"${whole[@]}" '# selftests: guest 6.12: b_test' '# ok 1 one' 'ok 2')" \
		$'3 passed, 0 failed, 2 skipped\nstatus 0'
	printf '%s\n' guest/a_test:two guest/b_test > skips
	same "$(totals "${skipping[@]}" "${whole[@]}")" $'1 passed, 0 failed, 2 skipped\nstatus 0'
}

# plan TEST...: on the kernels "old" and "new".
plan() {
	printf '%s\n' "$@" | KERNELS='old new' awk -f "$KTRACE_TOP/selftests/plan.awk" shares - | sort -n
}

test_every_test_gets_a_kernel() {
	local tests=(guest/{a,new}_test.sh guest/outside/{b,c,new}_test.sh)

	cat > shares <<- END
		guest/a_test 1 old
		guest/outside/b_test 2 new
		guest/outside/b_test:some 3 old
		guest/outside/c_test 4 new after=guest/outside/b_test
	END
	SHARE=yes plan "${tests[@]}" | diff - <(cat <<- END
		3 old guest/outside/b_test.sh:some
		6 new guest/outside/b_test.sh guest/outside/c_test.sh
		40 new guest/new_test.sh guest/outside/new_test.sh
		41 old guest/a_test.sh guest/new_test.sh guest/outside/new_test.sh
	END
	)
	same "$(SHARE='' plan "${tests[@]}" | grep -o '_test.sh\( \|$\)' | wc -l)" 10
	echo 'guest/new_test 1 absent' >> shares
	SHARE=yes refused 1 'absent is not in use' plan "${tests[@]}"
}

# The JSON that babeltrace_agrees gets goes through $doctor, a script for sed.
doctored() (
	# shellcheck disable=SC2032,SC2317
	ktracectl() { command ktracectl "$@" | sed -E "$doctor"; }
	babeltrace_agrees trace
)

test_babeltrace2_and_ktracectl_must_agree_on_values() {
	local doctor

	ktracectl recover "$KTRACE_TOP/selftests/released/b3c984a/rings" -o trace
	babeltrace_agrees trace
	for doctor in '9s/"n":/&1/' '9s/"tid":/&1/' '9s/"comm":"/&x/' '9s/"probe":"/&x/' '9s/"cpu":./"cpu":7/'; do
		refused 1 'these differ' doctored
	done
	doctor=9d refused 1 'ktracectl has [0-9]+ events' doctored
	refused 1 'has 0 events' "$KTRACE_TOP/selftests/guest/outside/same_events.py" /dev/null /dev/null
}

test_lost_and_repeated_numbers_show() {
	same "$(calls 1 2 4 5)" 0:1-2,4-5
	refused 1 repeated calls 1 2 2
	refused 1 'wrong CPU' calls 1000000001
}

test_a_run_is_resumed_only_on_request() {
	local -x KTRACE_RESULTS=$PWD FOLDERS=host SHARE='' CASES=''

	RESUME=1 "$KTRACE_TOP/selftests/run.sh" all location_test > first
	RESUME=1 "$KTRACE_TOP/selftests/run.sh" all location_test reference_test > second
	RESUME='' "$KTRACE_TOP/selftests/run.sh" all location_test > third
	same "$(grep -c 'has passed before' first second third | xargs)" 'first:0 second:1 third:0'
	same "$(grep -c '^ok 1 selftests' second)" 2
}

run_tests
