#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Raw snapshots hold what a plain one does. outside/lttng_test.sh gives them to lttng-crash.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_module

# fill MODE CALLS
fill() {
	new_buffer --mode "$1" --size 16K --subbuf-size 4K
	new_probe "${NUMBERED[@]}"
	numbered 1 "$2"
}

# snapshots LABEL RUNS
snapshots() {
	ktracectl snapshot --buffer "$name" -o plain
	ktracectl snapshot --buffer "$name" -o raw --raw
	ktracectl snapshot --buffer "$name" -o lttng --raw --lttng
	matches "$(ktracectl show raw --format json | runs)" "$2"
	in_guest || return 0
	mkdir -p "$KTRACE_OUT/rings/$1"
	cp -r plain raw lttng "$KTRACE_OUT/rings/$1"
}

test_overwrite_mode() {
	fill overwrite 300
	snapshots overwrite '^0:1-300 1:1-300$'
}

test_overwrite_mode_wrapped() {
	fill overwrite 3000
	snapshots overwrite-wrapped '^0:[0-9]+-3000 1:[0-9]+-3000 overwritten=[0-9]+$'
}

test_discard_mode() {
	fill discard 300
	snapshots discard '^0:1-300 1:1-300$'
}

test_discard_mode_wrapped_and_full() {
	fill discard 500
	events > /dev/null
	numbered 501 3000
	snapshots discard-wrapped '^0:501-[0-9]+ 1:501-[0-9]+ discarded=[0-9]+$'
}

run_tests
