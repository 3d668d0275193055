#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Probe file opens in a guest, panic it, and recover the trace from its dump.
#
#   demo.sh KERNEL
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")

say() {
	printf '\n# %s\n' "$*"
}

show() {
	echo "\$ $1"
	eval "$1"
}

in_guest() {
	cd "$(dirname "$KTRACE_KO")"
	say "In the guest, on Linux $(uname -r). Load the module and probe file opens."
	show 'insmod ktrace.ko'
	show "ktracectl probe add do_sys_openat2 filename 'how->flags:x32' --filter 'comm != ktracectl'"
	show 'ktracectl probe list'
	say "Open a file, and read the latest events live."
	show 'cat /proc/sys/kernel/ostype'
	show 'ktracectl read --last 8'
	say "Open some more, which nobody reads, and panic. kdump takes about half a minute."
	show 'head -q -n 1 /proc/loadavg /proc/uptime'
	show 'echo c > /proc/sysrq-trigger'
}

if [ "$1" = inside ]; then
	grep -qw ktrace_selftest_guest /proc/cmdline || { echo "Not in a guest." >&2; exit 1; }
	in_guest
	exit
fi

cd "$top"
PATH=$top/.build/tools:$PATH
say "Booting Debian's $1 kernel under QEMU's software emulation."
selftests/vm/run.sh -n -k "$1" -m 512 -t 400 -o .build/demo --kdump flattened \
	selftests/vm/demo.sh inside
say "Back on this machine. The guest is gone, and the dump is all that is left."
show 'ktracectl report .build/demo/vmcore.flattened --log 0 --last 8'
