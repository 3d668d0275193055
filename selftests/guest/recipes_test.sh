#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The investigations of recipes.rst, each against a planted fault.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
# shellcheck source=selftests/guest/outside/faults.sh
. "$KTRACE_TOP/selftests/guest/outside/faults.sh"
need_guest
{ kernel_has DEBUG_INFO_BTF && kernel_has KALLSYMS_ALL; } || skip_all "needs BTF and KALLSYMS_ALL"

mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
busybox ip link set lo up

# shellcheck disable=SC2317
sudo() {
	PATH=$PWD/bin:$PATH "${@/#\/usr\/share\/ktrace/$KTRACE_TOP/tools/packaging}"
}

# follow TITLE COMMAND...: the recipe, while COMMAND runs again and again. A guest may stand still,
# so the recipe's sleep lasts for three whole rounds of that.
follow() {
	local status=0 loop

	mkdir bin
	install /dev/stdin bin/sleep <<- 'END'
		#!/bin/sh
		: > rounds
		until [ "$(wc -l < rounds)" -gt 3 ]; do /bin/sleep 0.2; done
	END
	until [ -e enough ]; do
		"${@:2}"
		echo >> rounds
	done &
	loop=$!
	run_examples Documentation/recipes.rst "$1" || status=$?
	: > enough
	wait $loop
	return $status
}

back_up() {
	join batch
	perl -MIO::Handle -e '$0 = "backup"; open F, ">", "disk/file"; print F "x" x 65536; F->flush; F->sync'
}

test_a_slow_fsync() {
	need_options BLK_DEV_THROTTLING
	load_modules loop crc32c_generic ext4
	truncate -s 16M /run/image
	mkfs.ext4 -q /run/image
	mkdir -p disk /sys/fs/cgroup/batch
	losetup /dev/loop0 /run/image
	mount /dev/loop0 disk
	trap 'umount disk; losetup -d /dev/loop0; rm /run/image; rmdir /sys/fs/cgroup/batch' EXIT
	echo +io +memory > /sys/fs/cgroup/cgroup.subtree_control
	echo "$(< /sys/block/loop0/dev) wbps=65536" > /sys/fs/cgroup/batch/io.max
	follow 'A slow fsync' as backup back_up
}

# shellcheck disable=SC2317
spin_for_us() {
	local end=$((${EPOCHREALTIME/./} + $1))

	while ((${EPOCHREALTIME/./} < end)); do :; done
}

test_a_stall_of_200_ms() {
	ktracectl setup "$KTRACE_TOP/tools/packaging/presets/stalls.conf"
	start player on_cpu_0 spin_for_us 60000000
	until held stalls | grep -q '"waiter_comm":"player"'; do
		(
			taskset -p -c 0 $BASHPID
			printf sensor > /proc/self/comm
			chrt -f -p 50 $BASHPID
			spin_for_us 200000
		)
	done
	pkill -x player
	run_examples Documentation/recipes.rst 'A thread that is stalled now and then'
	ktracectl probe clear
}

test_time_off_the_cpu() {
	follow 'Time off the CPU' sleep 0.5
	ktracectl show waits --pair off_cpu,on_cpu --key tid,next_pid --sum duration_ns --format folded > weights
	holds "$(awk '/^sleep;.*;do_nanosleep;/ { sum += $NF } END { printf "%d", sum / 1e6 }' weights) >= 1400"
}

leak_some() {
	leak kmalloc 1
	sleep 0.7
}

test_a_leak() {
	insmod "$KTRACE_TEST_MODULES/ktrace_leaks.ko" in_guest=1
	follow 'A leak of kernel memory' leak_some
}

reap() {
	./worker 100 &
	eventually grep -qx worker /proc/$!/comm
	kill -KILL $!
	wait $! || :
	: > web.pid
	deleter plain web.pid > /dev/null
	sleep 0.2
}

test_who_killed_and_who_deleted() {
	ln -s /bin/sleep worker
	follow 'Who killed a process, and who deleted a file' as cron eval 'as reaper reap 2> /dev/null; :'
	ktracectl show who --probe deleted > shown
	grep -q 'remove_victim.*/deleter.c:[1-9]' shown
}

knock() {
	(: < /dev/tcp/127.0.0.1/8080) &
	/bin/sleep 0.3
	kill $! || :
}

test_dropped_connections_and_a_blind_recorder() {
	perl -MSocket -e 'socket S, PF_INET, SOCK_STREAM, 0; bind S, pack_sockaddr_in(8080, INADDR_ANY);
		listen S, 1; sleep 1 until -e "enough"' &
	follow 'Connections that are dropped' knock 2> /dev/null
	ktracectl stop --buffer network
	run_examples Documentation/recipes.rst 'An alert when the recorder is blind'
	ktracectl probe clear
}

run_tests
