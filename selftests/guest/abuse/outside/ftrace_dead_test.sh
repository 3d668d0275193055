#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Any internal error makes ftrace stop patching until the next boot.

# shellcheck source=selftests/guest/outside/lib.sh
. "$KTRACE_TOP/selftests/guest/outside/lib.sh"

kill_ftrace() {
	need_guest
	insmod "$KTRACE_TEST_MODULES/ktrace_crash.ko" in_guest=1
	ktracectl probe add "${NUMBERED[@]}" --name numbers
	awk '$3 == "ftrace_kill" { print $1 }' /proc/kallsyms > /sys/module/ktrace_crash/parameters/call
	cd /tmp
	refused 1 'ftrace has shut down' ktracectl probe del numbers
	refused 1 'ftrace has shut down' ktracectl probe add vfs_read
	refused 1 'in use' rmmod ktrace
	numbered 1 100
	same "$(ktracectl read --format json | runs)" "0:1-100 1:1-100"
}

test_what_it_still_calls_is_never_freed() {
	boot_function kill_ftrace -o "$KTRACE_OUT/ftrace-dead"
}

run_tests
