#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A probe lands where it was meant to, or says why not.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_target

TRACEFS=/sys/kernel/tracing

# address_of SYMBOL
address_of() {
	echo "0x$(grep -m1 -w "$1" /proc/kallsyms | cut -d' ' -f1)"
}

# The kernel's own verdict on a place.
tracefs_accepts() {
	echo "p:judge $1" 2> /dev/null >> $TRACEFS/kprobe_events || return
	echo "-:judge" >> $TRACEFS/kprobe_events
}

test_offset_inside_an_instruction_moves_to_its_start() {
	local inside=0x10 before after place

	mountpoint -q $TRACEFS || mount -t tracefs tracefs $TRACEFS
	while tracefs_accepts "do_sys_open+$inside"; do printf -v inside 0x%x $((inside + 1)); done
	before=$((inside)) after=$((inside))
	until tracefs_accepts do_sys_open+$before; do holds "$((--before)) >= 0"; done
	until tracefs_accepts do_sys_open+$after; do holds "$((++after)) < 32"; done
	holds "$before < $inside"
	printf -v before '0x%x' $before
	printf -v after '0x%x' $after

	refused 1 "\\+$before.*\\+$after" ktracectl probe add "do_sys_open+$inside" --exact
	ktracectl probe add "do_sys_open+$inside" > out 2> err
	matches "$(< err)" "do_sys_open\\+$before"
	place=$(ktracectl probe list --format json)
	same "$(field location "$place") $(field state "$place")" "do_sys_open+$before armed"
	matches "$(ktracectl probe list)" "do_sys_open\\+$before"
	ktracectl probe clear
}

test_each_refusal_has_its_own_message_and_changes_nothing() {
	local add=(ktracectl probe add)

	ktracectl probe list --format json > before
	refused 1 'no_such_function' "${add[@]}" no_such_function
	refused 1 'past|beyond|bytes long' "${add[@]}" do_sys_open+0x10000
	refused 1 'blacklist|forbid' "${add[@]}" $SYSCALL_ENTRY
	refused 1 'blacklist|forbid' "${add[@]}" ktrace_test:ktrace_test_forbidden
	! kernel_has KALLSYMS_ALL || refused 1 'data|not code' "${add[@]}" "$(address_of init_task)"
	refused 1 'not loaded' "${add[@]}" xfs:xfs_file_open
	refused 1 'root|CAP_SYS_ADMIN' setpriv --bounding-set -sys_admin "${add[@]}" do_sys_open
	refused 1 'root|CAP_SYSLOG' setpriv --bounding-set -syslog "${add[@]}" do_sys_open
	ktracectl probe list --format json | cmp - before
}

test_several_probes_in_one_function() {
	local at=ktrace_test:ktrace_test_number middle address probe

	middle=$(< "$TARGET/middle")
	printf -v address '0x%x' $(($(address_of ktrace_test_number) + middle))
	new_buffer
	ktracectl probe add $at 'n=$arg1:u64' --buffer "$name" --name entry
	ktracectl probe add $at "n=%$REG1:u64" --buffer "$name" --name twin
	ktracectl probe add $at 'n=$arg1:u64' --buffer "$name" --name kprobe --kprobe
	ktracectl probe add "$at+$middle" "n=%$REG1:u64" --buffer "$name" --name offset --exact
	ktracectl probe add "$address" "n=%$REG1:u64" --buffer "$name" --name address
	probe=$(listed probe address)
	same "$(field location "$probe")" "$(printf '%s+0x%x' $at "$middle")"
	same "$(field attach "$(listed probe entry)")" ftrace

	echo 41 > "$TARGET/call"
	ktracectl probe del twin offset
	echo 42 > "$TARGET/call"
	same "$(events | jq -rs 'map("\(.args.n):\(.probe)") | sort | join(" ")')" \
		"41:address 41:entry 41:kprobe 41:offset 41:twin 42:address 42:entry 42:kprobe"
	ktracectl probe clear
}

test_arguments_registers_and_integer_types() {
	local fetches=('a=$arg1:s8' 'b=$arg1:u8' 'c=$arg1:u16' 'd=$arg1:u32' 'e=$arg2:u64'
		'f=$arg3:u16' 'g=$arg4:s64' 'h=$arg5:s16' 'i=$arg6:s32' 'j=$arg7:u8' 'k=$arg8:u8'
		"l=%$REG2:u32" "m=%$REG6:u64" 'x=$arg3:x64')
	local values='a=-1 b=255 c=65535 d=4294967295 e=2 f=30600 g=-4 h=5 i=6 j=7 k=8 l=2 m=6'

	new_buffer
	new_probe ktrace_test_args "${fetches[@]}"
	ktracectl probe add ktrace_test_args "${fetches[@]}" --buffer "$name" --name slow --kprobe
	echo 1 > "$TARGET/call"
	ktracectl snapshot --buffer "$name" -o trace
	keep_trace trace
	same "$(ktracectl read --buffer "$name" | grep -c "$values x=0x1122334455667788")" 2
	ktracectl probe clear
}

test_probed_module_can_be_unloaded() {
	new_buffer
	new_probe ktrace_test:ktrace_test_number 'n=$arg1:u64'
	echo 5 > "$TARGET/call"
	rmmod ktrace_test
	insmod "$KTRACE_TEST_MODULES/ktrace_test.ko"
	echo 6 > "$TARGET/call"
	same "$(field state "$(listed probe)")" gone
	same "$(events | grep -o '"n": *[0-9]*' | tr -dc 0-9)" 5
}

run_tests
