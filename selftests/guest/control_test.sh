#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The life of probes and buffers.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest

test_default_buffer_records_from_the_start() {
	local buffer

	buffer=$(listed buffer default)
	same "$(field mode "$buffer") $(field size "$buffer") $(field state "$buffer")" \
		"overwrite 4194304 recording"
	ktracectl probe add "${NUMBERED[@]}"
	numbered 1 5
	same "$(ktracectl read --format json | runs)" "0:1-5 1:1-5"
	matches "$(ktracectl status)" default
	ktracectl status --format json | jq -e . > /dev/null
	ktracectl probe del mem_lseek
}

test_disable_enable_stop_start_and_delete() {
	local probe

	new_buffer
	new_probe "${NUMBERED[@]}"
	numbered 1 2 0
	ktracectl probe disable "$name"
	same "$(field state "$(listed probe)")" disabled
	numbered 3 4 0
	ktracectl probe enable "$name"
	numbered 5 6 0
	ktracectl stop
	same "$(field state "$(listed buffer)")" stopped
	numbered 7 9 0
	ktracectl start
	numbered 10 11 0
	probe=$(listed probe)
	same "$(field hits "$probe") $(field recorded "$probe") $(field stopped "$probe")" "9 6 3"

	refused 1 probe ktracectl buffer destroy "$name"
	ktracectl probe del "$name"
	numbered 12 13 0
	# The events of a deleted probe can still be read.
	same "$(events | runs)" "0:1-2,5-6,10-11"
	ktracectl buffer destroy "$name"
	refused 1 "$name" events
}

test_buffers_are_merged_in_time_order() {
	new_buffer
	new_probe "${NUMBERED[@]}"
	ktracectl probe add "${NUMBERED[@]}" --name other
	numbered 1 200
	ktracectl snapshot -o trace
	keep_trace trace
	ktracectl read --format json > out
	same "$(grep "\"$name\"" out | runs)" "0:1-200 1:1-200"
	same "$(grep '"other"' out | runs)" "0:1-200 1:1-200"
	grep -o '"ts": *[0-9]*' out | sort -c -s -n -t: -k2
	ktracectl probe clear
	numbered 1 1
	silent ktracectl read
}

test_bad_buffers_are_refused() {
	refused 1 'exists|already' ktracectl buffer create default
	refused 1 nowhere ktracectl probe add mem_lseek --buffer nowhere
	refused 2 mode new_buffer --mode sideways
}

test_module_parameters() {
	local buffer

	rmmod ktrace
	refused 1 'ktrace.*(not loaded|insmod)' ktracectl status
	refused 1 'Invalid' insmod "$KTRACE_KO" default_mode=sideways
	insmod "$KTRACE_KO" default_size=128K default_subbuf_size=8K default_mode=discard
	buffer=$(listed buffer default)
	same "$(field size "$buffer") $(field subbuf_size "$buffer") $(field mode "$buffer")" \
		"131072 8192 discard"
}

test_cpu_that_comes_online_later_gets_a_ring() {
	local online=/sys/devices/system/cpu/cpu1/online

	rmmod ktrace
	echo 0 > $online
	insmod "$KTRACE_KO"
	new_buffer
	new_probe "${NUMBERED[@]}"
	start_reader read --follow --buffer "$name" --format json > out 2> notes
	echo 1 > $online
	numbered 1 100
	interrupt_reader
	same "$(followed_runs out notes)" "0:1-100 1:1-100"

	# Its events outlast it.
	numbered 101 200
	echo 0 > $online
	events > out
	echo 1 > $online
	same "$(runs out)" "0:101-200 1:101-200"
}

test_module_stays_while_it_is_read() {
	start_reader read --follow > /dev/null
	refused 1 'in use' rmmod ktrace
	interrupt_reader
}

run_tests
