#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Each kind of trouble that freezes a buffer, for real, and 'watch' with nobody there.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
insmod "$KTRACE_TEST_MODULES/ktrace_trouble.ko" in_guest=1 || exit
trap 'rmmod ktrace_trouble' EXIT

sysctl=/proc/sys/kernel
ktracectl buffer set default --freeze-on warn,hung-task,lockup,rcu-stall,oom

start_watch() {
	ktracectl probe clear
	ktracectl probe add "${NUMBERED[@]}" --name "$name"
	env --default-signal=INT ktracectl watch "$@" > told 2> notes &
	reader=$!
	eventually is_watching "$reader"
}

# incident CAUSE LOG_REGEX COMMAND...
incident() {
	local folder

	start_watch -o incidents --exec 'echo "$KTRACE_CAUSE $KTRACE_BUFFER $KTRACE_DIR" >> hooked'
	numbered 1 5
	"${@:3}"
	eventually test -s hooked
	interrupt_reader
	folder=$(echo "$PWD"/incidents/00000001-*-"$1")
	same "$(head -n 1 hooked)" "$1 default $folder"
	ktracectl show "$folder" --format json > shown
	same "$(grep "\"probe\":\"$name\"" shown | runs)" "0:1-5 1:1-5"
	grep -q "\"type\":\"freeze\".*\"cause\":\"$1\"" shown
	grep -Eq "\"type\":\"log\".*$2" shown
	grep -q "\"type\":\"log\".*ktrace: buffer default is frozen: $1" shown
	# It has consumed nothing, and recording goes on.
	ktracectl start
	numbered 6 6
	same "$(ktracectl read --format json | grep "\"probe\":\"$name\"" | runs)" "0:1-6 1:1-6"
	grep -Eq "^(cause)? +.*$2" "$folder/ktrace.txt"
	grep -q "$name n=5" "$folder/ktrace.txt"
	keep_trace "$folder/ktrace"
}

# with FILE VALUE COMMAND...
with() {
	local before

	before=$(< "$1")
	echo "$2" > "$1"
	"${@:3}"
	echo "$before" > "$1"
}

hang() {
	local holder

	trouble mutex 100000 &
	holder=$!
	eventually grep -q msleep /proc/$holder/wchan
	trouble mutex &
	eventually test -s told
	kill $holder
	wait $!
}

test_hung_task() {
	local verdict='mutex trouble_mutex .* is held by a task that sleeps'

	need_options DETECT_HUNG_TASK
	kernel_has DEBUG_INFO_BTF || verdict='Hung task, whose root is unknown \(unknown\)'
	expect_complaint 'blocked for more than|blocked on a mutex'
	incident hung-task 'blocked for more than' with $sysctl/hung_task_timeout_secs 1 hang
	expect_complaint
	matches "$(head -n 1 incidents/00000001-*/ktrace.txt)" "^verdict +$verdict"
	no_line 'happened.*khungtaskd' incidents/00000001-*/ktrace.txt
}

# stall HOW MILLISECONDS: until the watch has seen it.
stall() {
	until [ -s told ]; do
		taskset -c 1 sh -c "echo $* > /proc/ktrace_trouble"
		sleep 1
	done
}

test_soft_lockup() {
	need_options SOFTLOCKUP_DETECTOR
	expect_complaint 'soft lockup'
	incident lockup 'soft lockup' with $sysctl/watchdog_thresh 1 stall spin 3500
	expect_complaint
}

# The detector that needs a PMU cannot run in the emulator.
test_hard_lockup() {
	need_options HARDLOCKUP_DETECTOR_BUDDY
	expect_complaint 'hard LOCKUP|soft lockup'
	incident lockup 'hard LOCKUP' with $sysctl/watchdog_thresh 1 stall irqoff 8000
	expect_complaint
}

test_rcu_stall() {
	local ms=4500

	# Such a kernel adds 5 seconds to its timeout.
	! kernel_has PROVE_RCU || ms=9500
	expect_complaint 'rcu.*(stall|starved)'
	incident rcu-stall 'rcu.*stall' \
		with /sys/module/rcupdate/parameters/rcu_cpu_stall_timeout 3 stall spin $ms
	expect_complaint
}

eat_all_memory() {
	sh -c 'echo 1000 > /proc/self/oom_score_adj; exec dd if=/dev/zero of=/dev/null bs=2000M count=1' || :
}

test_oom_kill_of_the_whole_machine() {
	expect_complaint 'Out of memory|dd: page allocation failure'
	incident oom 'invoked oom-killer' with /proc/sys/vm/overcommit_memory 1 eat_all_memory
	same "$(dmesg | grep -c 'Out of memory: Killed')" 1
	expect_complaint
}

test_saving_takes_little_memory_when_that_is_short() {
	local before after round

	start_watch -o incidents
	ktracectl probe add "${NUMBERED[@]}" --name freezer --stack --freeze
	before=$(awk '/^VmHWM/ { print $2 }' "/proc/$reader/status")
	mkdir ballast
	mount -t tmpfs -o size=100% none ballast
	trap 'umount ballast' EXIT
	# The free pages on the lists of each CPU may become available at any moment.
	for round in 1 2; do
		awk '/^MemAvailable/ { kib += $2 } $1 == "count:" { kib += 4 * $2 }
			END { if (kib > 32000) print kib - 32000 "K" }' /proc/{meminfo,zoneinfo} |
			xargs -r fallocate "ballast/$round" -l
	done
	numbered 1 1 0
	eventually test -s told
	after=$(awk '/^VmHWM/ { print $2 }' "/proc/$reader/status")
	interrupt_reader
	# The two rings of 4 MiB that it has mapped count too. The symbols alone would take 20.
	holds "$after - $before < 18 * 1024"
	grep -q 'names of addresses in vmlinux: the machine had too little' incidents/*/ktrace.txt
}

test_waiting_changes_nothing() {
	expect_complaint 'WARNING:.*ktrace_trouble'
	start_watch
	trouble warn
	wait "$reader"
	same "$(< told)" "warn froze buffer default"
	same "$(ktracectl watch)" "warn froze buffer default"
	matches "$(ktracectl status)" "default was frozen by a WARN"
	ktracectl start
	expect_complaint
}

# save_a_warning [OPTION...]
save_a_warning() {
	start_watch -o incidents "$@"
	trouble warn
	eventually test -s told
	interrupt_reader
}

# Trouble that freezes nothing: this buffer alone notes it.
start_saving() {
	ktracectl buffer set default --freeze-on none
	new_buffer --save-on warn "${@:2}"
	start_watch -o "$1"
	ktracectl probe add "${NUMBERED[@]}" --name saved --buffer "$name"
	ktracectl probe del "$name"
	expect_complaint 'WARNING:.*ktrace_trouble'
}

stop_saving() {
	interrupt_reader
	expect_complaint
	ktracectl probe clear
	ktracectl buffer destroy "$name"
	ktracectl buffer set default --freeze-on warn,hung-task,lockup,rcu-stall,oom
}

test_save_on_saves_a_buffer_that_goes_on() {
	local folder

	start_saving incidents
	numbered 1 5
	kill -STOP "$reader"
	trouble warn
	sleep 0.5
	numbered 6 9
	kill -CONT "$reader"
	eventually test -s told
	folder=$(echo "$PWD"/incidents/00000001-*-warn)
	same "$(< told)" "warn was noted by buffer $name; saved in $folder"
	ktracectl show "$folder" --buffer "$name" --format json > shown
	same "$(runs shown) $(grep -c '"type":"trouble".*"cause":"warn"' shown)" "0:1-9 1:1-9 1"
	no_line '"blind"|"freeze"' shown
	# The incident is the end from which times count, and where the report's events end.
	same "$(ktracectl show "$folder" --probe saved --until -0s --format json | runs)" "0:1-5 1:1-5"
	grep -q '^cause .*WARNING' "$folder/ktrace.txt"
	grep -q 'saved n=5' "$folder/ktrace.txt"
	no_line 'saved n=9' "$folder/ktrace.txt"
	same "$(field save_on "$(listed buffer)") $(field blind_ns "$(listed buffer)")" "warn 0"
	stop_saving
}

is_recording() {
	[ "$(field state "$(listed buffer default)")" = recording ]
}

test_the_module_ends_a_freeze_for_a_watch_that_is_stuck() {
	expect_complaint 'WARNING:.*ktrace_trouble'
	start_watch -o incidents
	kill -STOP "$reader"
	trouble warn
	eventually is_recording
	kill -CONT "$reader"
	eventually test -s told
	# Once it is back and waiting, trouble freezes again.
	eventually grep -q poll "/proc/$reader/wchan"
	trouble warn
	eventually grep -q 00000002- told
	interrupt_reader
	same "$(grep -c '^warn froze buffer default' told)" 2
	expect_complaint
}

test_a_disk_that_is_short_gets_the_newest_events_of_each_cpu() {
	local summary

	mkdir disk
	mount -t tmpfs -o size=600K none disk
	trap 'end_jobs; umount disk' EXIT
	start_saving disk/incidents --size 1M
	numbered 1 30000
	trouble warn
	eventually test -s told
	summary=$(ktracectl show disk/incidents/00000001-* --buffer "$name" --format json | runs)
	matches "$summary" '^0:([0-9]+)-30000 1:([0-9]+)-30000 overwritten=([0-9]+)$'
	holds "${BASH_REMATCH[1]} + ${BASH_REMATCH[2]} - 2 == ${BASH_REMATCH[3]}"
	holds "${BASH_REMATCH[1]} < 28000 && ${BASH_REMATCH[2]} < 28000"
	grep -q '^cause .*WARNING' disk/incidents/00000001-*/ktrace.txt
	stop_saving
}

test_the_oldest_incident_goes_and_no_other() {
	local limit

	expect_complaint 'WARNING:.*ktrace_trouble'
	save_a_warning
	head -c 1M /dev/zero > "$(echo incidents/00000001-*)/padding"
	cp -r incidents/00000001-* incidents/00000002
	cp -r incidents/00000001-* incidents/00000003
	# These three just fit, and a fourth with no padding is smaller than any of them.
	limit=$(($(du -sk incidents | cut -f 1) + 16))
	save_a_warning --max-size ${limit}K
	matches "$(cd incidents && echo *)" '^00000002 00000003 00000004-[^ ]*$'
	holds "$(du -sk incidents | cut -f 1) <= $limit"
	expect_complaint
}

test_a_storm_neither_fills_the_disk_nor_stops_recording() {
	local start took

	expect_complaint 'WARNING:.*ktrace_trouble'
	start_watch -o incidents --max-size 1K
	start=$SECONDS
	until grep -q 'keeps coming' notes; do
		trouble warn
		sleep 0.3
	done
	for _ in {1..10}; do trouble warn; done
	took=$((SECONDS - start))
	# On a slow machine the holdoff may have run out meanwhile.
	eventually eval '[ "$(field state "$(listed buffer default)")" = recording ]'
	numbered 1 3
	same "$(ktracectl read --format json | grep "\"probe\":\"$name\"" | runs)" "0:1-3 1:1-3"
	interrupt_reader
	# After the fourth, each has to wait for a holdoff: of 10, and then of 20 s.
	holds "$(wc -l < told) <= 4 + ($took >= 15) + ($took >= 35)"
	# No incident is that small, so only the newest stays.
	holds "$(wc -l < told) >= 3"
	same "$(echo "$PWD"/incidents/*)" "$(sed -n '$s/.* saved in //p' told)"
	grep -q 'alone is above the size limit' notes
	ktracectl start
	expect_complaint
}

run_tests
