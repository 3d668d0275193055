# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The parts of which the galleries' faults are made. All of these run in the guest.

# shellcheck source=selftests/guest/outside/monitor.sh
. "$KTRACE_TOP/selftests/guest/outside/monitor.sh"

# plant FAULT: see module/ktrace_faults.c.
plant() {
	echo "$1" > /sys/module/ktrace_faults/parameters/plant
}

# as NAME COMMAND...: in a task of that name.
as() {
	(printf %s "$1" > "/proc/$BASHPID/comm"; "${@:2}")
}

# Every guest has a harmless old warning, and an innocent task that keeps CPU 0 busy.
set_the_scene() {
	need_guest
	[ -n "$KTRACE_KDUMP" ] || echo 0 > /proc/sys/kernel/panic
	[ -n "$KTRACE_KDUMP" ] || offer_vmcoreinfo
	insmod "$KTRACE_TEST_MODULES/ktrace_faults.ko" in_guest=1
	plant old_warning
	taskset -c 0 bash -c 'printf ffmpeg > /proc/self/comm; while :; do :; done' &
	eventually grep -q ffmpeg /proc/$!/comm
	taskset -p -c 1 $$ > /dev/null
}

# ask_host monitor COMMAND... | dump [in SECONDS]
ask_host() {
	echo "<2>gallery: $*" > /dev/kmsg
}

# part NAME: see module/ktrace_hangs.c.
part() {
	echo "$1" > /proc/ktrace_hangs
}

# start NAME COMMAND...: in the background, and give it time to get stuck.
start() {
	as "$@" &
	sleep 0.4
}

on_cpu_0() {
	taskset -p -c 0 $BASHPID > /dev/null
	"$@"
}

# then_idle COMMAND...: the task goes on to wait for input that never comes.
then_idle() {
	"$@"
	read -r -t 100 <> <(:)
}

stop_fair_server() {
	local server=/sys/kernel/debug/sched/fair_server/cpu0/runtime

	# From 6.12 on, the kernel would give the starved tasks a turn each second.
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	[ ! -e $server ] || echo 0 > $server
}

until_khungtaskd() {
	echo 1 > /proc/sys/kernel/hung_task_panic
	echo 3 > /proc/sys/kernel/hung_task_timeout_secs
}

until_the_watchdog() {
	echo 1 > /proc/sys/kernel/softlockup_panic
	echo 2 > /proc/sys/kernel/watchdog_thresh
}

by_hand() {
	sleep 3
	echo c > /proc/sysrq-trigger
}

mount_disk() {
	load_modules crc32c_generic ext4
	mkdir /run/disk
	mount -t ext4 "$1" /run/disk
	echo old > /run/disk/log
	sync -f /run/disk
}

stop_the_disk() {
	ask_host monitor block_set_io_throttle disk 1 0 0 0 0 0
	sleep 1
}

write_log() {
	dd if=/dev/zero of=/run/disk/log bs=64K count=4 conv=notrunc,fsync status=none
}

# leak WAY MIB: see module/ktrace_leaks.c.
leak() {
	echo "$*" > /sys/module/ktrace_leaks/parameters/leak
}

# join CGROUP
join() {
	echo 0 > "/sys/fs/cgroup/$1/cgroup.procs"
}

make_cgroups() {
	mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /sys/fs/cgroup/shop/web
	echo +memory | tee /sys/fs/cgroup/{,shop/}cgroup.subtree_control
}

# Every guest has a large innocent process.
set_the_stage() {
	insmod "$KTRACE_TEST_MODULES/ktrace_leaks.ko" in_guest=1
	echo 1 > /proc/sys/vm/overcommit_memory
	echo 2 > /proc/sys/vm/panic_on_oom
	hog postgres 35
	mkdir /run/scratch
	mount -t tmpfs -o size=1G none /run/scratch
}

# Nothing is available at the high watermark, which this puts 15 MiB above that of the OOM killer.
leak_nearly_all() {
	echo 400 > /proc/sys/vm/watermark_scale_factor
	echo 0 > /proc/sys/vm/watermark_boost_factor
	while [[ $(< /proc/meminfo) =~ MemAvailable:\ +([0-9]+) ]] && ((BASH_REMATCH[1] > 0)); do
		leak frame $((BASH_REMATCH[1] > 30000 ? 10 : 1))
	done
	# MemAvailable leaves out the pages that the CPUs keep.
	leak frame 8
}

# 1031 is F_SETPIPE_SZ.
fill_pipes() {
	perl -e '$0 = "spooler"; $text = "x" x 2**20;
		for (;;) { pipe my $r, my $w; fcntl $w, 1031, 2**20; syswrite $w, $text; push @kept, $r, $w }'
}

save_figures() {
	make_cgroups
	(join shop/web; hog nginx 20)
	leak frame 15; leak ring 10; leak page 12
	head -c 14M /dev/zero > /run/scratch/file
	echo 4 > /proc/sys/vm/nr_hugepages
	echo 1 > /proc/sys/vm/stat_refresh
	cat /proc/{meminfo,slabinfo,vmallocinfo} /sys/fs/cgroup/shop/memory.{stat,current} > /run/figures
	cp /run/figures "$KTRACE_OUT"
	ask_host dump
}
