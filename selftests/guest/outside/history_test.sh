#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What the black box adds to a verdict. One guest goes through faults of the galleries, and is
# dumped at each. Another is reset at each of five, and leaves no dump.

# shellcheck source=selftests/guest/outside/gallery.sh
. "$KTRACE_TOP/selftests/guest/outside/gallery.sh"
# shellcheck source=selftests/guest/outside/resets.sh
. "$KTRACE_TOP/selftests/guest/outside/resets.sh"
{ kernel_has DEBUG_INFO_BTF_MODULES && kernel_has KALLSYMS_ALL; } || skip_all "needs BTF and KALLSYMS_ALL"

out=$KTRACE_OUT/history
COMPLAINTS='Out of memory|page allocation failure|detected (expedited )?stall'
PATH=$PATH:/usr/sbin:/sbin

# The functions up to "live_through" run in the guest.

turn_it_on() {
	cd /run
	mount -t cgroup2 none /sys/fs/cgroup
	echo +cpu +io +memory > /sys/fs/cgroup/cgroup.subtree_control
	load_modules virtio_blk
	start_black_box
	insmod "$KTRACE_TEST_MODULES/ktrace_hangs.ko" in_guest=1
	insmod "$KTRACE_TEST_MODULES/ktrace_leaks.ko" in_guest=1
}

# by NAME COMMAND: a job of cron's, in a cgroup of its own.
by() {
	mkdir -p /sys/fs/cgroup/ops.service
	as cron eval "join ops.service; as $1 eval ${2@Q}; :"
}

# An innocent change always comes last.
dumped_as() {
	sleep "${2:-3}"
	as tuned eval 'echo 30 > /proc/sys/vm/swappiness'
	on_host take_report "$1"
}

read_disk() {
	dd if="${1:-/dev/vda}" of=/dev/null bs=1M count=1 iflag=direct status=none
}

storage_faults() {
	export DM_DISABLE_UDEV=1
	load_modules dm_mod fuse
	dmsetup create data --table "0 65536 linear /dev/vda 0"
	by snapshotter 'dmsetup suspend --nolockfs data'
	start reader read_disk /dev/dm-0
	dumped_as a_suspended_device_and_an_nmi
	dmsetup resume data
	wait $!
	dmsetup remove --retry data

	mount_disk /dev/vda
	by backup 'fsfreeze -f /run/disk'
	start logger write_log
	dumped_as a_frozen_file_system
	fsfreeze -u /run/disk
	wait $!
	umount /run/disk

	mkdir /sys/fs/cgroup/batch
	by limiter "echo '$(< /sys/block/vda/dev) rbps=1024' > /sys/fs/cgroup/batch/io.max"
	start reader eval 'join batch; read_disk'
	dumped_as the_io_limit_of_a_cgroup
	echo "$(< /sys/block/vda/dev) rbps=max" > /sys/fs/cgroup/batch/io.max
	wait $!

	by tuner 'echo none > /sys/block/vda/queue/scheduler'
	on_host throttle 1
	for _ in 1 2; do start reader read_disk; done
	dumped_as a_disk_stops 4
	on_host throttle 0
	wait $!

	mkdir cloud
	start clouddrive then_idle eval 'exec 7<> /dev/fuse
		mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 cloud /run/cloud'
	eventually grep -q cloud /proc/mounts
	by debugger "kill -STOP $(pgrep -ox clouddrive)"
	start lister ls /run/cloud
	dumped_as a_fuse_daemon_is_stopped
	pkill -KILL -x clouddrive
	wait $! || :
}

cpu_faults() {
	stop_fair_server
	by rtsetup 'echo -1 > /proc/sys/kernel/sched_rt_runtime_us'
	start controller on_cpu_0 eval 'while :; do :; done'
	by rtsetup "chrt -f -p 99 $(pgrep -x controller)"
	start monitor eval 'echo 1 > /proc/sys/vm/stat_refresh'
	dumped_as a_real_time_task_starves_a_kworker
	pkill -KILL -x controller
	wait $!

	mkdir /sys/fs/cgroup/misers
	by limiter 'echo 1000 100000 > /sys/fs/cgroup/misers/cpu.max'
	start miser eval 'join misers; part spin_under_lock'
	until (($(awk '/^usage_usec/ { print $2 }' /sys/fs/cgroup/misers/cpu.stat) > 200000)); do
		sleep 0.2
	done
	start client part change_config
	dumped_as the_cpu_limit_of_a_cgroup
	echo max > /sys/fs/cgroup/misers/cpu.max
	wait $!
}

memory_faults() {
	echo 1 > /proc/sys/vm/overcommit_memory
	mkdir -p /sys/fs/cgroup/shop/web
	by limiter 'echo 32M > /sys/fs/cgroup/shop/memory.max'
	(join shop/web; hog nginx 24; hog cron 16)
	dumped_as a_cgroup_at_the_limit_of_its_parent 1
	echo 1 > /sys/fs/cgroup/shop/cgroup.kill

	by dba 'echo 55 > /proc/sys/vm/nr_hugepages'
	sleep 2
	for _ in {1..6}; do hog worker 20; done
	dumped_as a_pool_of_huge_pages 0
	echo 0 > /proc/sys/vm/nr_hugepages
	pkill -KILL -x worker || :

	leak frame 100
	sleep 2
	for _ in {1..6}; do hog worker 20; done
	dumped_as a_slab_cache_leaks 0
}

go_through_faults() {
	# shellcheck source=/dev/null
	. "$KTRACE_OUT/functions"
	need_guest
	offer_vmcoreinfo
	taskset -p -c 1 $$ > /dev/null
	turn_it_on
	storage_faults
	cpu_faults
	memory_faults
}

unload_too_soon() {
	# shellcheck source=/dev/null
	. "$KTRACE_OUT/functions"
	need_guest
	offer_vmcoreinfo
	echo 0 > /proc/sys/kernel/panic
	turn_it_on
	insmod "$KTRACE_TEST_MODULES/ktrace_leaver.ko" in_guest=1 leave=timer
	echo on_host take_last_report timer_of_an_unloaded_module
	by upgrade 'rmmod ktrace_leaver'
	sleep 100
}

leak_slowly() {
	local left

	# The lists of each CPU give back free pages for a while.
	for _ in {1..16}; do
		left=$(awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo)
		((left <= 12)) || leak frame $((left > 52 ? 40 : left - 12))
		sleep 0.5
	done
}

# There is no room for the file under this disk.
fail_writes() {
	load_modules loop
	mkdir small
	mount -t tmpfs -o size=4K none small
	truncate -s 16M small/image
	echo > small/filler
	losetup /dev/loop0 small/image
	for _ in {1..6}; do
		dd if=/dev/zero of=/dev/loop0 bs=64K count=1 oflag=direct 2> /dev/null || :
	done
}

# The first boot has no trace to save, and the last one no fault.
reset_by_each() {
	local faults=(leak disk errors bully spin) boot

	# shellcheck source=/dev/null
	. "$KTRACE_OUT/functions"
	need_guest
	rm -f "$KTRACE_OUT/served"
	echo >> "$KTRACE_OUT/boots"
	boot=$(wc -l < "$KTRACE_OUT/boots")
	rmmod ktrace
	insmod "$KTRACE_KO" persist="$(< "$KTRACE_OUT/persist")"
	((boot == 1)) || ktracectl recover --last-boot -o "$KTRACE_OUT/${faults[boot - 2]}"
	((boot <= ${#faults[@]})) || return 0
	turn_it_on
	as tuned eval 'echo 30 > /proc/sys/vm/swappiness'
	case ${faults[boot - 1]} in
	leak)
		leak_slowly
		echo on_host reset_in 4 ;;
	disk)
		as reader eval 'while :; do read_disk; done' &
		sleep 2
		on_host throttle 2000000
		sleep 3
		on_host throttle 1
		echo on_host reset_in 9 ;;
	errors)
		fail_writes
		echo on_host reset_in 2 ;;
	bully)
		stop_fair_server
		by rtsetup 'echo -1 > /proc/sys/kernel/sched_rt_runtime_us'
		start controller on_cpu_0 eval 'while :; do :; done'
		by rtsetup "chrt -f -p 99 $(pgrep -x controller)"
		echo on_host reset_in 7
		taskset -c 0 true ;;
	spin)
		echo on_host reset_in 7
		as prober on_cpu_0 part poll_forever &
		sleep 1
		taskset -c 0 true ;;
	esac
	sleep 100
}

# live_through FUNCTION OPTION...: with a disk. The guest may end with no status of its own.
live_through() {
	local folder=$out/$1

	rm -rf "$folder"
	mkdir -p "$folder"
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$folder/image" 32M > made
	declare -f > "$folder/functions"
	echo "$PERSIST" > "$folder/persist"
	boot_monitored "$1" "$folder" -t 400 -a cma=0 --expect "$COMPLAINTS" "${@:2}" \
		--qemu -drive --qemu "file=$folder/image,format=raw,if=virtio,id=disk" 2> stderr || :
	rm "$folder/image"
	no_line -A 30 'kernel complained' stderr
}

throttle() {
	qmp human-monitor-command "\"command-line\": \"block_set_io_throttle disk $1 0 0 0 0 0\""
}

reset_in() {
	sleep "$1"
	# The next boot needs a disk that answers.
	qmp stop
	throttle 0
	qmp system_reset
	qmp cont
}

take_report() {
	qmp stop
	dump_guest "$out/dump"
	ktracectl report "$out/dump" > "$out/$1.txt"
	ktracectl report "$out/dump" --format json > "$out/$1.json"
	rm "$out/dump"
	[ "$1" != timer_of_an_unloaded_module ] || exit 0
	qmp cont
}

take_last_report() {
	eventually grep -q 'end Kernel panic' "$out/unload_too_soon/console.log"
	take_report "$1"
}

# tells CASE REGEX...: the verdict is the gallery's, and its lines "changed" match each regex.
tells() {
	local regex changed

	cp "$out/$1.txt" page
	same "$(head -n 1 "$out/$1.json" | jq -r .signature)" "$(signature_of "$1" | cut -d ' ' -f 1)" ||
		fail "$(head -n 12 page)"
	changed=$(head -n 10 page | sed -n '/^changed/,/^cause/p')
	for regex in "${@:2}"; do
		matches "$changed" "$regex" || fail "$(head -n 12 page)"
	done
	no_line 'tuned|swappiness' <(sed '/^---/q' page)
	holds "$(sed '/^--- the log/q' page | wc -l) < 200"
}

WHO=' \(from cron from bash, in ops.service\)'

test_the_guest_goes_through_ten_faults() {
	rm -rf "$out"
	live_through go_through_faults -m 256
	[ -s "$out/a_slab_cache_leaks.json" ] || fail "$(< stderr)"
}

test_who_suspended_the_device() {
	tells a_suspended_device_and_an_nmi \
		'[0-9.]+ s before: dmsetup:[0-9]+ \(from snapshotter from cron, in ops.service\) suspended /dev/mapper/data'
}

test_who_froze_the_file_system() {
	tells a_frozen_file_system 'fsfreeze:[0-9]+ \(from backup from cron.* froze the file system on vda'
	page_has "tuned:[0-9]+ .* wrote \"30\" to /proc/sys/vm/swappiness" '^--- the last changes'
}

test_who_set_the_limits() {
	tells the_io_limit_of_a_cgroup "limiter:[0-9]+$WHO wrote \".* rbps=1024\" to /sys/fs/cgroup/batch/io.max"
	page_has ' io_throttled +cgroup="batch" disk="vda"'
	tells the_cpu_limit_of_a_cgroup "limiter:[0-9]+$WHO wrote \"1000 100000\" to .*/misers/cpu.max"
	tells a_cgroup_at_the_limit_of_its_parent "limiter:[0-9]+$WHO wrote \"32M\" to .*/shop/memory.max"
}

test_since_when_a_disk_has_stopped() {
	tells a_disk_stops "tuner:[0-9]+$WHO wrote \"none\" to .*/vda/queue/scheduler" \
		'since [0-9.]+ s before: vda completed no request'
}

test_who_stopped_the_daemon() {
	tells a_fuse_daemon_is_stopped "debugger:[0-9]+$WHO sent SIGSTOP to clouddrive:[0-9]+"
}

test_who_gave_the_real_time_policy() {
	need_to_stop_fair_server
	tells a_real_time_task_starves_a_kworker 'chrt:[0-9]+ \(from rtsetup.* gave controller:[0-9]+ the policy SCHED_FIFO 99' \
		'wrote "-1" to /proc/sys/kernel/sched_rt_runtime_us'
	page_has ' controller +[0-9]+ cpu_wait +waiter='
}

test_who_took_the_memory_and_since_when() {
	tells a_pool_of_huge_pages "dba:[0-9]+$WHO wrote \"55\" to /proc/sys/vm/nr_hugepages"
	page_has 'asked for memory, and the OOM killer ended worker:'
	no_line 'sent SIGKILL to worker' page
	tells a_slab_cache_leaks 'since [0-9.]+ s before: slab memory grew from [0-9]+ MiB to 1[0-9]{2} MiB'
	page_has '^slab memory +from' '^ +(▁|▂).*█ +over|^ +(▁|▂).*█ over'
}

test_who_unloaded_the_module() {
	live_through unload_too_soon -m 256 -a oops=panic --expect 'nable to handle|Oops|Kernel panic'
	tells timer_of_an_unloaded_module 'rmmod:[0-9]+ \(from upgrade from cron.* unloaded the module ktrace_leaver'
}

# after_reset FAULT CASE REGEX...: it has that case's signature, and its first lines match.
after_reset() {
	local regex

	ktracectl report "$out/reset_by_each/$1" > "$out/$2.txt"
	ktracectl report "$out/reset_by_each/$1" --format json > "$out/$2.json"
	tells "$2"
	for regex in "${@:3}"; do
		matches "$(head -n 10 page)" "$regex"
	done
	page_has '^ended +in a reset'
}

test_the_guest_is_reset_at_each_of_five_faults() {
	live_through reset_by_each -m 512 --reboots -a "$RESERVE"
	[ -e "$out/reset_by_each/spin" ] || fail "$(< stderr)"
	babeltrace_agrees "$out/reset_by_each/disk"
}

test_a_slow_leak_before_a_reset() {
	after_reset leak thrashing_with_no_kill 'nearly used up; the largest part is in the slab cache port_frames' \
		'slab memory grew from [0-9]+ MiB to 3[0-9]{2} MiB'
}

test_a_dying_disk_before_a_reset() {
	after_reset disk a_disk_stops 'Stuck I/O on vda \(likely\)' 'the latency of vda grew from' \
		'vda completed no request'
}

test_a_disk_that_fails_before_a_reset() {
	ktracectl report "$out/reset_by_each/errors" > page
	page_has '^verdict +The disk loop0 fails requests \(likely\)' 'Nothing shows that this is why'
}

test_a_real_time_task_before_a_reset() {
	need_to_stop_fair_server
	ktracectl report "$out/reset_by_each/bully" > page
	page_has '^verdict +A real-time task, controller, starves a CPU \(likely\)' \
		'^changed .*chrt:.* gave controller:[0-9]+ the policy SCHED_FIFO 99'
}

test_a_cpu_that_spins_before_a_reset() {
	after_reset spin a_loop_in_the_profile 'stuck in poll_ready_bit' 'prober:[0-9]+ was in the kernel on CPU 0'
}

run_tests
