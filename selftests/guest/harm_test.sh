#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What would hurt the machine is refused, and living with others invents nothing.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_target

SWITCH=/sys/kernel/debug/kprobes/enabled

test_code_that_cannot_take_a_trap_is_refused() {
	local places=(ftrace_caller+7 ftrace_regs_caller __x86_return_thunk)

	[ $ARCH = x86 ] || places=(ftrace_caller+8 el1h_64_sync cpu_switch_to)
	printf '%s\n' "${places[@]}" 'return_to_handler --return' > probes
	refused 1 'no probe was added' ktracectl probe load probes
	same "$(grep -c 'assembly or notrace\|blacklist' <<< "$message")" 4
}

# kprobes oopsed on 6.12 when asked about ovl_exit, which ends its module's text.
test_every_function_of_the_modules_can_be_asked_about() {
	ktracectl symbols '[9o]*:*exit*' > list
	matches "$(< list)" 'overlay:ovl_exit [^'$'\n'']* no'
}

# kprobes charges a miss to every kprobe at the address, even one that is disabled.
test_anothers_misses_are_not_ours() {
	new_buffer
	printf "%s --buffer $name\n" "ktrace_test_number --name $name" \
		"ktrace_test_number --name ${name}_return --return" | ktracectl probe load -
	echo 100 > "$TARGET/nest"
	matches "$(listed probe)" '"hits":2300,"recorded":2300,"filtered":0,"dropped":0'
	same "$(field hits "$(listed probe "${name}_return")")" 2300
	ktracectl probe clear
}

test_disarmed_kprobes_are_named_as_the_cause() {
	mountpoint -q /sys/kernel/debug || mount -t debugfs debugfs /sys/kernel/debug
	new_buffer
	echo 0 > $SWITCH
	new_probe ktrace_test_number 'n=$arg1:u64' 2> warning
	ktracectl probe add ktrace_test_number --return --kprobe 2> refusal && status=0 || status=$?
	echo 7 > "$TARGET/call"
	echo 1 > $SWITCH
	matches "$status $(< refusal)" '^1 .*kprobes are disarmed'
	matches "$(events)" '"n":7'
	ktracectl probe clear
}

test_ftrace_cannot_be_switched_off_under_the_probes() {
	refused 1 'busy|not supported' bash -c 'echo 0 > /proc/sys/kernel/ftrace_enabled'
}

# Each hit of the first probe runs the function of the second, as it has bytes to swap.
test_a_breakpoint_in_our_own_work_is_recursion() {
	local offset me=$BASHPID

	offset=$(ktracectl offsets copy_from_kernel_nofault | awk '/push|stp/ && !seen++ { print $1 }')
	optimize_kprobes 0
	new_buffer
	printf "%s --buffer $name\n" 'ktrace_test_number +0(%sp):be16[2]' \
		"copy_from_kernel_nofault$offset --name $name --filter 'tid == $me'" |
		ktracectl probe load -
	echo 1 > "$TARGET/call"
	ktracectl probe disable "$name"
	optimize_kprobes 1
	matches "$(listed probe)" '"recorded":0,.*"recursion":1,'
	ktracectl probe clear
}

run_tests
