#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# In a guest, print the leaks that kmemleak can lay to ktrace, and exit with 1 if there
# are any, or with 4 if the kernel has no kmemleak. Each leak is reported once. What a
# loaded module still points to is no leak, so unload it first.
set -euo pipefail

control=/sys/kernel/debug/kmemleak

[[ " $(< /proc/cmdline) " == *" ktrace_selftest_guest "* ]] || exit 4
mountpoint -q "${control%/*}" || mount -t debugfs none "${control%/*}"
[ -e $control ] || exit 4

# It reports an object that is 5 seconds old, and the same in two scans.
echo scan > $control
sleep 5
echo scan > $control

# Once a module is unloaded, its frames are bare addresses. ktrace_leaks leaks on purpose.
status=0
awk '
	function flush() {
		if (report ~ /\[ktrace[a-z_]*\]|0xffffffff[a-f][0-9a-f]+\n/ && report !~ /ktrace_leaks/) {
			printf "%s", report
			found = 1
		}
		report = ""
	}
	/^unreferenced object/ { flush() }
	{ report = report $0 "\n" }
	END { flush(); exit found }
' $control || status=$?
echo clear > $control
exit $status
