#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A persistent buffer through resets. ../abuse/outside/resets_test.sh has every kind.

# shellcheck source=selftests/guest/outside/resets.sh
. "$KTRACE_TOP/selftests/guest/outside/resets.sh"

first_boot() {
	refused 1 'no earlier boot.*all zeros' last_boot
	refused 1 'too large for what is left.*there are [0-9]+K' ktracectl buffer create big --persist --size 8M
	record 50 --size 256K --subbuf-size 4K
	same "$(ktracectl read --buffer kept --format json | runs)" "0:1-50 1:1-50"
	numbered 51 3000
	ktracectl buffer create stacks --persist --size 16K
	insmod "$KTRACE_TEST_MODULES/ktrace_test.ko"
	ktracectl probe add "${NUMBERED[0]}" 'ops=+0($arg1):symbol' --stack --name stack --buffer stacks
	ktracectl probe disable kept
	numbered 1 1 0
	ktracectl probe disable stack
	ktracectl read --buffer stacks --format json > live
}

second_boot() {
	came_back '0:1-3000 1:1-3000' "$1"
	same "$(last_boot --buffer stacks | grep '"stack"')" "$(< live)"
	grep -q '"ksys_lseek+0x\|_sys_lseek+0x' live
	matches "$(findings)" persist:warn
	record 7
}

both_wait() {
	refused 1 "earlier boots' traces fill the region" ktracectl buffer create third --persist
	came_back '0:1-3000 1:1-3000' watchdog
	grep -q 'a later boot has left a trace too' notes
	KTRACECTL=ktracectl STATE_DIRECTORY=. "$KTRACE_TOP/tools/packaging/save-last-boot.sh" crash || :
	refused 1 'has lasted.*saved or given up' last_boot
	record 1
}

test_traces_wait_through_two_resets_and_are_saved() {
	local saved

	need_options I6300ESB_WDT
	boot_steps 'first_boot; go_down watchdog
		second_boot watchdog; go_down panic
		both_wait'
	for saved in "$KTRACE_OUT/$name"/crash/ktrace-*; do
		echo "$(ktracectl show "$saved/ktrace" --buffer kept --format json | runs)," \
			"$(grep '^ended ' "$saved/ktrace.txt")"
		babeltrace_agrees "$saved/ktrace"
	done | sort > found
	diff - found <<-END
		0:1-3000 1:1-3000, ended     in a reset, with neither a panic nor a clean shutdown
		0:1-7 1:1-7 panic, ended     in a panic
	END
	grep -q '^cause .*sysrq' "$KTRACE_OUT/$name"/crash/*/ktrace.txt
	grep -q '=> [a-z_0-9]*sys_lseek+0x' "$KTRACE_OUT/$name"/crash/*/ktrace.txt
}

die_of_an_oops() {
	record 1
	insmod "$KTRACE_TEST_MODULES/ktrace_faults.ko" in_guest=1
	echo null_argument > /sys/module/ktrace_faults/parameters/plant
}

die_of_a_leak() {
	record 1
	insmod "$KTRACE_TEST_MODULES/ktrace_leaks.ko" in_guest=1
	echo 2 > /proc/sys/vm/panic_on_oom
	echo frame 2000 > /sys/module/ktrace_leaks/parameters/leak
}

test_the_last_lines_tell_as_much_as_a_console() {
	boot_steps 'die_of_an_oops
		ktracectl recover --last-boot -o oops; die_of_a_leak
		ktracectl recover --last-boot -o leak' -a oops=panic --expect .
	ktracectl report "$KTRACE_OUT/$name/oops" > page
	matches "$(head -n 2 page)" 'in netif_carrier_on \(certain\).*The register [a-z0-9]+ is (NULL|[0-9]+)'
	ktracectl report "$KTRACE_OUT/$name/leak" > page
	matches "$(head -n 1 page)" 'Out of memory; the largest part is in the slab cache port_frames'
}

run_tests
