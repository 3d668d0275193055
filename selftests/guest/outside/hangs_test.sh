#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The gallery of hangs. Most of their parts are in module/ktrace_hangs.c.

# shellcheck source=selftests/guest/outside/gallery.sh
. "$KTRACE_TOP/selftests/guest/outside/gallery.sh"

# hangs KERNEL qemu|kdump COMMANDS [OPTION...]: as 'dies', and the guest has a disk with ext4.
hangs() {
	PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 disk 32M > made
	picture=${FUNCNAME[1]} dies "$1" "$2" \
		"insmod \"\$KTRACE_TEST_MODULES/ktrace_hangs.ko\" in_guest=1; $3" \
		--qemu -drive --qemu "file=$PWD/disk,format=raw,if=virtio,id=disk" "${@:4}"
}

no_other_finding() {
	no_line '"type":"finding"' lines
}

need_preemptible_rcu() {
	[ -n "${SHARE-}" ] || need_options PREEMPT_RCU
}

need_spinning_locks() {
	! kernel_has PREEMPT_RT || skip_case 'with PREEMPT_RT, a spinlock sleeps'
}

test_a_disk_stops() {
	hangs 6.12 qemu 'load_modules virtio_blk; mount_disk /dev/vda; stop_the_disk
		start logger write_log; start syncer sync /run/disk; start logger write_log
		until_khungtaskd'
	verdict stuck-io likely 'Stuck I/O on vda' '[0-9]+ requests? in flight.*of [0-9.]+ s ago'
	no_other_finding
	no_line 'it happened' page
	grep -q '"waits_for":"[^"]*/run/disk/log' lines
}

test_a_disk_stops_on_5_10() {
	hangs 5.10 qemu 'load_modules virtio_blk; mount_disk /dev/vda; stop_the_disk
		start logger write_log; start syncer sync /run/disk; until_khungtaskd'
	verdict stuck-io likely 'Stuck I/O on vda' '[0-9]+ requests? in flight'
}

test_a_read_of_a_stopped_disk() {
	hangs newest qemu 'load_modules virtio_blk; stop_the_disk
		for i in 1 2 3; do start reader dd if=/dev/vda of=/dev/null skip=$i bs=1M count=1 iflag=direct; done
		until_khungtaskd'
	verdict stuck-io likely 'Stuck I/O on vda' 'a read' 'INFO: task dd:[0-9]+ blocked'
	no_other_finding
}

test_through_loop_and_dm_to_the_disk() {
	not_on_5_10 'BTF of modules'
	hangs 6.1 qemu 'load_modules virtio_blk dm_mod loop; export DM_DISABLE_UDEV=1
		dmsetup create data --table "0 65536 linear /dev/vda 0"; mount_disk /dev/dm-0
		dd if=/dev/zero of=/run/disk/image bs=1M count=4; sync -f /run/disk
		losetup --direct-io=on /dev/loop0 /run/disk/image; stop_the_disk
		for i in 1 2 3; do start backup dd if=/dev/loop0 of=/dev/null skip=$i bs=1M count=1; done
		by_hand'
	verdict stuck-io likely 'Stuck I/O on vda' 'loop0, built on dm-0, built on vda'
	no_other_finding
}

test_a_suspended_device_and_an_nmi() {
	not_on_5_10 'BTF of modules'
	[ -n "${SHARE-}" ] || need_x86 'an NMI button'
	hangs 6.1 qemu 'load_modules virtio_blk dm_mod; export DM_DISABLE_UDEV=1
		dmsetup create data --table "0 65536 linear /dev/vda 0"; mount_disk /dev/dm-0
		dmsetup suspend --nolockfs data; start logger write_log; start logger write_log
		echo 1 > /proc/sys/kernel/unknown_nmi_panic; sleep 3; ask_host monitor nmi'
	verdict stuck-io certain 'dm-0 is suspended' /dev/mapper/data 'crashed by hand'
	no_other_finding
}

test_the_io_limit_of_a_cgroup() {
	hangs 6.12 kdump 'load_modules virtio_blk; mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup
		echo +io > cgroup.subtree_control; mkdir batch
		echo "$(< /sys/block/vda/dev) rbps=1024" > batch/io.max
		start reader eval "echo 0 > batch/cgroup.procs; dd if=/dev/vda of=/dev/null bs=1M iflag=direct"
		by_hand'
	verdict stuck-io likely 'I/O limit of the cgroup batch on vda allows 1024 bytes'
}

test_a_frozen_file_system() {
	hangs 6.12-arm64 qemu 'load_modules virtio_blk; mount_disk /dev/vda; fsfreeze -f /run/disk
		start logger write_log; until_khungtaskd'
	verdict frozen-fs certain 'frozen ext4 file system on vda' 'dd:[0-9]+'
}

test_a_fuse_daemon_is_stopped() {
	not_on_5_10 'BTF of modules'
	hangs "${1:-6.12}" qemu 'load_modules fuse; mkdir /run/cloud
		start clouddrive eval "exec 7<> /dev/fuse
			mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 cloud /run/cloud
			kill -STOP \$BASHPID"
		eventually grep -q cloud /proc/mounts; start lister ls /run/cloud; sleep 1; by_hand'
	verdict stuck-io certain 'daemon of a fuse file system is stopped' 'at /run/cloud' \
		'clouddrive:[0-9]+'
}

test_a_flush_behind_an_item_that_wants_the_mutex() {
	hangs "${1:-6.12}" kdump 'start setter part flush_under_lock; start bystander part change_config
		until_khungtaskd'
	verdict deadlock certain 'mutex config_mutex' 'update_stats.* of the queue port_events' \
		reload_config 'setter:[0-9]+ in flush_under_lock'
	no_other_finding
}

test_a_mutex_a_workqueue_and_rcu() {
	need_preemptible_rcu
	hangs 6.1 qemu 'start leaker then_idle part leak_rcu; start setter part retire_under_lock
		for _ in 1 2 3; do start client part change_config; done; by_hand'
	verdict rcu-stall certain 'rcu_read_lock\(\) has returned to user space' 'leaker:[0-9]+' \
		'client:[0-9]+ and 2 more wait for mutex config_mutex' 'workqueue port_events' retire_table
	no_other_finding
}

test_a_task_returns_inside_rcu_read_lock() {
	need_preemptible_rcu
	hangs newest qemu 'start leaker then_idle part leak_rcu; start waiter part wait_for_readers
		until_khungtaskd'
	verdict rcu-stall certain 'leaker:[0-9]+ has returned to user space'
}

test_two_spinlocks_in_opposite_order() {
	need_spinning_locks
	hangs "${1:-6.1}" qemu 'until_the_watchdog; start rx on_cpu_0 part receive; as tx part transmit'
	verdict deadlock likely 'spinlock rx_lock.* and spinlock tx_lock' 'in receive' 'in transmit'
}

test_two_sleeping_spinlocks_in_opposite_order() {
	need_options PREEMPT_RT
	hangs 6.12-rt qemu 'start rx on_cpu_0 part receive; start tx part transmit; sleep 2; by_hand'
	verdict deadlock certain 'rt_mutex [rt]x_lock.* and rt_mutex [rt]x_lock' 'in receive' 'in transmit'
}

test_a_timer_wants_the_lock_of_the_code_that_it_interrupted() {
	need_spinning_locks
	hangs 6.12-arm64 qemu 'until_the_watchdog; as rx part lock_without_bh'
	verdict deadlock likely 'spinlock rx_lock' 'in rx_timeout' 'interrupted code'
}

test_a_timer_is_deleted_under_its_own_lock() {
	need_spinning_locks
	hangs 6.12 qemu 'until_the_watchdog; as ifdown part delete_under_lock'
	verdict deadlock likely 'spinlock rx_lock.* and the timer rx_timeout' 'in delete_under_lock'
}

test_a_page_fault_under_mmap_lock() {
	not_on_5_10 'readers that queue behind a writer'
	hangs 6.1 qemu 'start db part copy_under_mmap_lock
		start clearer eval "echo 4 > /proc/$(pgrep -x db)/clear_refs"; sleep 2; by_hand'
	verdict deadlock likely 'mmap_lock of db' 'db:[0-9]+ in copy_under_mmap_lock.* waits for itself'
}

test_an_srcu_reader_sleeps() {
	hangs newest qemu 'start reader part read_handlers; start remover part remove_handler; by_hand'
	verdict rcu-stall likely 'srcu_read_lock\(\) sleeps in await_firmware' 'reader:[0-9]+'
}

test_a_loop_with_preemption_off() {
	hangs newest qemu 'until_the_watchdog; as prober part poll_forever'
	verdict lockup certain 'stuck in poll_ready_bit' 'prober:[0-9]+' poll_forever
}

# Once the prober runs, any new process may get stuck on a call of its own.
test_a_call_to_a_cpu_with_interrupts_off() {
	hangs 6.12 qemu 'mkfifo /run/ready; exec 7<> /run/ready; ask_host dump in 7
		as prober on_cpu_0 eval "echo >&7; part poll_with_interrupts_off" &
		read -r <&7; read -r -t 0.4 <&7 || printf caller > /proc/self/comm; part call_everyone'
	verdict lockup certain 'stuck in poll_ready_bit .*interrupts off' 'prober:[0-9]+'
	grep -q '"comm":"caller".*"waits_for":"a call on another CPU' lines
	# On the newest kernel, the evidence names the task that has waited for CPU 0 instead.
	[[ $KTRACE_KERNEL = newest* ]] ||
		verdict lockup certain 'caller:[0-9]+ waits for a call on another CPU'
	no_other_finding
}

# With PREEMPT_RT, it may also starve the thread that would run khungtaskd's timer.
test_a_real_time_task_starves_a_kworker() {
	need_to_stop_fair_server
	hangs 6.1 qemu 'stop_fair_server; echo -1 > /proc/sys/kernel/sched_rt_runtime_us
		start controller eval "chrt -f -p 99 \$BASHPID; on_cpu_0 eval \"while :; do :; done\""
		start monitor eval "echo 1 > /proc/sys/vm/stat_refresh"; until_khungtaskd
		! kernel_has PREEMPT_RT || by_hand'
	kernel_has PREEMPT_RT && victims=('(ktimers|kworker)/0') ||
		victims=('monitor:[0-9]+ waits for the work item refresh_vm_stats' kworker/0)
	verdict starvation certain 'controller:[0-9]+ runs with SCHED_FIFO 99 on CPU 0' \
		"${victims[@]}" 'for [0-9.]+ s'
}

test_the_cpu_limit_of_a_cgroup() {
	hangs 6.1 qemu 'mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup
		echo +cpu > cgroup.subtree_control; mkdir batch; echo 1000 100000 > batch/cpu.max
		start miser eval "echo 0 > batch/cgroup.procs; part spin_under_lock"
		until (($(awk "/^usage_usec/ { print \$2 }" batch/cpu.stat) > 200000)); do sleep 0.2; done
		start client part change_config; by_hand'
	# From 6.18 on, a task is throttled only on its way to user space, where it holds no lock.
	[[ $KTRACE_KERNEL = @(6.18|newest*) ]] && miser='miser:[0-9]+ waits' || miser='held by miser:[0-9]+'
	verdict starvation likely 'CPU limit of the cgroup batch' "$miser"
}

test_an_interrupt_is_never_acknowledged() {
	[ -n "${SHARE-}" ] || need_x86 'a test of it'
	hangs "${1:-6.12}" qemu 'part raise_interrupt; sleep 2; by_hand' --qemu -device --qemu edu
	verdict irq-storm likely 'IRQ [0-9]+ with the handler edu_interrupt' '[0-9]{5,} times on CPU 0'
}

test_a_sleeper_under_mmap_lock() {
	hangs 6.1 qemu 'start db part fault_in_page; db=$(pgrep -x db)
		start clearer eval "echo 4 > /proc/$db/clear_refs"
		for _ in {1..16}; do as ps read -r < "/proc/$db/cmdline" & done; by_hand'
	verdict lock-held likely 'mmap_lock of a process is held by a task that sleeps in await_firmware' \
		'and 16 more wait for mmap_lock of db' 'clearer:[0-9]+ .*first as a writer' 'db:[0-9]+'
	no_line '0xff' said
}

test_a_stale_reader_is_no_deadlock() {
	hangs 6.1 qemu 'start first part read_table_slowly; start second part read_then_write_table
		until_khungtaskd'
	verdict lock-held likely 'rwsem table_rwsem' 'for reading by first:[0-9]+ \(inferred\)'
	no_line -i '"kind":"deadlock|deadlocked"' lines
}

test_a_holder_has_returned_to_user_space() {
	hangs 6.12-arm64 qemu 'start setter then_idle part forget_to_unlock
		start client part change_config; until_khungtaskd'
	verdict lock-held certain 'config_mutex .*has returned to user space' 'setter:[0-9]+'
}

# After an oops, khungtaskd reports nothing.
test_a_holder_has_died_of_an_oops() {
	hangs newest qemu 'echo 0 > /proc/sys/kernel/panic_on_oops; start setter part oops_under_lock
		start client part change_config; by_hand'
	verdict bad-pointer likely 'in oops_under_lock'
	matches "$(jq -r 'select(.kind == "lock-held") | .title, .text' lines)" \
		'config_mutex .*has exited.*setter:[0-9]+, which an oops in oops_under_lock'
}

test_a_kernel_thread_does_not_stop() {
	not_on_5_10 'long names of kernel threads'
	hangs newest qemu 'start rmmod part stop_thread; until_khungtaskd'
	verdict stuck-task likely 'sleeps in await_firmware \[ktrace_hangs\]' 'link-monitor-of-port-12:' \
		'rmmod:[0-9]+ waits for a kernel thread to stop'
}

test_two_unrelated_hangs() {
	hangs 6.12 qemu 'start setter part flush_under_lock
		for _ in 1 2 3; do start client part change_config; done
		start loner part await_firmware; by_hand'
	verdict deadlock certain config_mutex
	same "$(jq -r 'select(.type == "finding") | "\(.kind): \(.title)"' lines)" \
		'stuck-task: A task sleeps in await_firmware [ktrace_hangs]'
}

test_a_busy_machine_is_healthy() {
	hangs 6.12 qemu 'load_modules virtio_blk; mount_disk /dev/vda
		for _ in 1 2 3 4; do as logger eval "while :; do write_log; part change_config; done" & done
		as reaper eval "while :; do part wait_for_readers; done" & sleep 2; by_hand'
	verdict by-hand certain 'Nothing was found'
	no_other_finding
}

test_an_offline_cpu_is_not_idle() {
	hangs newest qemu 'echo 0 > /sys/devices/system/cpu/cpu2/online; sleep 3; ask_host dump' -c 3
	verdict unknown unknown 'did not panic'
	no_other_finding
	page_has '^--- offline: CPU 2 ---$'
}

test_a_fuse_daemon_on_the_newest() {
	again a_fuse_daemon_is_stopped newest
}

test_an_interrupt_storm_on_the_newest() {
	again an_interrupt_is_never_acknowledged newest
}

test_two_spinlocks_on_arm64() {
	again two_spinlocks_in_opposite_order 6.12-arm64
}

test_two_waiters_for_a_mutex_on_arm64() {
	again a_flush_behind_an_item_that_wants_the_mutex 6.12-arm64
}

run_tests
