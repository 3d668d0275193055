#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Run the commands that the manual shows, page by page. Each probe must record events, and each
# reader must print something. Other tests run the recipes, why.rst, the README and the
# walk-through, and the commands that need a reset or LTTng's own buffers.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
{ kernel_has DEBUG_INFO_BTF && kernel_has KALLSYMS_ALL; } || skip_all "needs BTF and KALLSYMS_ALL"

STORED=$KTRACE_TOP/selftests/released/09893ab
LOG=$KTRACE_TOP/selftests/host/logs/null_argument.log
TESTED_ELSEWHERE='ktracectl|persist|recipes|walkthrough|why'

busybox ip link set lo up
load_modules loop crc32c_generic ext4
truncate -s 16M /run/manual.img
mkfs.ext4 -q /run/manual.img
mkdir -p /run/manual
mount -o loop /run/manual.img /run/manual
mkdir -p /run/manual/full/of_this
trap 'umount /run/manual; rm /run/manual.img' EXIT

work() {
	dd if=/dev/zero of=/run/manual/file bs=8K count=4 conv=fsync status=none
	dd if=/run/manual/file bs=512 status=none | dd of=/dev/null bs=16 status=none
	cat /etc /no/such/file 2> /dev/null || :
	deleter plain /run/manual/file > /dev/null
	[ -e /no/such/file ] || rmdir /run/manual/full 2> /dev/null || :
	(: < /dev/tcp/127.0.0.1/1) 2> /dev/null || :
}

# shellcheck disable=SC2317
{
	journalctl() { cat "$LOG"; }
	flamegraph.pl() { cat; }
}

commands_of() {
	sed -En '/shm-path/d; s/^    ([#$] )?((journalctl .*\| )?ktracectl [a-z].*)/\2/p' "$1"
}

# Replace what stands for the reader's own files, processes and times. The stored dump has only
# the pages that a report reads, so questions go to the running kernel.
made_real() {
	sed -E "s#/var/crash/202601020304#$STORED/recovered#; s#/var/crash/trace#rescued#
		s#(print|explain) vmcore#\\1 --live --task $$#
		s#(/var/crash/[0-9]+/dump[.0-9]*|/proc/vmcore| vmcore)# dump#
		s#console.log --boot -1#$LOG#; s#/sys/fs/pstore|/srv/collected#collected#
		s#--debug-info ~/linux##; s#4711#$$#; s#rmdir /etc#rmdir --ignore-fail-on-non-empty /run/manual/full#
		s#sleep 60#dd if=/dev/zero of=/run/manual/x count=1 conv=fsync#
		s#(--max-size 1G)#\\1 -- true#; s#show history /#show $STORED/history /#
		s#2026-01-02 03:00#2000-01-01 00:00#; s#2026-01-02 03:05#2100-01-01 00:00#"
}

recorded_since() {
	ktracectl probe list --format json |
		jq -s "map(select(.id > $1) | .. | .recorded? // 0) | add"
}

work_is_recorded() {
	work
	[ "$(recorded_since "$1")" != 0 ]
}

run_command() {
	local last

	echo "$1"
	last=$(ktracectl probe list --format json | jq -s 'map(.id) | max // 0')
	eval "$1" > printed < /dev/null
	case $1 in
	*'probe add'*)
		eventually work_is_recorded "$last"
		ktracectl start ;;
	*' -o '* | *' > '* | *'ktracectl buffer'* | *'ktracectl budget'* | *'ktracectl mark'*) ;;
	*)
		[ -s printed ] || fail "it printed nothing" ;;
	esac
}

test_every_page() {
	local page command commands count=0

	mkdir collected
	cp "$LOG" collected/dmesg-ramoops-0
	xz -dc "$STORED/vmcore.xz" > dump
	for page in "$KTRACE_TOP"/Documentation/*.rst; do
		[[ ! $page =~ /($TESTED_ELSEWHERE).rst ]] || continue
		mapfile -t commands < <(commands_of "$page" | made_real)
		for command in "${commands[@]}"; do
			[[ $command != *__mutex_lock* ]] || ! kernel_has '\(PREEMPT_RT\|DEBUG_LOCK_ALLOC\)' ||
				continue
			[[ $command != *'-o trace'* ]] || rm -rf trace
			run_command "$command"
			count=$((count + 1))
		done
		ktracectl probe clear
	done
	holds "$count >= 40"
}

run_tests
