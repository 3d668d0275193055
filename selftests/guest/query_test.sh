#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# report, print and explain on the running kernel, judged by /proc and by a module that knows.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest

# address_in PARAMETER [OFFSET]: in hex.
address_in() {
	printf '%x\n' $(($(< "/sys/module/ktrace_memory/parameters/$1") + ${2:-0}))
}

# "TID STATE PID PPID COMM FRAME..." for each task that sleeps, and then how often it has run.
proc_tasks() {
	awk '
		FNR == 1 { split(FILENAME, path, "/"); tid = path[5] }
		FILENAME ~ /stack$/ { sub(/\/0x[0-9a-f]+/, ""); sub(/^[^ ]* /, ""); frames[tid] = frames[tid] " " $0; next }
		{ field[tid, $1] = $2; tids[tid] }
		/^Name:/ { name[tid] = substr($0, 7) }
		END {
			for (tid in tids)
				if (field[tid, "State:"] != "R")
					print tid, field[tid, "State:"], field[tid, "Tgid:"], field[tid, "PPid:"],
						(name[tid] ~ /^kworker/ ? "kworker" : name[tid]) frames[tid] "|" \
						field[tid, "voluntary_ctxt_switches:"] + field[tid, "nonvoluntary_ctxt_switches:"]
		}' /proc/[0-9]*/task/*/{status,stack} 2> /dev/null | sort
}

test_report_agrees_with_proc_on_every_sleeping_task() {
	need_options DEBUG_INFO_BTF KALLSYMS_ALL PROC_KCORE
	rmmod ktrace
	"$KTRACE_PROGRAMS/selftests/bench/crowd" 60
	sleep 1000 &
	kill -STOP $!
	proc_tasks > before
	ktracectl report --live --tasks all --format json > lines 2> notes
	proc_tasks > after
	insmod "$KTRACE_KO"
	pkill -KILL -x crowd
	kill -KILL $!
	no_line . notes
	same "$(jq -c 'select(.type == "cause") | [.kernel, .missing]' lines)" "[\"$(uname -r)\",[]]"
	jq -r 'select(.type == "task") | (.comm | sub("^kworker.*"; "kworker")) as $comm |
		"\(.tid) \(.state) \(.pid) \(.ppid) \($comm)|\(.stack | join(" "))"' lines > ours
	# /proc leaves out the frames of the scheduler, which are those of one section of the text.
	comm -12 before after | awk -F '|' '
		FILENAME == "/proc/kallsyms" {
			split($0, word, " ")
			inside = (inside || word[3] == "__sched_text_start") && word[3] != "__sched_text_end"
			if (inside || word[1] == start)
				scheduler[word[3]]
			if (word[3] == "__sched_text_start")
				scheduler[last]
			last = word[3]
			next
		}
		FILENAME == "ours" {
			count = split($2, frames, " ")
			line = $1
			for (i = 1; i <= count; i++)
				if (!(substr(frames[i], 1, index(frames[i], "+") - 1) in scheduler))
					line = line " " frames[i]
			ours[$1 + 0] = line
			next
		}
		$1 == ours[$1 + 0] { equal++; next }
		{ print "/proc: " $1 "\nours:  " ours[$1 + 0]; wrong++ }
		END { print equal " tasks are equal"; exit wrong || equal < 90 }' /proc/kallsyms ours -
}

test_a_wait_for_a_lock_needs_no_crash() {
	local holder waiter

	need_options DEBUG_INFO_BTF KALLSYMS_ALL PROC_KCORE
	insmod "$KTRACE_TEST_MODULES/ktrace_trouble.ko" in_guest=1
	ktracectl probe add ktrace_trouble_mutex --calls 'ms=$arg1:u32'
	echo mutex 100000 > /proc/ktrace_trouble &
	holder=$!
	eventually grep -q msleep "/proc/$holder/stack"
	echo mutex 7 > /proc/ktrace_trouble &
	waiter=$!
	eventually grep -q ktrace_trouble_mutex "/proc/$waiter/stack"
	sleep 2
	# Tasks come and go meanwhile.
	(while :; do /bin/true; done) &
	ktracectl report --live > page
	ktracectl report --live --task $waiter > one
	ktracectl report --live --section RESOURCES,cpu --format json > sections
	kill -KILL $! $holder
	wait $waiter
	ktracectl probe clear
	rmmod ktrace_trouble
	no_line '^missing' page
	grep -Eq "^[^ ]*:$waiter D .*waits for mutex trouble_mutex .*held up by [^ ]*:$holder$" page
	grep -Eq " $waiter ktrace_trouble_mutex ms=7$" page
	matches "$(< one)" "^tid +$waiter"$'\n'".*:$waiter in ktrace_trouble_mutex for .* ms=7.*which is held up by .*=> msleep"
	same "$(jq -c 'select(.kind == "mutex") | [.name, .holder, .waiters]' sections)" \
		"[\"mutex trouble_mutex [ktrace_trouble]\",$holder,1]"
	# Another test's oops may be recent enough to be the verdict.
	grep -Eq '^(verdict|also) +mutex trouble_mutex .* sleeps in ktrace_trouble_mutex' page
	same "$(grep -c '"type":"cpu"' sections)" "$(nproc)"
}

test_print() {
	need_options DEBUG_INFO_BTF KALLSYMS_ALL PROC_KCORE
	insmod "$KTRACE_TEST_MODULES/ktrace_memory.ko"
	mkdir -p 'a dir/mount'
	mount -t tmpfs none 'a dir/mount'
	exec 7> 'a dir/mount/file'
	ktracectl print --live --format json --task $BASHPID init_uts_ns.name.release 'current->tgid' \
		'current->files->fdt->fd[7]:path' 'current->signal->rlim[7].rlim_cur' > values
	exec 7>&-
	umount 'a dir/mount'
	same "$(jq -c .value values | xargs -d '\n')" \
		"\"$(uname -r)\" $BASHPID \"$PWD/a dir/mount/file\" $(ulimit -n)"
	same "$(ktracectl print --live --cpu $(($(nproc) - 1)) '(long)memory_counter')" \
		'(long)memory_counter = (long) 77'
	# /proc/kcore itself gives zeros for the guard page.
	ktracectl print --live "*(long *)0x$(address_in area $((3 * $(getconf PAGESIZE))))" > guard && return 1
	grep -q '<missing: 0x[0-9a-f]* is not mapped>$' guard
	refused 1 'choose a task or a CPU' ktracectl print --live current
	rmmod ktrace_memory
}

test_explain() {
	local objects object words=()

	need_options DEBUG_INFO_BTF KALLSYMS_ALL PROC_KCORE
	insmod "$KTRACE_TEST_MODULES/ktrace_memory.ko"
	IFS=, read -ra objects < /sys/module/ktrace_memory/parameters/objects
	for object in "${objects[@]}"; do
		words+=("$(printf %x $((object + 24)))")
	done
	ktracectl explain --live --format json "${words[@]}" > objects
	same "$(jq -cs 'to_entries | map([.value.cache, .value.offset, .value.free == (.key % 3 == 0)]) |
		[length, unique[]]' objects)" '[180,["ktrace_memory",24,true]]'
	message=$(ktracectl explain --live --task $$ "$(address_in small 8)" "$(address_in area 100)" \
		"$(address_in page 9000)" "$(address_in own_copy)" "$(address_in dynamic_copy)" \
		'current->stack + 8' 'objects+8')
	matches "$message" 'at offset 8 of a kmalloc-[-a-z0-9]*192 object of 192 bytes, which is allocated'
	matches "$message" "100 bytes into an area of $((4 * $(getconf PAGESIZE))) bytes from vmalloc\(\), called by $(
		sed -n 's/.* memory_allocate_area+\(0x[0-9a-f]*\).*/memory_allocate_area\\+\1/p' /proc/vmallocinfo) "
	matches "$message" 'in a page .* references is 1'
	matches "$message" "CPU $(($(nproc) - 1))'s copy of the per-CPU variable memory_counter \[ktrace_memory\]"
	matches "$message" "in CPU $(($(nproc) - 1))'s part of the memory of alloc_percpu"
	matches "$message" "in the stack of [^ ]*:$$,"
	matches "$message" 'objects\+0x8 \[ktrace_memory\], in the data'
	rmmod ktrace_memory
}

# The other tests' ktracectl has its libraries linked in, and is smaller.
test_watch_locks_under_10_mib() {
	"$KTRACE_PROGRAMS/tools/ktracectl" watch -o incidents &
	eventually is_watching $!
	eventually grep -qx -- -1000 /proc/$!/oom_score_adj
	# VmLck also counts the gaps between a library's segments, which are large on arm64.
	locked=$(awk '/^Rss:/ { rss = $2 } /^VmFlags:.* lo/ { sum += rss } END { print sum }' /proc/$!/smaps)
	# Pages of more than 4K round each mapping up further.
	rounding=$(awk '/^KernelPageSize:/ { sum += $2 - 4 } END { print sum }' /proc/$!/smaps)
	kill $!
	wait $!
	echo "watch locks $locked KiB" > "$KTRACE_OUT/locked"
	holds "$locked > 1024 && $locked < 10240 + $rounding"
}

test_a_filter_means_the_same_in_the_kernel_and_in_show() {
	local filters=('n > 5 && n * 2 < 20' 'offset + orig == n' 'n < file->f_pos' '(n & 3) > (n >> 2)'
		'file->f_pos + 3 >= n && n & orig + 1' 'comm ~ "[^h]*"' 'comm ~ "[^n]*"' '0 - n < orig'
		'pid == tid && 7 == n' '(u8)(n * 50) > 128' 'current->real_parent->pid != pid') i total=0

	need_options DEBUG_INFO_BTF
	new_buffer
	for i in "${!filters[@]}" all; do
		echo "${NUMBERED[*]} offset orig file->f_pos current->real_parent->pid:u32 --name p$i --buffer $name" \
			"$([ "$i" = all ] || echo "--filter '${filters[i]}'")"
	done | sed 's/ current->real/ parent=current->real/' | ktracectl probe load - 2> /dev/null
	numbered 1 12 0
	ktracectl snapshot --buffer "$name" -o trace 2> /dev/null
	ktracectl probe clear
	for i in "${!filters[@]}"; do
		ktracectl show trace --probe "p$i" --format json | jq .args.n > kernel
		ktracectl show trace --probe pall --filter "${filters[i]}" --format json | jq .args.n > shown
		cmp kernel shown || fail "${filters[i]}"
		total=$((total + $(wc -l < kernel)))
	done
	same $total 59
	refused 1 "no probe records a value named 'nonsense->foo.pid'" \
		ktracectl show trace --filter 'nonsense->foo.pid == 141'
}

run_tests
