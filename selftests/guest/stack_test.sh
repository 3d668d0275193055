#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Stacks, with the kernel's own unwinder as the judge.
# shellcheck disable=SC2154

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_target
prefer_fprobes
trap 'rmmod ktrace_{test,judge,twin_a,twin_b} 2> /dev/null' EXIT

VERDICT='ktrace_judge_verdict place=$arg1 returns=$arg2 hash=$arg3'

# Load the probes on stdin into a stopped buffer, and have the judge watch their places.
start_judging() {
	local kind address

	insmod "$KTRACE_TEST_MODULES/ktrace_judge.ko"
	ktracectl stop --buffer "$name"
	{ sed 's/$/ --stack/'; echo "$VERDICT"; } | sed "s/$/ --buffer $name/" |
		ktracectl probe load -
	ktracectl probe list --format json | awk -F '"' '/"stack":true/ {
		print /"return":true/ ? "r" : /"attach":"ftrace"/ ? "e" : "i", $14 }' > places
	while read -r kind address; do
		echo "$kind$address" > /sys/module/ktrace_judge/parameters/watch
	done < places
	echo start > /sys/module/ktrace_judge/parameters/watch
}

# Runs the command, and sets a variable for each of judge_stacks's totals.
judge() {
	local totals

	ktracectl start --buffer "$name"
	"$@"
	ktracectl stop --buffer "$name"
	ktracectl probe clear
	rmmod ktrace_judge
	judge_stacks "$name" | tee totals
	read -r -a totals < <(tail -n 1 totals)
	declare -g "${totals[@]}"
}

mixed_load() {
	local n

	echo 100 > "$TARGET/nest" &
	for n in 1 2 3; do
		mkdir "d$n"
		head -c 300000 /dev/urandom | cat > "d$n/file"
		cp -r "d$n" "e$n"
		cat /proc/self/{maps,status,mountinfo} /sys/kernel/kexec_crash_* > /dev/null
		sleep 0.05
		rm -r "d$n" "e$n"
	done
	wait
}

call_between_interrupts() {
	taskset -c 0 perl -e 'select undef, undef, undef, 0.0002 for (1 .. 1e6)' &
	timeout 3 numbered 1 999999999 0 || :
}

# On 7.3, the kernel's unwinder logs a WARNING at the last call in return_to_handler. It does so
# only once, and the judge may cause that too, so this case comes first.
test_interrupts_in_a_return_trampoline_upset_no_unwinder() {
	new_buffer --size 16M
	ktracectl probe load - <<-END
		${NUMBERED[0]} --return --filter 'retval == 1' --buffer $name
		hrtimer_interrupt --stack --filter 'comm == numbered' --name $name --buffer $name
	END
	call_between_interrupts
	ktracectl probe clear
	holds "$(events | grep -c '"stack"') > 100"
	no_line 'WARNING: .*return_to_handler' <(dmesg)
}

test_an_interrupted_trampoline_shows_no_frame_of_the_interrupt() {
	new_buffer --size 16M
	ktracectl probe load - <<-END
		${NUMBERED[0]} --return --filter 'retval == 1' --buffer $name
		hrtimer_interrupt --interrupted-stack --filter 'comm == numbered' --name $name --buffer $name
	END
	call_between_interrupts
	ktracectl probe clear
	ktracectl read --buffer "$name" --probe "$name" --format=folded > folded
	holds "$(wc -l < folded) > 10"
	no_line hrtimer_interrupt <(grep -v doubtful folded)
}

test_an_interrupt_just_after_a_return_cuts_no_stack() {
	new_buffer --mode discard --size 64M --subbuf-size 1M
	printf '%s\n' "${NUMBERED[0]} --return" vfs_rmdir | start_judging
	judge call_between_interrupts
	same "$different $lost" "0 0"
	holds "$compared > 5000"
}

test_no_difference_from_the_kernels_unwinder() {
	expect_complaint 'wrong direction. at return_to_handler'
	new_buffer --mode discard --size 64M --subbuf-size 1M
	{
		# Few of these run in each timer tick, or an emulated CPU would do nothing else.
		printf '%s\n' 'vfs_*' 'do_[c-w]*' "${SYS}[c-gmorw]*" 'shmem_*' 'proc_[lmprst]*' \
			'seq_*' 'pipe_*' 'd_*' 'schedule*' 'hrtimer_start*' irq_enter_rcu handle_softirqs \
			'kernfs_*' 'security_[bfimt]*' 'anon_vma*' '*_inode' 'path_*' 'copy_*' 'exit_*' \
			'9p:*' '9pnet:p9_*' 'virtqueue_*' 'vma_*' '*_vma' 'folio_add*' 'filemap_*' \
			'overlay:ovl_[a-p]*' 'unmap_*' 'inode_*' 'lookup_*' 'tlb_*' \
			'flush_*' 'mm_*' 'generic_*' 'fs_*' 'mnt*' 'dup_*' 'simple_*' ktrace_test_number |
			sed 's/$/ --all/'
		[ ! -d /sys/module/apparmor ] || echo 'apparmor_* --all'
		# With frame pointers, the kernel's unwinder is wrong at a ret.
		ktracectl offsets vfs_statx | awk -v orc="$(kernel_has UNWINDER_ORC && echo 1)" \
			'$3 == "yes" && NR > 7 && NR < 60 && (orc || !/ retq?$/) { print "vfs_statx" $1 }'
		echo "ktrace_test_number+$(< "$TARGET/middle")"
		printf '%s --return\n' vfs_read ksys_write path_openat do_sys_openat2 schedule \
			handle_mm_fault hrtimer_interrupt
	} | start_judging
	judge mixed_load
	expect_complaint
	same "$different $lost" "0 0"
	holds "$compared > 100000 && $functions >= 500 && $unpaired < $compared / 10"
	holds "$offsets > 1000 && $returns > 1000 && $interrupts > 1000 && $modules > 1000"
}

# with_twin a|b: judge its stacks, and set $address to where it was.
with_twin() {
	insmod "$KTRACE_TEST_MODULES/ktrace_twin_$1.ko"
	address=$(< "/sys/module/ktrace_twin_$1/sections/.text")
	echo "twin_$1_leaf" | start_judging
	judge eval "for n in 0 1 2 3 2 1 0 70; do echo \$n > /sys/module/ktrace_twin_$1/parameters/call; done"
	rmmod "ktrace_twin_$1"
	same "$compared $different $doubtful" "8 0 0"
}

test_a_module_in_anothers_place_has_its_own_frames() {
	local first

	new_buffer
	with_twin a
	first=$address
	with_twin b
	same "$address" "$first"
}

# With frame pointers, the kernel's unwinder drops the caller in a prologue or an epilogue.
test_every_instruction_has_its_callers() {
	insmod "$KTRACE_TEST_MODULES/ktrace_twin_a.ko"
	new_buffer
	{
		ktracectl offsets twin_a_deep | awk '$3 == "yes" { print "twin_a_deep" $1 }'
		printf '%s\n' 'twin_a_deep --kprobe' 'twin_a_deep --return'
	} | sed "s/$/ --stack --buffer $name/" | ktracectl probe load -
	echo 0 > /sys/module/ktrace_twin_a/parameters/call
	events | sed -n 's/.*"stack":\[//p' | tr -d '"' | sed 's/+0x[0-9a-f]*//g' | cut -d , -f 1-3 > got
	ktracectl probe clear
	rmmod ktrace_twin_a
	holds "$(wc -l < got) > 8"
	same "$(sort -u got)" "twin_a_deep [ktrace_twin_a],set_call [ktrace_twin_a],param_attr_store"
}

test_a_deep_stack_is_marked_as_cut() {
	local lines

	insmod "$KTRACE_TEST_MODULES/ktrace_twin_a.ko"
	new_buffer
	new_probe twin_a_leaf --stack
	# The second time, the frames are in the cache.
	for n in 70 70 3; do
		echo $n > /sys/module/ktrace_twin_a/parameters/call
	done
	rmmod ktrace_twin_a
	mapfile -t lines < <(events)
	matches "${lines[0]}" cut
	matches "${lines[1]}" cut
	[[ ${lines[2]} != *cut* ]]
}

run_tests
