#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Lines that tracefs takes, that 'perf probe -D' writes, or that the kernel prints as a frame.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"

TRACEFS=/sys/kernel/tracing
mountpoint -q $TRACEFS || mount -t tracefs tracefs $TRACEFS

address() {
	echo "0x$(grep -m 1 " $1$" /proc/kallsyms | cut -d ' ' -f 1)"
}

names() {
	ktracectl probe list --format json | grep -v '"deleted"' | cut -d '"' -f 4 | sort | xargs
}

test_perf_probes_lines_and_frames() {
	local frame

	load <<-END
		p:probe/x _text+$(($(address do_exit) - $(address _text))) code=%$REG1:s32
		p:many probed_number $(printf "%%$REG1:u8 %.0s" {1..128})
	END
	(exit 3) || :
	call numbers 1
	message=$(shown)
	said '^x code=768$'
	said "^many$(printf ' arg%d=1' {1..128})$"

	expect_complaint 'WARNING:.*call_warn'
	call warn
	expect_complaint
	dmesg > log
	frame=$(grep '] *vfs_write+0x' log | tail -n 1)
	load <<-END
		$frame
		Dec 29 11:02:03 db1 kernel: ${frame/vfs_write/? vfs_write} --name syslog %sp
		$(grep -m 1 vfs_read /proc/self/stack) --name proc
		$(grep -o -E '(RIP:|pc :) .*call_warn.*' log | tail -n 1 | sed 's/+0x[0-9a-f]*/+0x0/')
	END
	same "$message" 'ktracectl: added 4 probes'
	call item
	grep -q . /proc/self/stack
	message=$(shown)
	frame=${frame##* }
	grep -qxF "${frame%/*}" <<< "$message"
	said '^syslog sp=0x'
	said '^proc$'
}

test_events_have_groups_and_several_places() {
	cat > file <<-'END'
		p:multi probed_number
		p:multi probed_item
		p:g1/ev probed_number
		p:g2/ev probed_number
		f:g3/back probed_number%return $retval:s8
		t:tp sched_process_exit
		p:gone probed_item
		-:gone
	END
	load < file
	same "$(names)" 'back ev g2:ev multi multi tp'
	call numbers 1
	call item
	same "$(shown | cut -d ' ' -f 1 | grep -v tp | sort | xargs)" 'back ev g2:ev multi multi'
	ktracectl setup file
	same "$(names)" 'back ev g2:ev multi multi tp'
	refused 1 "named 'multi' exists" ktracectl probe load - <<< 'p:multi probed_item'
	printf '%s\n' -:g2/ev -:multi 'p:multi probed_item' 'p:g1/ev probed_item' | ktracectl probe load -
	same "$(names)" 'back ev ev multi tp'
}

# The definitions in the kernel's own selftests of kprobes, good and bad, for this architecture.
selftest_lines() {
	local folder=$KTRACE_TOP/.build/linux/tools/testing/selftests/ftrace/test.d/kprobe

	{
		cat "$folder"/k*.tc | sed -En "s/^.*(echo|check_error) +([\"'])([pr][0-9^a-f]*[: ].*)\\2( *[>\\\\].*|\\s*#.*|)$/\\3/p"
		sed -n '/^ *test_\(good\|bad\)arg /,/[^\\]$/p' "$folder/kprobe_args_syntax.tc" |
			grep -o '"[^"]*"' | sed 's/^"/p vfs_read /; s/"$//'
	} | sed -E 's/\^//; s/\\\$/$/g; s/\$\{([A-Z_0-9]+)\}/$\1/g
		s/\$(FUNCTION_FORK|FUNC|PROBEFUNC|TARGET_FUNC|DIR_NAME)\b/kernel_clone/
		s/\$(ARG1|GOODREG)/%di/g; s/\$GOODSYM/jiffies/; s/\$GOODTYPE/u16/; s/\$BAD(SYM|TYPE)/none/' |
		grep -v '\$[A-Z1{]' | for_this_arch | sort -u
}

test_the_kernels_selftest_lines() {
	local line number=-1 both=0 neither=0

	need_options KALLSYMS_ALL DEBUG_INFO_BTF
	selftest_lines > lines
	start_afresh
	# Each line's event is removed again, as many have one name.
	sed -E 's/^[^ :]*(:[^ ]*)?.*/&\n-\1/; s/\n-$/\n/' lines > file
	ktracectl probe load --dry-run file > /dev/null 2> errors || :
	while IFS= read -r line; do
		number=$((number + 2))
		case "$(grep -E "file:$number: " errors | grep -cv warning:)$(
			echo "$line" 2> /dev/null > $TRACEFS/kprobe_events && echo taken)" in
		0taken) both=$((both + 1)) ;;
		*taken) fail "only tracefs takes '$line': $(grep "file:$number: " errors)" ;;
		0)      echo "$line" >> "$KTRACE_OUT/only-ktrace-takes" ;;
		*)      neither=$((neither + 1)) ;;
		esac
	done < lines
	: > $TRACEFS/kprobe_events
	holds "$both >= 40 && $neither >= 50"
}

run_tests
