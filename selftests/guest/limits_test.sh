#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# --rate, --sample and the budget; marks; and what an operator does by accident.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest

counts() {
	listed probe "$@" | jq -r '"\(.hits) \(.recorded) \(.filtered) \(.dropped_by.throttled)"'
}

test_sample_takes_one_in_so_many_after_the_filter() {
	new_buffer
	new_probe "${NUMBERED[@]}" --filter 'n > 100' --sample 10
	numbered 1 200 0
	same "$(counts)" "200 10 100 90"
	same "$(events 2> notes | jq .args.n | xargs)" "$(seq -s ' ' 101 10 191)"
	no_line . notes
	matches "$(ktracectl probe list)" "--sample 10"
}

test_rate_is_for_all_cpus_and_comes_after_the_filter() {
	local start=$SECONDS hits recorded filtered throttled

	new_buffer
	new_probe "${NUMBERED[@]}" --filter 'n > 500' --rate 20
	numbered 1 1000
	read -r hits recorded filtered throttled < <(counts)
	same "$hits $filtered $((recorded + throttled))" "2000 500 1500"
	holds "$recorded >= 20 && $recorded <= 20 * ($SECONDS - $start + 2)"
	sleep 1.1
	numbered 1001 1005 0
	same "$(events --last 5 | runs)" "0:1001-1005"
	refused 2 'rate' new_probe vfs_read --rate 0
}

throttle_of() {
	ktracectl status --format json | jq -r ".costs[] | select(.probe == \"$1\").throttle"
}

records_again() {
	[ "$(throttle_of "$name")" = none ]
}

# A probe may go from throttled to unhooked before anyone looks.
is_held_back() {
	[[ $(ktracectl status) == *"$name was blind for"*@(throttled|unhooked)* ]]
}

test_budget_throttles_the_hot_probe_and_spares_the_rare() {
	ktracectl probe clear
	same "$(ktracectl budget)" none
	matches "$(findings)" budget:warn
	refused 2 'from 0.01% to 100%' ktracectl budget 101%
	ktracectl budget ' 0.5 %'
	same "$(ktracectl budget) $(ktracectl budget --format json)" '0.5% {"budget_ppm":5000}'
	ktracectl budget 2%
	new_buffer
	new_probe "${NUMBERED[@]}" --stack
	ktracectl probe add ${SYS}sync --name rare --buffer "$name"
	numbered 1 900000000 &
	eventually sh -c 'ktracectl status | grep -q unhooked'
	for _ in 1 2 3; do sync; done
	kill $!
	same "$(counts rare)" "3 3 0 0"
	holds "$(counts | cut -d ' ' -f 4) > 0"
	eventually records_again
	held "$name" --summary > summary
	grep -q "\"blind\".*\"name\":\"$name\",\"cause\":\"throttled\",\"hits\":[1-9]" summary
	matches "$(ktracectl status)" "$name was blind for [0-9.]+ s"
	grep -q "\"blind\".*\"name\":\"$name\",\"cause\":\"unhooked\"" summary
	no_line '"blind".*"rare"' summary
	events --last 1 > /dev/null
	numbered 7 9 0
	same "$(events | runs)" 0:7-9
	ktracectl budget none
	ktracectl probe clear
}

test_doctor_names_the_probe_that_floods_a_buffer() {
	new_buffer --size 16K --subbuf-size 4K
	new_probe "${NUMBERED[@]}"
	ktracectl probe add ${SYS}sync --buffer "$name"
	sync
	numbered 1 5000
	matches "$(findings)" history:warn
	grep -q "buffer $name holds only .* probe $name records" found
	matches "$(ktracectl status)" "HITS/S.*"$'\n'"$name +[0-9.]+ +[0-9.]+%"
	ktracectl probe clear
}

test_marks() {
	new_buffer
	ktracectl mark --buffer "$name" deploy $'of \e[2J' 4.2
	ktracectl mark --buffer "$name" "$(printf '%2047s' x)"
	refused 1 'at most 2047' ktracectl mark "$(printf '%2048s' x)"
	ktracectl snapshot --buffer "$name" -o trace
	matches "$(ktracectl show trace)" 'ktracectl +[0-9]+ mark text="deploy of \\x1b\[2J 4.2"'
	same "$(events | jq '.args.text | length' | xargs)" "18 2047"
	no_line mark <(ktracectl probe list)
	ktracectl stop --buffer "$name"
	refused 1 'stopped or frozen' ktracectl mark --buffer "$name" late
	ktracectl buffer destroy "$name"
	keep_trace trace
}

test_a_reader_whose_output_fails_loses_nothing() {
	new_buffer --size 256K --subbuf-size 4K
	new_probe "${NUMBERED[@]}"
	numbered 1 500
	for format in text json perfetto; do
		refused 1 'No space' sh -c "ktracectl read --buffer $name --format $format > /dev/full"
	done
	same "$(events | runs)" "0:1-500 1:1-500"
}

test_history_stays_within_its_size_and_goes_on() {
	local summary

	new_buffer --size 1M --subbuf-size 4K
	new_probe "${NUMBERED[@]}"
	ktracectl record --buffer "$name" -o history --max-size 512K -- numbered 1 20000 0
	holds "$(du -sk history | cut -f 1) <= 512"
	ktracectl record --buffer "$name" -o history --max-size 512K -- numbered 20001 20100 0
	holds "$(du -sk history | cut -f 1) <= 512"
	summary=$(ktracectl show history --format json | runs)
	matches "$summary" '^0:([0-9]+)-20100( overwritten=[0-9]+)?$'
	holds "${BASH_REMATCH[1]} > 1 && ${BASH_REMATCH[1]} < 16000"
	same "$(ktracectl show history --last 150 --format json | runs)" 0:19951-20100
	keep_trace history

	# To ktrace, that is another boot.
	rmmod ktrace
	insmod "$KTRACE_KO"
	ktracectl probe add "${NUMBERED[@]}"
	ktracectl record -o history --max-size 1M -- numbered 1 3 1
	same "$(ktracectl show history --format json | jq 'select(.type == "boot").boot' | xargs)" "-1 0"
	same "$(ktracectl show history --boot -1 --format json | runs)" "$summary"
	same "$(ktracectl show history --boot 0 --format json | runs)" 1:1-3
	refused 1 'no boot -2' ktracectl show history --boot -2
	refused 1 'at least' ktracectl record -o history --max-size 4K
	refused 1 'not empty' ktracectl record -o history
	ktracectl probe clear
}

written_by() {
	awk '$1 == "wchar:" { print $2 }' "/proc/$1/io"
}

three_events_take_little() {
	local before n

	before=$(written_by "$reader")
	for n in 1 2 3; do numbered $n $n 0; sleep 1; done
	(($(written_by "$reader") - before < 8192))
}

test_idle_probes_are_written_once() {
	need_options TASK_IO_ACCOUNTING
	new_buffer
	new_probe "${NUMBERED[@]}"
	ktracectl probe add 'tcp_[a-m]*' --buffer "$name" 2> /dev/null
	start_reader record --buffer "$name" -o trace
	eventually test -s trace/metadata
	# The catalog may change once more, as what earlier tests deleted is freed.
	three_events_take_little || three_events_take_little
	interrupt_reader
	ktracectl probe clear
}

test_setup_twice_is_once() {
	printf '%s\n' "buffer create $name --size 64K" 'budget 50%' "mem_lseek --buffer $name" \
		"vfs_fsync_range --return --buffer $name" > conf
	same "$(ktracectl setup conf 2>&1)" "ktracectl: added 2 probes"
	matches "$(ktracectl setup conf 2>&1)" "added 0 probes"
	same "$(ktracectl probe list --format json | wc -l) $(ktracectl budget)" "2 50%"
	ktracectl budget none
	ktracectl probe clear
}

test_an_interrupted_add_is_all_or_none() {
	local adder count all

	all=$(ktracectl probe add 'vfs_[a-f]*' --return --dry-run 2> /dev/null | grep -c ^add)
	env --default-signal=INT ktracectl probe add 'vfs_[a-f]*' --return 2> /dev/null &
	adder=$!
	until [[ $(ktracectl probe list) == *vfs_* ]]; do :; done
	kill -INT $adder || :
	wait $adder || :
	ktracectl probe list > listing
	count=$(grep -c vfs_ listing || :)
	holds "$count == 0 || $count == $all"
	no_line disabled listing
	ktracectl probe clear
}

test_times_are_the_machines_in_a_time_namespace() {
	need_options TIME_NS
	new_buffer
	new_probe "${NUMBERED[@]}"
	numbered 1 3
	same "$(unshare -T --monotonic 100000 -f ktracectl read --buffer "$name" --since -60s \
		--format json | runs)" "0:1-3 1:1-3"
}

test_typographic_quotes_are_named() {
	refused 1 'typographic' ktracectl probe add vfs_read --filter $'comm == \xe2\x80\x9ccat\xe2\x80\x9d'
}

test_kcore_gives_no_backtrace() {
	new_buffer
	new_probe "${NUMBERED[@]}"
	numbered 1 3
	ktracectl recover /proc/kcore --buffer "$name" --format json > out 2> notes || fail "$(< notes)"
	same "$(grep '"probe"' out | runs)" "0:1-3 1:1-3"
	grep -q '^{"type":"log"' out
	matches "$(< notes)" 'no CPU has saved its registers'
	no_line '"backtrace"' out
	ktracectl probe clear
}

test_all_symbols_are_listed() {
	holds "$(ktracectl symbols '*' | grep -c ' yes$') > 10000"
}

run_tests
