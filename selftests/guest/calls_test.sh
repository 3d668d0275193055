#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# --calls and --under, and the trees and errors that are read from them.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"

T=/sys/kernel/tracing
mountpoint -q $T || mount -t tracefs tracefs $T
usual_kretprobes=$(cat $AUTO_KRETPROBES 2> /dev/null)
prefer_fprobes

# The calls of a tree, or of function_graph, as "DEPTH NAME".
outline() {
	sed -nE 's/^[^|]*\| ( *)([a-zA-Z_][a-zA-Z0-9_.]*)( \[[a-z0-9_]*\])?\(.*/\1\2/p' "$@" |
		awk '{ match($0, /^ */); print int(RLENGTH / 2), $1 }'
}

tree() {
	ktracectl "$@" --format tree | sed -E 's/^[^|]*\| //'
}

stop_graph() {
	echo nop > $T/current_tracer
	: > $T/set_ftrace_filter
	: > $T/set_graph_function
}

test_a_mount_has_the_tree_that_function_graph_gives() {
	need_options FUNCTION_GRAPH_TRACER
	load <<- EOF
		vfs_pars* --calls --under ${SYS}mount
		*fs_pars* --calls --under ${SYS}mount
		shmem_pars* --calls --under ${SYS}mount
		*_fs_context --calls --under ${SYS}mount
		path_moun[t] --calls --under ${SYS}mount
		path_pu[t] --calls --under ${SYS}mount
		dpu[t] --calls --under ${SYS}mount
		kmemdup_nu[l] --calls --under ${SYS}mount
	EOF
	matches "$(listed probe path_mount)" "\"attach\":\"$(kernel_has FPROBE && echo fprobe || echo $KPROBE_AT_ENTRY)\""
	trap stop_graph EXIT
	ktracectl probe list | awk 'NR > 1 && $1 !~ /__return/ { gsub(/.*:|\+.*/, "", $2); print $2 }' > functions
	cat functions > $T/set_ftrace_filter
	echo ${SYS}mount > $T/set_graph_function
	echo 0 > $T/options/funcgraph-irqs
	echo function_graph > $T/current_tracer
	taskset 1 failing
	outline $T/trace > theirs
	ktracectl read --format tree > ours
	holds "$(wc -l < theirs) > 30"
	outline ours | diff theirs -
	no_line 'not in the trace|gap' ours
	matches "$(grep -c '} = -EINVAL /\* __[a-z0-9]*_sys_mount \*/$' ours)" '^2$'
}

test_errors_lead_to_the_function_that_first_returned_them() {
	need_options DEBUG_INFO_BTF
	load <<- EOF
		shmem_pars* --calls --under syscall:mount --filter 'comm == failing'
		vfs_pars* --calls --under syscall:mount --filter 'comm == failing'
		*sock_setsockopt --calls --under syscall:setsockopt
		sk_setsockop[t] --calls --under syscall:setsockopt
		sock_copy_user_timeva[l] --calls --under syscall:setsockopt
		may_ope[n] --calls --under syscall:openat --filter 'comm == failing'
		path_opena[t] --calls --under syscall:openat --filter 'comm == failing'
		inode_permissio[n] --calls --under syscall:openat --filter 'comm == failing'
	EOF
	failing
	ktracectl snapshot -o trace
	ktracectl show trace --errors --format json > paths
	matches "$(grep EINVAL paths)" '"count":2,"path":\["__[a-z0-9]*_sys_mount",.*,"shmem_parse_one"\],"errno":22'
	matches "$(grep EISDIR paths)" '"count":2,"path":\["__[a-z0-9]*_sys_openat","path_openat","may_open"\]'
	matches "$(grep EDOM paths)" '"count":2,"path":\["__[a-z0-9]*_sys_setsockopt",.*"sk_setsockopt"\]'
	matches "$(ktracectl show trace --errors)" $'2 times, last in failing [^\n]*\n  __[a-z0-9]*_sys_openat\\(\\) = -EISDIR\n    path_openat'
	keep_trace trace
}

test_under_follows_a_task_to_another_cpu_and_no_other_task() {
	need_options DEBUG_INFO_BTF
	load <<- EOF
		tracepoint:sched_switch 'next->pid' --under syscall:sched_setaffinity
		finish_task_switc* --calls --under syscall:sched_setaffinity
	EOF
	failing
	ktracectl read --format tree > ours
	same "$(grep -v '|' ours | sed 's/ .*//' | xargs)" failing
	matches "$(grep -o '\[00.\].*' ours | tail -n 8 | tr -s ' \n' ' ')" \
		'\[001\] \| __[a-z0-9]*_sys_sched_setaffinity\((pid=0|arg1=0x0) .* \[001\] \| \* sched_switch pid=.* \[000\] [0-9.]+ .?s \| finish_task_switch.* \[000\] [0-9.]+ .?s \| \} = 0 '
	holds "$(field filtered "$(listed probe sched_switch)") > 0"
	# With no root, nothing is inside it.
	ktracectl probe del sched_setaffinity
	failing
	silent ktracectl read
	matches "$(listed probe sched_switch)" '"under":"\(deleted\)"'
}

test_fetches_go_to_the_end_that_has_them() {
	need_options DEBUG_INFO_BTF
	load <<- EOF
		probed_recurs[e] --calls n 'twice=\$retval*2:s32'
		probed_strin[g] --calls n --filter 'n == 5'
	EOF
	call recurse 2
	call strings
	same "$(tree read | tail -n +2)" 'probed_recurse(n=2) {
  probed_recurse(n=1) = 1 twice=2
} = 2 twice=4 /* probed_recurse */
probed_string(n=5)'
	ktracectl probe disable probed_string__return
	matches "$(listed probe probed_string)" '"state":"disabled"'
	all_refused <<- EOF
		probed_numbe[r] --calls --return => records returns already
		probed_numbe[r] --calls --filter 'retval < 0' => tested at the entry
		probed_numbe[r] --calls --under probed_numbr => --under: .*probed_numbr
		probed_numbe[r] --calls --under 'probed_*' => one function
		probed_numbe[r] --calls --under tracepoint:sched_switch => one function
		probed_numbe[r] --calls --under probed_number => itself
		probed_numbe[r] --calls '\$retval+n' => no argument or register
		tracepoint:sched_switch --calls => has no return
	EOF
}

test_interrupts_are_set_apart() {
	load <<< 'hrtimer_interrup[t] --calls --rate 5'
	sleep 0.3
	matches "$(tree read)" $'^irq on CPU [01], in [^\n]*:\nhrtimer_interrupt\\(\\)'
}

# function_graph's stack holds fewer.
test_calls_that_are_too_deep_are_counted() {
	local entries exits

	load <<< 'probed_recurs[e] --calls'
	call recurse 200
	entries=$(listed probe probed_recurse) exits=$(listed probe probed_recurse__return)
	same "$(field hits "$entries")" 200
	same $(($(field recorded "$exits") + $(field missed "$entries"))) 200
	holds "$(field recorded "$exits") >= 45"
	tree read > ours
	no_line 'not in the trace|not returned' ours
}

# returns_of NAME COUNT: the lines of so many return probes.
returns_of() {
	seq "$2" | sed "s/.*/probed_numbe[r] --return --name $1&/"
}

# How many of the probes whose names start with $1 have a kretprobe, and how many an fprobe.
hooks() {
	ktracectl probe list --format json | grep -v '"state":"deleted"' | grep "\"name\":\"$1" > listing
	echo "$(grep -c "\"attach\":\"$KPROBE_AT_ENTRY\"" listing) $(grep -c '"attach":"fprobe"' listing)"
}

has_threads() {
	[[ $(< /proc/loadavg) =~ /([0-9]+) ]] && ((BASH_REMATCH[1] >= $1))
}

test_a_few_returns_take_kretprobes_where_those_are_cheaper() {
	[ -e $AUTO_KRETPROBES ] || skip_case "this kernel has no fprobe on function_graph"
	trap prefer_fprobes EXIT
	same "$usual_kretprobes" "$([ $ARCH = x86 ] && echo 8 || echo 0)"
	echo 8 > $AUTO_KRETPROBES
	returns_of many 9 | load
	same "$(hooks many)" '0 9'
	{ returns_of few 6; echo 'probed_numbe[r] --return --kprobe --name asked'; } | load
	same "$(hooks few)" '6 0'
	returns_of more 4 | ktracectl probe load -
	same "$(hooks more)" '2 2'
	call numbers
	same "$(shown | grep -c duration_ns)" 11

	# Each of these threads could wait in a slot of the pool.
	setsid "$KTRACE_PROGRAMS/selftests/bench/crowd" 1100 &
	eventually has_threads 1050
	returns_of crowded 1 | load
	kill -KILL -- -$!
	same "$(hooks crowded)" '0 1'
	start_afresh
}

test_much_memory_is_told() {
	load <<< 'probed_* --return --max-active 40000'
	said 'hold [0-9]+ MiB of kernel memory.*--max-active'
	start_afresh
}

is_asleep() {
	[[ $(< "/proc/$1/stack") == *pipe_read* ]]
}

test_a_call_outlasts_the_probes_that_were_added_with_it() {
	local reader

	start_afresh
	mkfifo pipe
	exec 3<> pipe
	head -c 1 <&3 > /dev/null &
	eventually is_asleep $!
	cp /proc/$!/stack unprobed
	printf x >&3
	wait
	load <<- EOF
		*pipe_rea[d] --calls --filter 'comm == head'
		vfs_rea[d] --calls --filter 'comm == head'
		probed_numbe[r] --calls
	EOF
	head -c 1 <&3 > /dev/null &
	reader=$!
	eventually is_asleep $reader
	diff unprobed /proc/$reader/stack
	ktracectl probe del probed_number
	ktracectl snapshot -o trace
	same "$(tree show trace | tail -n 1)" '} /* vfs_read: has not returned */'
	printf x >&3
	wait
	same "$(tree read | tail -n 1)" "} = $(kernel_has DEBUG_INFO_BTF || echo 0x)1 /* vfs_read */"
	eventually no_line probed_number $T/enabled_functions
}

test_a_live_patch_still_works() {
	need_options LIVEPATCH
	load <<< 'loadavg_proc_sho[w] --calls'
	insmod "$KTRACE_TEST_MODULES/ktrace_patch.ko"
	eventually grep -q 0 /sys/kernel/livepatch/ktrace_patch/transition
	same "$(< /proc/loadavg)" patched
	same "$(tree read | tail -n 1)" 'loadavg_proc_show() = 0'
	echo 0 > /sys/kernel/livepatch/ktrace_patch/enabled
	eventually rmmod ktrace_patch 2> /dev/null
	start_afresh
}

run_tests
