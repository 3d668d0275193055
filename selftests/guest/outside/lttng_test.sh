#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# lttng-crash and babeltrace2 judge the ring images that raw_test.sh left.

# shellcheck source=selftests/guest/outside/lib.sh
. "$KTRACE_TOP/selftests/guest/outside/lib.sh"
[ -d "$KTRACE_OUT/rings" ] || skip_all "raw_test.sh has left no rings"
PATH=$PATH:$KTRACE_TOP/.build/packages/lttng/usr/bin

# Without what the packets say of themselves, which differs from form to form.
ctf_events() {
	babeltrace2 --clock-cycles "$1" | sed 's/, buffer = [^}]*}/ }/'
}

# In a ring, a record has no comm if one before it has named its task.
with_comms() {
	perl -pe 's/(tid = \d+, )(comm_length = (\d+),[^}]*)/$1 . ($3 ? $comm{$1} = $2 : $comm{$1})/e'
}

# judge LABEL
judge() {
	local saved=$KTRACE_OUT/rings/$1 form

	ktracectl show "$saved/plain" --format json > wanted
	holds "$(grep -c '"probe"' wanted) >= 600"
	for form in raw lttng; do
		ktracectl show "$saved/$form" --format json | cmp - wanted
		ktracectl recover "$saved/$form" --format json | cmp - wanted
	done

	babeltrace_agrees "$saved/plain"
	ctf_events "$saved/plain" > wanted
	lttng-crash -x extracted "$saved/lttng"
	ctf_events extracted | with_comms | cmp - wanted

	# By the crash ABI alone, where the open packet needs its end time.
	mkdir bare
	cp "$saved"/raw/* bare
	ktracectl recover bare -o streams
	ctf_events streams | with_comms | cmp - wanted
	matches "$(lttng-crash -x refused bare 2>&1 || :)" "layout support not implemented"
}

test_overwrite_mode() {
	judge overwrite
}

test_overwrite_mode_wrapped() {
	judge overwrite-wrapped
}

test_discard_mode() {
	judge discard
}

test_discard_mode_wrapped_and_full() {
	judge discard-wrapped
}

run_tests
