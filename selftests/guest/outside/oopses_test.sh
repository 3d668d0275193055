#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The gallery of oopses. Most of its bugs are in module/ktrace_faults.c.

# shellcheck source=selftests/guest/outside/gallery.sh
. "$KTRACE_TOP/selftests/guest/outside/gallery.sh"

# netif_carrier_on() touches this first.
[[ $KTRACE_KERNEL = newest* ]] && FIRST_MEMBER='`net_device.proto_down`' || FIRST_MEMBER='`net_device.state`'
FATAL='echo 1 > /proc/sys/kernel/panic_on_warn;'

# with_kasan COMMANDS KIND CONFIDENCE REGEX...: KASAN catches that fault first, so this ends a case.
with_kasan() {
	is_built_with KASAN || return 0
	picture=${FUNCNAME[1]}_with_kasan dies - qemu "$1"
	verdict "${@:2}" 'KASAN has caught it'
	exit 0
}

test_null_argument_of_stock_code() {
	local label='earlier ' register='di 0{16} +NULL$'

	[ -n "${SHARE-}" ] || [ $ARCH = x86 ] || register='(x0 0{16} +NULL$|x2 0{13}.* NULL plus)'
	# KASAN's own report is the first of the earlier ones, and its call has overwritten di.
	! is_built_with KASAN || label='        ' register=${register/di/bx}
	dies 6.12 qemu 'as ifup plant null_argument'
	verdict bad-pointer certain 'NULL pointer dereference in netif_carrier_on' \
		'`dev` is NULL' "$FIRST_MEMBER" 'link_up \[ktrace_faults\] passed it' \
		'dev_get_by_name\(\)' 'out of tree' 'ifup:[0-9]+'
	page_has ^"$label"'.* before: WARNING in plant_old_warning \[ktrace_faults\]$' \
		'^ *> +netif_carrier_on\+0x' "^ +$register"
}

test_null_argument_on_5_10() {
	[ -n "${SHARE-}" ] || need_x86 'a flattened dump'
	dies 5.10 kdump 'as ifup plant null_argument' --kdump flattened,report
	verdict bad-pointer certain '`dev` is NULL' "$FIRST_MEMBER" 'link_up \[ktrace_faults\] passed it'
	page_has '^--- CPU 0, in ffmpeg' '=> do_syscall_64'
	# The static program has made that in the crash kernel.
	diff -I '^next\|^kernel' page "$out/vmcore.report"
}

test_null_argument_with_no_kallsyms_all() {
	dies 6.1-arm64 qemu 'as ifup plant null_argument'
	verdict bad-pointer certain '`dev` is NULL' "$FIRST_MEMBER" 'link_up \[ktrace_faults\] passed it'
	page_has '^--- CPU 0, in ffmpeg'
}

test_null_member_and_a_folder_says_the_same() {
	not_on_5_10 'the module'
	dies 6.1 kdump 'insmod "$KTRACE_KO"; plant null_member'
	verdict bad-pointer certain 'in port_count \[ktrace_faults\]' '`port->stats` is NULL' \
		'`port_stats.bytes`'
	# KASAN's check has overwritten the only register that had the port.
	is_built_with KASAN || verdict bad-pointer certain kmalloc-192
	ktracectl recover "$dump" -o saved
	ktracectl report saved | diff -I '^next' page -
	ktracectl report saved --format json | cmp lines -
}

test_null_lock_blames_the_caller() {
	local pointer=('result of port_lookup\(\) is NULL' '`port.lock`')

	# There mutex_lock_nested() ends in a tail call.
	! is_built_with DEBUG_LOCK_ALLOC || pointer=('`lock` is 16' 'a function that left no frame')
	dies 6.12-arm64 qemu 'plant null_lock'
	verdict bad-pointer certain 'NULL pointer dereference in plant_null_lock' "${pointer[@]}" \
		mutex_lock
}

test_error_pointer() {
	dies newest qemu 'plant error_pointer'
	verdict bad-pointer certain 'in plant_error_pointer' 'result of filp_open\(\)' -ENOENT \
		'`file.f_flags`'
}

test_call_through_a_reused_object() {
	with_kasan 'plant reused' use-after-free likely 'in port_notify' 'freed by port_free_and_reuse'
	dies 6.1 qemu 'plant reused'
	verdict use-after-free likely 'in port_notify' '`port->notify` is the ASCII text' \
		kmalloc-192 'quick brown'
	page_has '^ *> .*(call|blr x1)' '^ +(di|x0) .* kmalloc-192 object'
}

test_freed_object() {
	with_kasan 'plant freed' use-after-free likely 'in port_count' \
		'kmalloc-512 object was allocated by port_new .*, and freed by plant_freed'
	dies 6.12 qemu 'plant freed'
	verdict use-after-free likely 'in port_count' '`port->stats` is NULL' 'kmalloc-192.*FREE'
}

test_walk_past_a_deleted_entry() {
	dies 6.12-arm64 qemu 'plant unsafe_walk'
	verdict use-after-free certain 'in plant_unsafe_walk' LIST_POISON1
}

test_object_freed_on_a_list() {
	with_kasan 'plant freed_on_list' use-after-free likely 'in port_remove' 'list_del corruption'
	not_on_5_10 'the address of the neighbour in its message'
	dies 6.12 kdump 'plant freed_on_list'
	verdict corruption certain 'List corruption in port_remove' 'all_ports \[ktrace_faults\]' \
		'previous entry.*kmalloc-192' 'the quic'
}

test_timer_of_an_unloaded_module() {
	dies newest qemu 'insmod "$KTRACE_TEST_MODULES/ktrace_leaver.ko" in_guest=1 leave=timer
		rmmod ktrace_leaver'
	verdict unloaded-module likely '[Aa] timer' ktrace_leaver
	page_has '=> call_timer_fn' '=> .*softirq'
	no_line 'is damaged' page
}

test_work_item_of_an_unloaded_module() {
	! is_built_with LOCKDEP || skip_case "lockdep first faults on the name of the work item's timer"
	dies 6.12-arm64 qemu 'insmod "$KTRACE_TEST_MODULES/ktrace_leaver.ko" in_guest=1 leave=work
		rmmod ktrace_leaver'
	verdict unloaded-module likely 'work item' ktrace_leaver
	page_has '=> worker_thread'
}

test_timer_inside_an_unloaded_module() {
	dies 6.1 qemu 'insmod "$KTRACE_TEST_MODULES/ktrace_leaver.ko" in_guest=1 leave=static_timer
		rmmod ktrace_leaver'
	verdict unloaded-module likely timer ktrace_leaver
}

test_recursion() {
	dies "${1-6.12}" qemu 'plant recursion'
	verdict stack-overflow certain 'parse_group and parse_item.* [0-9]{3} times' plant_recursion
	holds "$(grep -c 'parse_item' page) < 20"
}

test_recursion_on_arm64() {
	again recursion 6.12-arm64
}

test_bug_in_a_tasklet_after_other_trouble() {
	local task='only interrupted ffmpeg'

	! kernel_has PREEMPT_RT || task='run by ksoftirqd'
	dies 6.1 qemu 'plant old_warning; plant underflow; sleep 6; plant tasklet'
	verdict bug certain 'BUG in receive_burst' 'ktrace_faults.c:[0-9]+' 'tasklet' softirq \
		"$task"
	page_has '[67]\.[0-9]+ s before: Reference count underflow in port_put' \
		'before: WARNING in plant_old_warning .*, twice$'
}

# When the job ends, process 1 returns into a stack of zeros.
test_init_gets_sigsegv() {
	[ -n "${SHARE-}" ] || need_x86 'a log line for each segfault'
	dies 6.12 qemu 'IFS="- " read -r start end _ < <(grep -F "[stack]" /proc/1/maps)
		dd if=/dev/zero of=/proc/1/mem bs=4096 seek=$((0x$start / 4096)) \
			count=$(((0x$end - 0x$start) / 4096)) conv=notrunc
		exit'
	verdict init-died certain SIGSEGV 'segfault at [0-9a-f]+'
}

test_no_root_file_system() {
	dies 6.12 qemu : -a 'rdinit=/none root=/dev/vdq1 panic=0'
	verdict no-root certain /dev/vdq1
}

test_skb_put_past_the_end() {
	dies 6.1 qemu 'plant skb'
	verdict corruption certain 'in plant_skb' 'skb_over_panic.*put:5000'
	matches "$(grep -A 1 '^--- the log' page)" skb_over_panic
}

test_usercopy() {
	with_kasan "$FATAL plant usercopy" corruption certain 'out of bounds in plant_usercopy' 'size 400'
	dies newest qemu 'plant usercopy'
	verdict corruption certain 'in plant_usercopy' "kmalloc-192' \(offset 0, size 400"
}

test_smashed_canary() {
	with_kasan "$FATAL plant canary" corruption certain 'out of bounds in format_name'
	dies 6.12 qemu 'plant canary'
	verdict corruption certain 'Stack buffer overflow in format_name \[ktrace_faults\]'
}

test_refcount_with_panic_on_warn() {
	dies newest kdump 'echo 1 > /proc/sys/kernel/panic_on_warn; plant underflow'
	verdict use-after-free certain 'Reference count underflow in port_put' panic_on_warn
}

test_sleep_in_a_timer() {
	dies 6.1 qemu 'echo 1 > /proc/sys/kernel/panic_on_warn; plant sleep_in_timer'
	verdict bug certain 'Sleeping in atomic context in poll_link' msleep timer
}

test_division_by_zero() {
	[ -n "${SHARE-}" ] || need_x86 'a trap for that'
	dies 6.12 qemu 'plant division'
	verdict bug certain 'Division by zero in port_delay' '`port->speed` is 0'
}

test_user_pointer() {
	dies 6.1 qemu 'plant user_pointer'
	verdict bad-pointer certain 'in read_request' '`request` is .*user address' copy_from_user
}

test_flipped_bit() {
	dies 6.12 qemu 'plant bit_flip'
	verdict bad-pointer certain 'in port_count' 'one bit' 'bit 43' kmalloc-16
}

test_overrun_of_a_vmalloc_area() {
	with_kasan "$FATAL plant overrun" corruption certain 'outside any vmalloc area in (fill|plant_overrun)'
	dies newest qemu 'plant overrun'
	verdict corruption certain 'buffer overrun in (fill|plant_overrun)' 'guard page' 'by plant_overrun'
}

test_use_after_vfree() {
	dies 6.12 qemu 'plant vfreed'
	verdict use-after-free likely 'in port_count' '`port->stats`' 'vfree\(\)'
}

test_write_to_read_only_data() {
	dies 6.12-arm64 qemu 'plant read_only'
	verdict bad-pointer certain 'read-only memory in port_count' no_stats
}

test_double_free() {
	with_kasan "$FATAL plant double_free" use-after-free certain 'Double or invalid free in port_release'
	[[ $KTRACE_KERNEL != newest* ]] || skip_case 'SLUB does not notice a double free into a sheaf'
	dies 6.1 qemu 'plant double_free'
	verdict use-after-free certain 'Double free in port_release' kmalloc-192
}

test_the_allocator_is_only_the_victim() {
	with_kasan "$FATAL plant free_list" use-after-free certain 'in (fill|plant_free_list)' port_frames
	dies 6.12 qemu 'plant free_list'
	verdict corruption likely 'free list' port_frames victim
	no_line plant_free_list title
}

test_work_item_with_no_function() {
	dies 6.12 qemu 'plant null_work'
	verdict bad-pointer certain 'work item' NULL 'work\.[0-9]+ \[ktrace_faults\]' events_long
	page_has '=> worker_thread'
}

test_panic_in_an_nmi() {
	dies 6.1 qemu 'plant panic_in_nmi'
	verdict panic certain 'in (from|on)_nmi' 'down for too long' 'an (NMI|interrupt)'
}

test_panic_in_an_nmi_that_interrupts_a_bpf_program() {
	dies 6.12 qemu 'taskset -c 0 chrt -f 1 bpf_spinner & plant panic_over_bpf'
	verdict panic certain 'interrupted bpf_spinner'
	page_has '=> bpf_prog_[0-9a-f]{16}_spinner\+' '^registers of the handler' \
		'^registers of what it interrupted, at bpf_prog_' '=> bpf_test_run'
	no_line guesses page
}

test_bad_page_table() {
	[ -n "${SHARE-}" ] || need_x86 'reserved bits that fault'
	dies 6.1 kdump 'plant page_table'
	verdict corruption certain 'Corrupt page table'
}

test_machine_check() {
	[ -n "${SHARE-}" ] || need_x86 'machine checks'
	dies 6.12 qemu 'ask_host monitor mce 1 5 0xbe0000000000009f 5 0x1234000 0x8c'
	verdict hardware certain 'Machine check' 'memory controller' '[Bb]ank 5' uncorrected 0x1234000
}

# 7.3 spins in _prb_read_valid() if its 4,096 descriptors first wrap around during a panic.
test_panic_print_floods_the_log() {
	dies 6.1 qemu '"$KTRACE_PROGRAMS/selftests/bench/crowd" 400; echo 1 > /proc/sys/kernel/printk
		for i in {1..4096}; do echo "<7>line $i"; done > /dev/kmsg
		echo 0x1f > /proc/sys/kernel/panic_print; plant null_member'
	verdict bad-pointer certain 'in port_count' '`port->stats` is NULL' 'Fatal exception'
	no_line 'NULL pointer dereference, address' lines
}

test_an_oops_that_the_machine_outlives() {
	dies newest qemu 'echo 0 > /proc/sys/kernel/panic_on_oops; as victim plant null_member
		sleep 1; echo c > /proc/sysrq-trigger'
	verdict bad-pointer likely 'in port_count' '`port->stats` is NULL' victim 'by hand'
}

test_a_healthy_machine_crashed_by_hand() {
	dies newest kdump 'as operator eval "echo c > /proc/sysrq-trigger"'
	verdict by-hand certain 'operator:[0-9]+' sysrq
	no_line '"type":"finding"' lines
	no_line '^--- it happened' page
}

test_a_healthy_machine_dumped_from_outside() {
	dies 6.12 qemu 'ask_host dump'
	verdict unknown unknown 'did not panic'
}

run_tests
