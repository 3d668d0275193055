#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# System calls, beside strace; and probes that are limited to some processes.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"

CALLS=$KTRACE_PROGRAMS/selftests/guest/bare/calls
WIDTHS=(64)
! kernel_has IA32_EMULATION || WIDTHS+=(32)

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

test_every_call_is_named_as_strace_names_it() {
	local bits

	load <<< 'syscall:* $arg1 --filter "comm ~ calls* && uid == 65534"'
	chmod a+rwx . ..
	for bits in "${WIDTHS[@]}"; do
		cp "$CALLS$bits" .
		as_nobody strace -qq -e raw=all -o "judged$bits" "./calls$bits" 2> /dev/null
		shown | cut -d ' ' -f 1 > got
		# The 32-bit fcntl and fcntl64 are one function. A call that is missing may have a stub.
		sed -n '2,$ s/^\([a-z0-9_]*\)(.*/\1/p' "judged$bits" | sed "s/^fcntl$/fcntl$((bits == 32 ? 64 : 0))/; s/^fcntl0/fcntl/" > all
		grep -v ENOSYS "judged$bits" | sed -n '2,$ s/^\([a-z0-9_]*\)(.*/\1/p' | grep -v '^fcntl$\|^syscall_' > served
		silent comm -23 <(sort -u served) <(sort -u got)
		# In order too. Newer calls than strace knows have only numbers there.
		diff <(grep -xFf served all) <(grep -xFf served got)
		holds "$(wc -l < served) > 250"
	done
}

test_arguments_results_and_durations() {
	local bits mode=2

	need_options FTRACE_SYSCALLS
	# Only BTF knows that umode_t is a number.
	kernel_has DEBUG_INFO_BTF || mode=0x2
	load <<-'END'
		tracepoint:syscalls:sys_enter_openat --filter 'comm ~ calls* && dfd == -100'
		syscall:open[a]t --return --filter 'comm ~ calls* && retval == -ENOENT'
		syscall:execve --return --filter 'comm ~ calls*' filename:x64 $retval
	END
	chmod a+rwx . ..
	for bits in "${WIDTHS[@]}"; do
		cp "$CALLS$bits" .
		as_nobody "./calls$bits"
		message=$(shown)
		said '^openat dfd=-100 filename="/no/such/file" flags=2 mode='$mode'$'
		said '^openat__return duration_ns=[1-9][0-9]* dfd=-100 filename="/no/such/file" flags=2 mode='$mode' retval=-ENOENT$'
		said '^execve__return .* filename=0x[1-9a-f][0-9a-f]{6,} retval=0$'
	done
	start_afresh
	all_refused <<-'END'
		syscall:opnat => unknown system call 'opnat'; did you mean .*openat
		syscall:read size => read has no argument 'size'; it has fd, buf, count
		syscall:read $arg7 => \$arg1 to \$arg6
	END
}

test_a_path_in_pages_that_were_never_touched() {
	local offset offsets=(0 8190 $((5 << 20))) file=/run/$name

	truncate -s 6M "$file"
	for offset in "${offsets[@]}"; do
		printf '/path/%d' "$offset" | dd of="$file" bs=1 seek="$offset" conv=notrunc status=none
	done
	load <<< 'syscall:faccessat filename --filter "comm == untouched && mode == 4 && dfd == -100"'
	for offset in "${offsets[@]}"; do
		untouched "$file" "$offset"
		same "$(shown | tail -n 1)" "faccessat filename=\"/path/$offset\""
	done
	# The process could not read the one, and may have a copy of its own of the other.
	for how in forbidden written; do
		untouched "$file" $((5 << 20)) $how
		same "$(shown | tail -n 1)" 'faccessat filename=(fault)'
	done
	rm "$file"
}

test_a_call_that_has_no_number_is_warned_of() {
	need_options KALLSYMS_ALL
	message=$(printf 'syscall:%s\n' openat getpid 'unlin*' open | ktracectl probe load - --dry-run 2>&1)
	if [ $ARCH = arm64 ]; then
		same "$(grep -o 'no system call [^;]*' <<< "$message")" "no system call 'open'"
	else
		no_line warning <(echo "$message"; printf 'syscall:%s\n' stat fstat lstat uname |
			ktracectl probe load - --dry-run 2>&1)
	fi
}

test_an_exit_event_of_tracefs_has_its_result() {
	new_buffer
	message=$(new_probe tracepoint:syscalls:sys_exit_clone ret --filter "pid == $BASHPID && ret > 0" 2>&1)
	matches "$message" 'only the parent returns from clone'
	ktracectl probe del "$name"
	new_probe tracepoint:syscalls:sys_exit_chdir ret --filter 'ret < 0'
	cd /no/such/folder 2> /dev/null || :
	ktracectl probe del "$name"
	matches "$(events)" '"args":\{"ret":-2\}'
}

# The numbers that probe $1 has in $message.
numbers() {
	sed -n "s/^$1 n=//p" <<< "$message" | sort -n | xargs
}

# The child waits for its parent to end, and so is an orphan when it calls.
test_a_tree_keeps_its_orphans() {
	local root

	need_options PROC_CHILDREN
	mkfifo go early orphan finished
	sh -c '(read -r _ < early; echo 1 > $0; echo > finished) & read -r _ < go
		echo 2 > $0; (read -r _ < orphan; sh -c "echo 3 > $0"; echo > finished) &' \
		/sys/module/ktrace_probed/parameters/numbers &
	root=$!
	eventually grep -q . "/proc/$root/task/$root/children"
	load <<< "probed_number n=\$arg1:u8 --name tree --tree $root"
	matches "$(ktracectl probe list)" "--tree $root"
	echo > early
	read -r < finished
	echo > go
	wait "$root"
	echo > orphan
	read -r < finished
	call numbers 9
	message=$(shown)
	same "$(numbers tree)" '1 1 1 2 2 3'
	same "$(field filtered "$(listed probe tree)")" 9
	refused 1 'no such process' ktracectl probe add probed_number --tree "$root"
}

test_a_cgroup_has_those_under_it() {
	mkdir groups
	mount -t cgroup2 none groups
	mkdir -p groups/{box/inner,other}
	load <<-END
		probed_number n=\$arg1:u8 --name box --cgroup $PWD/groups/box/ --filter 'n < 3 || n == 4'
		probed_number n=\$arg1:u8 --name inner --cgroup groups/box/inner
	END
	(echo 0 > groups/box/cgroup.procs; call numbers 1)
	(echo 0 > groups/box/inner/cgroup.procs; call numbers 3)
	(echo 0 > groups/other/cgroup.procs; call numbers 4)
	call numbers 5
	rmdir groups/{box/inner,box,other}
	umount groups
	message=$(shown)
	same "$(numbers box); $(numbers inner)" '1 1 2; 1 2 3'
	refused 1 'no cgroup of version 2' ktracectl probe add probed_number --cgroup /tmp
}

test_pids_and_cgroups_are_those_that_a_container_sees() {
	local cgroup=/sys/fs/cgroup/$name

	new_buffer
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir "$cgroup"
	(
		echo 0 > "$cgroup/cgroup.procs"
		# The shell is process 1 in there, and its children are not.
		unshare -pfC bash -ec 'ktracectl probe add syscall:chdir --filter "pid == $$" --name by_pid --buffer "$0"
			ktracectl probe add syscall:chdir --cgroup / --name by_cgroup --buffer "$0"
			cd /usr; (cd /etc); :' "$name"
	)
	unshare -pf bash -c 'cd /var'
	(cd /run)
	ktracectl probe del by_pid by_cgroup
	rmdir "$cgroup"
	same "$(events | sed 's/.*"probe":"\([a-z_]*\)".*"filename":"\([^"]*\)".*/\1:\2/' | sort | xargs)" \
		'by_cgroup:/etc by_cgroup:/usr by_pid:/usr'
}

test_a_thread_says_its_process() {
	local pid

	load <<< 'tracepoint:sched_process_exit $comm --filter "comm == sort"'
	seq 300000 > lines
	sort --parallel=2 -S 50M lines > /dev/null &
	pid=$!
	wait $pid
	same "$(shown | sort -u)" "$(printf 'sched_process_exit comm="sort"%s\n' '' " [pid $pid]" | sort)"
}

test_record_only_a_command() {
	load <<-'END'
		probed_number n=$arg1:u8 --name n
		syscall:read $arg1 --name read
		tracepoint:sched_process_exec $arg2 --name exec
	END
	call numbers 9
	while :; do call numbers 7; sleep 0.1; done &
	ktracectl record -o trace --only-command -- \
		sh -c 'echo 1 > $0; sleep 0.5; sh -c "echo 2 > $0"' /sys/module/ktrace_probed/parameters/numbers 2> notes
	no_line -v saved notes
	message=$(ktracectl show trace | sed -E 's/^ *[0-9.]+ \[[0-9]+\] [^ ]+ +[0-9]+ //')
	same "$(numbers n)" '1 1 2'
	matches "$message" '^exec '
	no_line ktracectl <(ktracectl show trace)
	call numbers 5
	matches "$(shown --probe n)" 'n=9.*n=7.*n=5'
}

run_tests
