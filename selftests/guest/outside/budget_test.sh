#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What the budget charges for a hit is what the hit costs, on a machine whose instructions take
# 8 ns each. The judge is a program that times its own calls. The guest's clock counts
# instructions, so the host's load changes nothing.

# shellcheck source=selftests/guest/outside/lib.sh
. "$KTRACE_TOP/selftests/guest/outside/lib.sh"

# Prints what each probe adds to a call, what it is charged for one, and the probe.
time_and_charge() {
	local cost=$KTRACE_PROGRAMS/selftests/bench/cost plain probed costs

	ktracectl budget 100%
	plain=$($cost 5 500)
	while read -r probe; do
		ktracectl probe load - <<< "$probe --name timed" 2> /dev/null
		probed=$($cost 10 2000)
		costs=$(ktracectl status --format json | grep -o '{"probe":"timed"[^}]*}')
		echo "$((probed - plain))" \
			"$((1000 * $(field share_ppm "$costs") / $(field hits_per_second "$costs"))) $probe"
		ktracectl probe clear
	done <<- EOF
		__task_pid_nr_n[s]
		__task_pid_nr_n[s] --kprobe
		__task_pid_nr_n[s] --return
		__task_pid_nr_n[s] --stack
		tracepoint:sys_enter
	EOF
}

test_a_slow_machine_is_charged_its_own_time() {
	local added charged

	boot_function time_and_charge --icount --qemu -icount --qemu shift=3 -o "$KTRACE_OUT/budget" > figures
	cat figures
	same "$(wc -l < figures)" 5
	while read -r added charged _; do
		holds "$added > 1000 && 4 * $charged > 3 * $added && 2 * $charged < 3 * $added"
	done < figures
}

flood() {
	ktracectl buffer create flooded
	seq 60 | sed "s/.*/${NUMBERED[0]} --stack --name heavy& --buffer flooded/" | ktracectl probe load -
	timeout 5 numbered 1 900000000 0 || :
	ktracectl status
}

test_with_no_budget_probes_leave_a_tenth_of_the_cpu() {
	boot_function flood --icount --qemu -icount --qemu shift=3 -o "$KTRACE_OUT/ceiling" > status
	matches "$(< status)" ', [1-9][0-9]* throttled\).*there is no budget'
}

run_tests
