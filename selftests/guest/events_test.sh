#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The kernel's own events: their subsystems, their fields, and the manual's recipes.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"
# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"

TRACEFS=/sys/kernel/tracing

test_subsystems_are_honoured() {
	load_modules nvme
	ktracectl probe load --dry-run - > plan <<-'END'
		tracepoint:sched:* $comm
	END
	same "$(awk 'NR > 1 { print $4 }' plan | sort | xargs)" \
		"$(sed -n 's/^sched://p' $TRACEFS/available_events | sort | xargs)"
	! kernel_has BLK_DEV_NVME ||
		matches "$(ktracectl probe add tracepoint:nvme:nvme_setup_cmd --dry-run)" 'nvme_core:nvme_setup_cmd'
	load <<< 'tracepoint:absent:event --pending'
	said 'will have no values'
	start_afresh
	all_refused <<-'END'
		tracepoint:block:sched_switch => not in 'block', but in the subsystem 'sched'
		tracepoint:shced:* => no subsystem or loaded module 'shced'
		tracepoint:sched_switch $fields prev_pdi => no field 'prev_pdi'; it has prev_comm
		tracepoint:irq_work_exit $fields --pending => needs a module
		vfs_read $fields => only a tracepoint
	END
}

test_fields_by_name_with_a_stack_and_across_hotplug() {
	need_options DEBUG_INFO_BTF
	load <<-'END'
		tracepoint:task:task_rename $fields current->pid --name all --filter 'newcomm ~ "new*"'
		tracepoint:task_rename oldcomm newcomm --stack --name stack --filter 'newcomm == new1'
		tracepoint:task_rename $arg2 --stack --name raw --filter 'comm == new0'
	END
	same "$(field attach "$(listed probe all)") $(field attach "$(listed probe raw)")" 'perf tracepoint'
	(printf new0 > /proc/self/comm; printf new1 > /proc/self/comm)
	echo 0 > /sys/devices/system/cpu/cpu1/online
	echo 1 > /sys/devices/system/cpu/cpu1/online
	sleep 0.5
	taskset -c 1 sh -c 'printf "new\033" > /proc/self/comm'
	ktracectl snapshot -o trace
	keep_trace trace
	message=$(shown)
	said '^all pid=[0-9]+ oldcomm=new0 newcomm=new1 oom_score_adj=0 pid_2=[0-9]+$'
	said '^all .*oldcomm=sh newcomm=new\\x1b '
	ktracectl show trace --format=json > json
	grep '"probe":"stack"' json | grep -F '"args":{"oldcomm":"new0","newcomm":"new1"}'
	same "$(sed -n 's/.*"probe":"stack".*"stack"://p' json | grep -o '"__set_task_comm.*')" \
		"$(sed -n 's/.*"probe":"raw".*"stack"://p' json | grep -o '"__set_task_comm.*')"
	no_line 'perf_' json
	matches "$(listed probe all)" '"missed":0,'
}

# perf gives no counter a hit for which a BPF program on the same event has returned 0.
test_hits_that_perf_keeps_back_are_counted() {
	load <<< 'tracepoint:task:task_rename $fields --name all'
	bpf_hider "$(< $TRACEFS/events/task/task_rename/id)" 7
	matches "$(listed probe all)" '"missed":7,'
}

test_recipes() {
	need_options DEBUG_INFO_BTF BLK_DEV_LOOP FTRACE_SYSCALLS
	# shellcheck disable=SC2317
	sudo() { "$@"; }
	load_modules loop
	truncate -s 1M /run/disk
	losetup /dev/loop0 /run/disk
	busybox ip link set lo up
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /sys/fs/cgroup/system.slice/web.service
	while :; do
		dd if=/dev/loop0 of=/dev/null bs=4K count=2 iflag=direct status=none
		echo > /dev/udp/127.0.0.1/9
		(echo 0 > /sys/fs/cgroup/system.slice/web.service/cgroup.procs; : < /etc/web.conf) 2> /dev/null || :
		sleep 0.3
	done &
	start_afresh
	for recipe in 'Slow disk requests' 'Who drops packets, and why' "One container's failing calls" \
		'Who woke whom'; do
		run_examples Documentation/recipes.rst "$recipe"
	done
	end_jobs
	losetup -d /dev/loop0
}

run_tests
