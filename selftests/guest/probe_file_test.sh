#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Probe files, and how many probes there can be.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"

test_line_ends_marks_and_tabs_change_nothing() {
	need_options DEBUG_INFO_BTF
	printf '%b\r\n' '\xef\xbb\xbf# A comment with an " in it' '' ' \t' \
		'\tprobed_number\tn\t--filter\t"n == 2"  # why' \
		'p:group/entry\tktrace_probed:probed_number+0X0  a=%di:u8 # more' > file
	printf 'r:back probed_number $retval:s8' >> file
	load < file
	call numbers 2
	same "$(shown | sed 's/ duration_ns=[0-9]*//' | sort | xargs)" \
		"back arg1=-1 back arg1=-2 entry a=1 entry a=2 probed_number n=2"
}

test_all_or_nothing() {
	start_afresh
	printf '%s\n' probed_number '' 'probed_item --bogus' '# fine' 'p:x' 'probed_item "a' \
		'p:same probed_item' 'p:same probed_item' > file
	refused 1 'no probe was added' ktracectl probe load file
	same "$(grep -o 'file:[0-9]*' <<< "$message" | xargs)" "file:3 file:5 file:6 file:8"

	# Only the module can tell that this event would be too large.
	printf '%s\n' probed_number "probed_item $(printf '+0(%%di):u64[64] %.0s' {1..32})" > file
	refused 1 'file:2: .*would not fit' ktracectl probe load file
	silent ktracectl probe list --format json
}

# Under emulation the kernel takes minutes to register 10,000 kprobes. So most of
# these wait for a module, unless KTRACE_SLOW is set.
test_ten_thousand_probes_of_32_fetches() {
	local i fetches='' values='' code=$((42 << 8))

	for i in {1..32}; do
		fetches+=" f$i=\$arg1:u32"
		values+=" f$i=$code"
	done
	fetches+=" --filter f1==$code"
	if [ -n "${KTRACE_SLOW-}" ]; then
		echo "vmlinux:[a-h]* $fetches"
	else
		seq -f "absent:function%g --pending $fetches" 10000
		echo "vmlinux:do_e* $fetches"
	fi > file
	load < file
	holds "$(field probes "$(ktracectl status --format json)") >= 10000"
	(exit 42) || :
	same "$(shown --probe do_exit)" "do_exit$values"
	ktracectl probe clear
	same "$(field probes "$(ktracectl status --format json)")" 0
}

test_too_many_probes_are_refused() {
	start_afresh
	printf 'absent:function --pending\n%.0s' {1..32770} > file
	refused 1 'file:32769: .*at most 32768' ktracectl probe load file
	silent ktracectl probe list --format json
}

run_tests
