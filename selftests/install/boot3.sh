#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# After the crash.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
need_guest

has_ended() {
	[ "$(systemctl show -P SubState ktrace-recover)" != running ]
}

test_trace_waits_beside_the_dump() {
	timeout 300 bash -c "$(declare -f has_ended); until has_ended; do sleep 2; done"
	same "$(systemctl show -P Result ktrace-recover)" success
	cd /var/crash/2*
	cp -r . "$KTRACE_OUT/crash"
	grep -q '^cause ' ktrace.txt
	grep -q -- '--- panic ---' ktrace.txt
	same "$(stat -c %a ktrace ktrace.txt | xargs)" "700 600"
	# Written before this boot, and whole.
	holds "$(stat -c %Z dump.*) <= $(awk '/^btime/ { print $2 }' /proc/stat)"
	makedumpfile -R /var/tmp/plain < "$(echo dump.*)"
}

test_presets_are_in_it() {
	matches "$(ktracectl show /var/crash/*/ktrace --probe exec)" 'exec path="/usr/sbin/insmod"'
}

test_readme_examples() {
	run_examples README.md 'After a crash'
}

test_walk_through_finds_the_bug() {
	run_examples Documentation/walkthrough.rst 'Read the trace'
}

test_example_builds_against_the_installed_library() {
	cp /usr/share/doc/ktrace/example.c .
	run_examples Documentation/interfaces.rst 'The library'
}

test_purge_unloads_and_keeps_what_is_the_users() {
	dpkg --purge ktrace-dkms ktrace-tools
	[ ! -e /sys/module/ktrace ]
	silent find /usr /var/lib/dkms /etc/systemd -name 'ktrace*' -o -name 'libktrace*'
	ls /etc/ktrace/local.conf /var/crash/2*/ktrace.txt
}

run_tests
