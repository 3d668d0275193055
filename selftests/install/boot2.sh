#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# After a reboot: all is on, with no command given.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
need_guest

test_missing_probe_is_reported_and_the_others_load() {
	local lacking='gone of'

	[[ $(uname -r) != 6.1.* ]] || lacking+='|rt_lock_wait is'
	systemctl is-active ktrace
	matches "$(journalctl -b -u ktrace -o cat)" 'local.conf:1: .*gone_in_this_kernel'
	# Each other probe of the files is there.
	no_line -v "probe ($lacking)" <(ktracectl doctor | grep ' setup ')
	matches "$(ktracectl probe list)" kept
}

test_doctor_finds_nothing_to_mend() {
	eventually eval 'ktracectl doctor | grep -q "^ok  *vitals"'
	# Debian's makedumpfile is older than its backported kernels. This is doctor's remedy.
	if [ "$KTRACE_KERNEL" != 6.1 ]; then
		matches "$(ktracectl doctor)" 'older than the kernel.*MAKEDUMP_ARGS="-c -d 23"'
		echo 'MAKEDUMP_ARGS="-c -d 23"' >> /etc/default/kdump-tools
		kdump-config reload
	fi
	ktracectl doctor | tee "$KTRACE_OUT/doctor"
	# This machine has kdump, but no region.
	no_line -v '^ok |^warn  persist .*no region|-> boot with memmap=|probe gone|-> .journalctl' "$KTRACE_OUT/doctor"
}

test_block_preset_sees_a_write() {
	dd if=/dev/zero of=/var/tmp/file bs=12K count=1 oflag=direct
	ktracectl snapshot --buffer block -o trace
	matches "$(ktracectl show trace)" 'block_issue rq=[^ ]* disk="vda" op=1 sector=[0-9]+ bytes=12288'
}

test_services_save_an_incident_and_the_history() {
	local state=/var/lib/ktrace

	systemctl start ktrace-record
	eventually compgen -G "$state/history/[0-9]*/metadata"
	eventually test -d $state/incidents/.ktrace
	ktracectl mark 'before the incident'
	ktracectl probe add __x64_sys_sync --name incident --freeze
	sync
	ktracectl probe del incident
	eventually compgen -G "$state/incidents/[0-9]*/ktrace.txt"
	eventually announced incident "$state/incidents/"
	systemctl is-active ktrace-watch ktrace-record
	systemctl stop ktrace-watch ktrace-record
	same "$(systemctl show -P Result ktrace-watch ktrace-record | xargs)" "success success"
	matches "$(ktracectl show $state/incidents/[0-9]*/ktrace --buffer default --last 9)" ' incident'
	matches "$(ktracectl show $state/history --probe mark)" 'before the incident'
}

test_the_timer_writes_metrics() {
	echo METRICS_FILE=/var/tmp/ktrace.prom >> /etc/default/ktrace
	systemctl start ktrace-watch ktrace-metrics.timer
	eventually grep -qsx 'ktrace_incidents_total 1' /var/tmp/ktrace.prom
	systemctl stop ktrace-metrics.timer
}

test_readme_examples() {
	run_examples README.md 'Look around'
	ktracectl probe del do_sys_openat2 vfs_read__return kfree_skb
}

test_walk_through_sets_its_probes() {
	cd "$KTRACE_TEST_MODULES"
	run_examples Documentation/walkthrough.rst 'Set probes'
}

run_tests
