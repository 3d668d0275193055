#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# How many probes there can be.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"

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
