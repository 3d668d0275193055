#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Configuration files, the presets, and what helps a person at the machine.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
need_guest

packaging=$KTRACE_TOP/tools/packaging

test_bad_lines_are_reported_and_the_rest_load() {
	mkdir conf
	printf '%b\r\n' '\xef\xbb\xbfmem_lseek --name early --buffer late' no_such_function \
		"vfs_fsync_range $(printf '+0(%%sp):u64[64] %.0s' {1..32})" \
		'vfs_fsync_range nothing' 'vfs_fsync_range --name last' > conf/a.conf
	printf '%b\n' 'buffer create odd --size 3X' 'buffer create default --size 8K' '' \
		' buffer\tcreate  late --size 64k # for a.conf' > conf/b.conf
	echo 'mem_lseek --name stray' | tee conf/c.conf.dpkg-old > conf/.#d.conf
	refused 1 'added 2 probes' ktracectl setup conf missing
	same "$(grep -Eo '[ab].conf:[0-9]+|open missing' <<< "$message" | sort | xargs)" \
		"a.conf:2 a.conf:3 a.conf:4 b.conf:1 b.conf:2 open missing"
	same "$(ktracectl probe list | awk '/ armed / { print $1 }' | xargs)" "early last"
}

# offered LINE. bash-completion's own functions take seconds to load here.
# shellcheck disable=SC2034,SC2317
offered() {
	local line=$1

	_init_completion() {
		read -ra words <<< "$line"
		cword=$((${#words[@]} - 1)) cur=${words[-1]} prev=${words[-2]} split=false
	}
	__ltrim_colon_completions() { :; }
	_ktracectl
	echo "${COMPREPLY[*]}"
}

test_completion_knows_symbols_and_probes() {
	# shellcheck source=/dev/null
	. "$packaging/completion.sh"
	same "$(offered 'ktracectl probe del ea')" early
	same "$(offered 'ktracectl read --buffer la')" late
	same "$(offered 'ktracectl probe add tracepoint:sched_process_for')" \
		tracepoint:sched_process_fork
}

run_out_of_memory() {
	mkdir cgroup
	mount -t cgroup2 none cgroup
	echo +memory > cgroup/cgroup.subtree_control
	mkdir cgroup/small
	echo 4M > cgroup/small/memory.max
	sh -c 'echo $$ > cgroup/small/cgroup.procs; exec dd if=/dev/zero of=/dev/null bs=64M count=1' || :
	rmdir cgroup/small
	umount cgroup
}

write_to_a_disk() {
	load_modules loop
	truncate -s 1M /run/disk
	losetup /dev/loop0 /run/disk
	dd if=/dev/zero of=/dev/loop0 bs=4K seek=3 count=1 oflag=direct
	sync /dev/loop0
	losetup -d /dev/loop0
}

test_presets_see_what_they_are_for() {
	need_options DEBUG_INFO_BTF BLK_DEV_LOOP MEMCG
	ktracectl setup "$packaging/presets" 2> notes
	no_line -v "^ktracectl: added [0-9]+ probes$|optional: .* unknown symbol '($(functions_lacking))'" notes
	# recipes_test.sh has these, which are hit all the time.
	ktracectl probe del 'slab_*' off_cpu on_cpu
	# An emulator is too slow for it.
	ktracectl budget none
	(exec /bin/sh -c '< /no/such/file; exit 3') || :
	write_to_a_disk
	run_out_of_memory
	busybox ip link set lo up
	(: < /dev/tcp/127.0.0.1/9) 2> /dev/null || :
	echo > /dev/udp/127.0.0.1/9
	insmod "$KTRACE_TEST_MODULES/ktrace_twin_a.ko"
	rmmod ktrace_twin_a
	ktracectl read > events
	ktracectl probe clear
	for buffer in profile vitals; do ktracectl buffer destroy blackbox-$buffer; done
	while read -r line; do
		grep -Eq " $line" events || fail "no event is like: $line; $(grep -m 5 " ${line%% *} " events)"
	done <<- 'EOF'
		fork child=[1-9]
		exec path="/bin/sh"$
		signal sig=9 to=[0-9]+ to_comm="dd"$
		exit code=768$
		open duration_ns=[0-9]+ path="/no/such/file" flags=0x[0-9a-f]+ fd=-ENOENT$
		block_issue rq=0x[0-9a-f]+ disk="loop0" op=1 sector=24 bytes=4096
		block_command rq=0x[0-9a-f]+ disk="loop0" op=2( |$)
		block_done rq=0x[0-9a-f]+ error=0 bytes=4096
		oom order=0 gfp=0x[0-9a-f]+ memcg=0xff
		oom_kill victim=[0-9]+ victim_comm="dd"$
		switch prev_state=TASK_INTERRUPTIBLE preempt=0 next_pid=[0-9]+ next_comm="
		wake pid=[1-9]
		blocked prev_state=TASK_UNINTERRUPTIBLE$
		profile runnable=[1-9].* \[irq\]$
		task_exec path="/bin/sh"$
		task_exit status=3 signal=0$
		task_signal .*sig=SIGKILL to=[0-9]+ to_comm="dd" by_kernel=1$
		oom_victim .* victim=[0-9]+ victim_comm="dd"$
		module_load .*name="ktrace_twin_a"$
		tcp_state .*dport=9 .*oldstate=TCP_SYN_SENT newstate=TCP_CLOSE
		drop location=[a-z0-9_]+\+0x[0-9a-f]+ reason=SKB_DROP_REASON_NO_SOCKET
		drop_ipv4 .*reason=SKB_DROP_REASON_NO_SOCKET saddr=127.0.0.1 daddr=127.0.0.1
	EOF
}

test_a_preset_loads_beside_a_live_patch() {
	need_options LIVEPATCH
	insmod "$KTRACE_TEST_MODULES/ktrace_patch.ko"
	same "$(grep -cE ' __oom_kill_process($|\s)' /proc/kallsyms)" 2
	grep -v ^buffer "$packaging/presets/oom.conf" | sed 's/--buffer oom//' | ktracectl probe load -
	same "$(field address "$(listed probe oom_kill)" | cut -c -15)" \
		"0x$(awk '$3 == "__oom_kill_process" && NF == 3 { print $1 }' /proc/kallsyms | cut -c -13)"
	ktracectl probe add "$(ktracectl offsets vmlinux:loadavg_proc_show --format json |
		sed -n '4,$s/.*"offset":\([0-9]*\).*"probeable":true.*/vmlinux:loadavg_proc_show+\1/p' | sed -n 1p)"
	matches "$(ktracectl probe list 2>&1)" 'cannot fire, as a live patch has replaced loadavg_proc_show'
	ktracectl probe clear
	echo 0 > /sys/kernel/livepatch/ktrace_patch/enabled
	eventually rmmod ktrace_patch 2> /dev/null
}

test_doctor_names_each_fault() {
	local all

	ktracectl buffer create idle --size 64k
	ktracectl stop --buffer idle
	ktracectl budget none
	echo 2 > /proc/sys/kernel/kptr_restrict
	all=$(findings unshare -m sh -c '[ ! -d /sys/kernel/btf ] || mount -t tmpfs none /sys/kernel/btf &&
		mount -t tmpfs none /sys/module/ktrace && echo 0.1 > /sys/module/ktrace/version &&
		exec "$@"' sh)
	echo 0 > /proc/sys/kernel/kptr_restrict
	# A debug kernel is so slow that the budget has throttled some of the presets' probes.
	! kernel_has KASAN || all=${all// blind:warn/}
	matches "$all" '^module:warn (options:[a-z]+ )*switches:fail btf:warn kdump:fail .*recording:warn budget:warn$'
	grep -q 'version 0.1 is loaded' found
	grep -q 'buffer idle is stopped' found
	matches "$(findings unshare -r)" '^privileges:fail'
}

test_record_counts_on_a_terminal() {
	local note=

	# With PREEMPT_RT, the probes of an earlier case miss some wake-ups.
	! kernel_has PREEMPT_RT || note='(ktracectl: hits that never reached a ring.*)?'
	ktracectl probe clear
	mkdir -p /dev/pts
	mountpoint -q /dev/pts || mount -t devpts devpts /dev/pts
	ktracectl probe add "${NUMBERED[@]}" --name "$name" --buffer default
	echo 'numbered 1 50; until grep -q "[1-9][0-9]* events, 0 lost" shown; do sleep 0.2; done' > job
	TERM=xterm script -qec 'ktracectl record -o trace -- timeout --foreground 60 sh job' \
		/dev/null < /dev/null > shown
	matches "$(< shown)" $'[1-9][0-9]* events, 0 lost\e\\[K\r.*\e\\[K'"$note"'ktracectl: saved'
	matches "$(ktracectl show trace --summary --probe "$name")" "$name +100 +100 +100 +0 +0"
}

test_readme_examples() {
	need_options DEBUG_INFO_BTF
	# shellcheck disable=SC2317
	sudo() { "$@"; }
	run_examples README.md 'Look around'
}

run_tests
