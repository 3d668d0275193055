#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# blackbox.conf and its sampler, against what is done to the guest and what its /proc says.
# outside/history_test.sh has the verdicts.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
{ kernel_has DEBUG_INFO_BTF && kernel_has KALLSYMS_ALL; } || skip_all "needs BTF and KALLSYMS_ALL"

# A distribution's kernel has these, and with them all that the preset probes.
USUAL_OPTIONS=(SWAP MEMCG SCHED_INFO CFS_BANDWIDTH BLK_DEV_THROTTLING)
CGROUPS=/sys/fs/cgroup
mountpoint -q $CGROUPS || mount -t cgroup2 none $CGROUPS
mount -t tmpfs none /var/lib
trap 'kill "$watch"; wait; umount /var/lib' EXIT
mkdir /var/lib/ktrace
start_black_box /var/lib/ktrace/incidents 2> /var/lib/notes || exit

# in_cgroup NAME COMMAND...
in_cgroup() {
	mkdir -p "$CGROUPS/$1"
	(echo 0 > "$CGROUPS/$1/cgroup.procs"; "${@:2}"; :)
}

# has_lines FILE REGEX...
has_lines() {
	local regex

	for regex in "${@:2}"; do
		grep -Eq -- "$regex" "$1" || fail "no '$regex' in: $(tail -n 30 "$1")"
	done
}

list_changes() {
	rm -rf saved
	ktracectl snapshot -o saved
	ktracectl report saved --section=changes --format json | jq -r .text > changes
}

# sign KEY: its figure in $sample.
sign() {
	matches "$sample" " $1=([0-9]+)" && echo "${BASH_REMATCH[1]}"
}

# sampled REGEX: sets $sample to the last that matches.
sampled() {
	sample=$(held blackbox-vitals | grep -E -- "$1" | tail -n 1) && [ -n "$sample" ]
}

test_only_what_this_kernel_lacks_is_skipped_and_doctor_says_so() {
	local lacking='absent|needed'

	need_options "${USUAL_OPTIONS[@]}"
	kernel_has LIVEPATCH || lacking+='|live_patch'
	[[ $(uname -r) != 6.1.* ]] || lacking+='|rt_lock_wait'
	no_line -v "^ktracectl: added|optional: .*unknown symbol '($(functions_lacking))'" /var/lib/notes
	printf '%s\n' 'no_such_function --name absent --optional' 'gone --name needed' > own.conf
	eventually sampled version=1
	unshare -m bash -ec 'mount -t tmpfs none /etc; mkdir /etc/ktrace
		cp own.conf "$KTRACE_TOP/tools/packaging/presets/blackbox.conf" /etc/ktrace
		ktracectl doctor --format json' > found || :
	has_lines found '"setup","result":"ok".*optional probe absent' '"vitals","result":"ok"' \
		'"setup","result":"warn".*probe needed of /etc/ktrace/own.conf:2'
	no_line -v "$lacking" <(grep '"setup"' found)
}

make_changes() {
	echo 31 > /proc/sys/vm/swappiness
	echo nonsense 2> /dev/null > /proc/sys/vm/swappiness || :
	echo 256 > /sys/block/loop0/queue/read_ahead_kb
	echo 7 > $CGROUPS/admin/cgroup.max.depth
	echo 4000000 2> /dev/null > $CGROUPS/admin/cgroup.procs || :
	mkfs.ext4 -q /dev/loop0
	mount /dev/loop0 mnt
	mount -o remount,noatime mnt
	fsfreeze -f mnt
	fsfreeze -u mnt
	umount mnt
	mkswap -q /dev/loop0
	swapon /dev/loop0
	swapoff /dev/loop0
	busybox ip link set lo up
	awk -F : '/workqueue:online/ { print $1 + 0 }' /sys/devices/system/cpu/hotplug/states \
		> /sys/devices/system/cpu/cpu1/hotplug/fail
	echo 0 2> /dev/null > /sys/devices/system/cpu/cpu1/online || :
	echo 0 > /sys/devices/system/cpu/cpu1/online
	echo 1 > /sys/devices/system/cpu/cpu1/online
	sleep 100 &
	chrt -r -p 7 $!
	kill -KILL $!
	insmod "$KTRACE_TEST_MODULES/ktrace_twin_a.ko"
	rmmod ktrace_twin_a
}

test_changes_come_with_the_task_its_parents_and_its_cgroup() {
	need_options BLK_DEV_LOOP EXT4_FS SWAP
	load_modules loop crc32c_generic ext4
	truncate -s 16M /run/image
	losetup /dev/loop0 /run/image
	mkdir mnt
	in_cgroup admin make_changes
	losetup -d /dev/loop0
	rm /run/image
	list_changes
	has_lines changes ':[0-9]+ \(from [a-z_.]+ from [a-z_.]+, in admin\) wrote "31" to /proc/sys/vm/swappiness$' \
		'wrote "nonsense" to /proc/sys/vm/swappiness, which failed with EINVAL$' \
		'wrote "256" to /sys/devices/.*/loop0/queue/read_ahead_kb' 'wrote "7" to .*/admin/cgroup.max.depth$' \
		'(mounted /dev/|attached )loop0 at /.*/mnt' 'unmounted /.*/mnt$' \
		'fsfreeze:.* froze the file system on loop0$' 'thawed the file system on loop0' \
		'began to swap to /dev/loop0' 'turned off the swap space /dev/loop0$' 'added the disk loop0' \
		'set the link lo up' 'took cpu1 offline$' 'brought cpu1 online' \
		'cpu1/online, which failed with EAGAIN$' 'took cpu1 offline, which failed with EAGAIN$' \
		'chrt:.* gave .*:[0-9]+ the policy SCHED_RR 7$' 'sent SIGKILL to ' \
		'insmod:.* loaded the module ktrace_twin_a' 'unloaded the module ktrace_twin_a'
	no_line 'cgroup.procs' changes
	keep_trace saved
}

test_no_secret_is_recorded() {
	local key=5ec2e700-5ec2e701-5ec2e702-5ec2e703

	echo $key > /proc/sys/net/ipv4/tcp_fastopen_key
	# Only the first two bytes are written.
	perl -e 'open F, ">", "/proc/sys/vm/swappiness"; syswrite F, "60" . "5ec2e7", 2'
	PASSWORD=5ec2e7 sh -c 'echo 5ec2e7 > file' 5ec2e7
	mkdir mnt
	refused 32 . mount -t tmpfs -o password=5ec2e7 none mnt
	list_changes
	has_lines changes 'wrote to /proc/sys/net/ipv4/tcp_fastopen_key$' 'perl:.* wrote "60" to'
	no_line -ra 5ec2e7 saved
}

test_a_noisy_source_pushes_no_other_out() {
	echo 32 > /proc/sys/vm/swappiness
	for _ in {1..2500}; do echo 9 > $CGROUPS/cgroup.max.depth; done
	echo max > $CGROUPS/cgroup.max.depth
	holds "$(field overwritten "$(listed buffer blackbox-cgroups)") > 0"
	list_changes
	has_lines changes 'wrote "32" to /proc/sys/vm/swappiness'
}

test_the_samples_agree_with_proc() {
	local key meminfo

	need_options MEMCG
	echo +memory > $CGROUPS/cgroup.subtree_control
	in_cgroup shop hog 'big =x' 90
	head -c 60M /dev/zero > /run/ballast
	eventually sampled 'process:big__x:[0-9]+=9[0-9]{4} '
	holds "$(sign cgroup:/shop) >= 90 * 1024 && $(sign 'slab:[^=]*') > 500"
	sleep 1
	meminfo=$(< /proc/meminfo)
	sampled .
	for key in total:MemTotal available:MemAvailable anon:AnonPages shmem:Shmem slab:SUnreclaim; do
		matches "$meminfo" "${key#*:}: +([0-9]+)"
		holds "(${BASH_REMATCH[1]} - $(sign "${key%:*}")) ** 2 < 20000 ** 2"
	done
	echo 1 > $CGROUPS/shop/cgroup.kill
	rm /run/ballast
}

test_outliers_have_stacks_and_the_profile_lacks_the_timer() {
	local holder

	need_options SCHED_INFO
	insmod "$KTRACE_TEST_MODULES/ktrace_trouble.ko" in_guest=1
	trouble mutex 1500 &
	holder=$!
	eventually grep -q msleep /proc/$holder/wchan
	trouble mutex
	wait $holder
	taskset -c 0 bash -c 'printf victim > /proc/self/comm; while :; do :; done' &
	eventually grep -q victim /proc/$!/comm
	# From 6.12 on, the kernel gives the victim a turn each second.
	timeout 1.5 taskset -c 0 chrt -f 1 bash -c 'printf bully > /proc/self/comm; while :; do :; done' || :
	kill $!
	timeout 1 dd if=/dev/urandom of=/dev/null bs=1M || :
	ktracectl snapshot -o saved
	rmmod ktrace_trouble
	ktracectl show saved --probe '*_wait' --format json > waits
	has_lines waits 'lock_wait".*"ktrace_trouble_mutex' '"comm":"bully".*"cpu_wait".*"waited_ns":[0-9]{9}'
	ktracectl show saved --probe profile --format=folded > folded
	has_lines folded '^bully [0-9]+$' '^dd;.*;vfs_read;'
	no_line 'update_process_times|hrtimer_interrupt' <(grep -v doubtful folded)
}

test_metrics_tell_of_blindness_and_of_incidents() {
	need_options "${USUAL_OPTIONS[@]}"
	ktracectl stop --buffer blackbox-bpf
	ktracectl probe add "${NUMBERED[@]}" --name "$name" --freeze
	numbered 1 1 0
	eventually grep -rqs '^--- the last changes' --include ktrace.txt /var/lib/ktrace/incidents
	ktracectl status --format prometheus > metrics
	has_lines metrics '^ktrace_up 1$' '^ktrace_buffer_blind\{buffer="blackbox-bpf"\} 1$' \
		'^ktrace_buffer_blind\{buffer="blackbox-io"\} 0$' '^ktrace_incidents_total 1$' \
		'^ktrace_vitals_age_seconds [0-9]\.' '^ktrace_probes_armed [56][0-9]$' '^ktrace_cost_ratio 0\.'
	cp metrics "$KTRACE_OUT/metrics.prom"
}

test_a_buffer_for_marks_takes_nothing_else() {
	refused 1 'takes only marks' ktracectl probe add "${NUMBERED[@]}" --buffer blackbox-vitals
	refused 1 'must overwrite' new_buffer --marks-only --mode discard
	new_buffer --marks-only --size 8K --try-persist
	for cpu in 1 0 1; do taskset -c $cpu ktracectl mark --buffer "$name" "on $cpu"; done
	same "$(events | sed 's/.*"text":"\([^"]*\)".*/\1/' | xargs)" 'on 1 on 0 on 1'
	same "$(listed buffer | grep -o '"cpu"' | wc -l)" 1
}

run_tests
