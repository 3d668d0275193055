#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Every tracepoint that a mixed workload fires prints what trace-cmd prints of tracefs's own record.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"

TRACEFS=/sys/kernel/tracing
BEFORE=$TRACEFS/instances/before
mountpoint -q $TRACEFS || mount -t tracefs tracefs $TRACEFS

workload() {
	mount -t ext4 /dev/loop0 disk
	mkdir disk/d
	dd if=/dev/zero of=disk/d/f bs=64K count=8 conv=fsync status=none
	fallocate -l 1M disk/g
	truncate -s 1K disk/d/f
	mv disk/d/f disk/h
	flock disk/h cat disk/h > /dev/null
	rm -r disk/[dgh]
	umount disk
	busybox nc -l -p 7000 < /dev/null > /dev/null &
	eventually grep -qs ':1B58 [0:]* 0A ' /proc/net/tcp /proc/net/tcp6
	echo text > /dev/tcp/127.0.0.1/7000
	echo > /dev/udp/127.0.0.1/9
	(: < /dev/tcp/127.0.0.1/9) 2> /dev/null || :
	wait
	timeout 0.1 sleep 5 || :
	insmod "$KTRACE_TEST_MODULES/ktrace_twin_a.ko"
	rmmod ktrace_twin_a
	echo 1 > /proc/sys/vm/compact_memory
}

test_values_equal_those_of_tracefs() {
	local late=hrtimer_rearm

	need_options EXT4_FS BLK_DEV_LOOP
	load_modules loop crc32c_generic ext4
	mkdir disk
	truncate -s 16M /run/disk
	mkfs.ext4 -q /run/disk
	losetup /dev/loop0 /run/disk
	busybox ip link set lo up

	# Find them first. The few that fire all the time are left to other tests.
	echo 20000 > $TRACEFS/buffer_size_kb
	echo '*:*' > $TRACEFS/set_event
	for busy in syscalls raw_syscalls exceptions maple_tree x86_fpu tlb msr mmap_lock 9p kfree \
		kmem_cache_{alloc,free} mm_page_free{,_batched} rcu_utilization irq_work_exit \
		lock_{acquire,acquired,release} preemptirq; do
		echo "!$busy" 2> /dev/null >> $TRACEFS/set_event || :
	done
	: > $TRACEFS/trace
	workload
	echo 0 > $TRACEFS/tracing_on
	trace-cmd extract -o first.dat > /dev/null 2>&1
	trace-cmd report -N -R first.dat | awk -F ': +' 'NR > 1 { print $2 }' | sort -u | grep -xE '[a-z0-9_]+' > fired

	# A value such as jiffies can change between two tracers' turns, which come in the order in
	# which they were hooked. So tracefs records each hit both before us and after us.
	mkdir $BEFORE
	echo 20000 > $BEFORE/buffer_size_kb
	echo 0 > $BEFORE/tracing_on
	: > $TRACEFS/set_event
	cat fired > $BEFORE/set_event
	ktracectl buffer create fields --size 32M --mode discard
	ktracectl stop
	sed 's/.*/tracepoint:& $fields --buffer fields/' fired | ktracectl probe load -
	cat fired > $TRACEFS/set_event
	: > $TRACEFS/trace
	echo 1 | tee {$BEFORE,$TRACEFS}/tracing_on > /dev/null
	ktracectl start
	workload
	ktracectl stop
	echo 0 | tee {$BEFORE,$TRACEFS}/tracing_on > /dev/null
	trace-cmd extract -t -a -o "$KTRACE_OUT/fields.dat" > /dev/null 2>&1
	[ ! -d $BEFORE ] || rmdir $BEFORE
	: > $TRACEFS/set_event
	echo 1 > $TRACEFS/tracing_on
	rm -rf "$KTRACE_OUT/fields"
	ktracectl snapshot --buffer fields -o "$KTRACE_OUT/fields"
	ktracectl probe list --format json > listed
	ktracectl probe clear
	losetup -d /dev/loop0
	# These fire as an interrupt ends, which perf takes for the code that was interrupted.
	! kernel_has PREEMPT_RT || late+='|sched_(waking|wakeup|stat_runtime)'
	no_line -v "\"missed\":0,|\"name\":\"($late)\"" listed
}

run_tests
