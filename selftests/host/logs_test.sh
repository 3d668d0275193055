#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Reports from logs. Those in logs/ are the consoles of guests in the galleries.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"

logs=$KTRACE_TOP/selftests/host/logs
export TZ=UTC

# verdict_of SOURCE...: its title, signature and confidence.
verdict_of() {
	ktracectl report "$@" --format json > lines
	jq -r 'select(.type == "verdict") | "\(.title)|\(.signature)|\(.confidence)"' lines
}

# says LOG REGEX...: its first ten lines match each.
says() {
	local regex

	ktracectl report "$1" > page
	for regex in "${@:2}"; do
		matches "$(head -n 10 page)" "$regex"
	done
}

# each_line PERL: run that on each line of a log, with $t as its time and $_ as its text.
each_line() {
	perl -MJSON::PP -MPOSIX -ne 's/^\[ *([0-9.]+)\] // or next; chomp; $t = $1; $us = int($t * 1e6);
		sub at { strftime($_[0], gmtime(1767323045 + $t)) }'"; print(($1), \"\n\")"
}

# saved_as FORM < LOG
saved_as() {
	local entry='{MESSAGE => $_, _TRANSPORT => "kernel", _HOSTNAME => "db7", _BOOT_ID => "1f",
		__REALTIME_TIMESTAMP => "" . (1767323045000000 + $us), __MONOTONIC_TIMESTAMP => "$us"}'

	case $1 in
	crlf)       sed 's/$/\r/' ;;
	cr)         tr '\n' '\r' ;;
	spaced)     sed 's/^/    /; s/$/  \n/' ;;
	titled)     printf '\xef\xbb\xbfSubject: BUG: my machine died\n\nHere is the log:\n\n'; cat; echo Thanks ;;
	quoted)     sed 's/^/> > /' ;;
	coloured)   each_line 'sprintf "\e[32m[%12.6f] \e[0m\e[1;31m%s\e[0m", $t, $_' ;;
	untimed)    each_line '$_' ;;
	raw)        each_line 'sprintf "<4>[%12.6f] %s", $t, $_' ;;
	callers)    each_line 'sprintf "[%12.6f][  T123] %s", $t, $_' ;;
	ctime)      each_line 'at("[%a %b %e %T %Y] ") . $_' ;;
	iso)        each_line 'at("%FT%T,000000+00:00 ") . $_' ;;
	netconsole) each_line "\"4,\$.,\$us,-;\$_\"" ;;
	journal)    each_line 'at("%b %d %T db7 kernel: ") . $_' ;;
	syslog)     each_line 'at("%FT%T.000001+00:00 db7 kernel: [$t] ") . $_ .
			at("\n%FT%T.000002+00:00 db7 cron[7]: Kernel panic - not syncing: a joke")' ;;
	json)       each_line "encode_json($entry)" ;;
	pretty)     saved_as json | jq . ;;
	utf16)      iconv -t UTF-16 ;;
	gzip)       gzip ;;
	esac
}

test_an_oops() {
	says "$logs/null_argument.log" 'NULL pointer dereference in netif_carrier_on \(certain\)' \
		'link_up is of the module ktrace_faults, which is out of tree' 'ifup:[0-9]+'
	grep -Eq '^ *> +netif_carrier_on\+0x[0-9a-f]+ +lock btr' page
	grep -Eq '^earlier .* before: WARNING in plant_old_warning' page
}

test_an_oops_on_arm64() {
	says "$logs/null_lock.log" 'NULL pointer dereference in plant_null_lock \[ktrace_faults\]' mutex_lock
}

test_the_tables_of_the_oom_killer() {
	says "$logs/slab_leak.log" 'the largest part is in the slab cache port_frames'
	no_line '^verdict.*postgres' page
}

test_a_cpu_that_loops_is_the_root() {
	says "$logs/lockup.log" 'A CPU is stuck in poll_ready_bit \[ktrace_hangs\] \(likely\)'
}

test_a_retpoline_does_not_name_a_lockup() {
	says "$logs/retpoline.log" 'A CPU is stuck in ktrace_trouble_spin \[ktrace_trouble\] \(likely\)'
}

# interrupted_by FUNCTION: the log of a retpoline, with that function on the stack of interrupts.
interrupted_by() {
	sed "0,/<TASK>/s|^\(.*\)<TASK>|\1<IRQ>\n\1? $1+0xd7/0x280\n\1</IRQ>\n&|" \
		"$logs/retpoline.log" > log
}

test_a_retpoline_in_an_interrupt_does_not_blame_the_task() {
	local handler

	for handler in handle_softirqs __handle_irq_event_percpu __hrtimer_run_queues; do
		interrupted_by $handler
		says log 'A CPU is stuck'
		no_line '^verdict.*ktrace_trouble_spin' page
	done
	interrupted_by watchdog_timer_fn
	says log 'A CPU is stuck in ktrace_trouble_spin'
}

test_a_guessed_caller_counts_if_its_callee_has_no_frame_yet() {
	local wanted

	wanted=$(verdict_of "$logs/null_argument.log")
	sed 's/ link_up+/ ? link_up+/' "$logs/null_argument.log" > log
	says log 'netif_carrier_on <- plant_null_argument'
	sed -i 's/RBP: 0000000000000010/RBP: ffffce96004afb20/' log
	says log 'netif_carrier_on <- link_up <- plant_null_argument'
	same "$(verdict_of log)" "$wanted"
}

test_a_fault_in_kasans_check_is_told_as_the_access() {
	says "$logs/kasan_check.log" 'error pointer -ENOENT.* at offset 112' "KASAN's check of that address"
	# With no code to read, only the range that the kernel has logged is left.
	grep -v ' Code: ' "$logs/kasan_check.log" > log
	says log 'NULL pointer dereference in plant_error_pointer.* \(likely\)' '0x68 .* or else from an error pointer'
}

test_what_kasan_has_caught_comes_before_an_oops_and_a_warning() {
	local title='^verdict +Use after free in port_count'

	says "$logs/kasan_freed.log" "$title" 'allocated by port_new .* freed by plant_freed' \
		'followed by: Oops'
	sed '/Oops: /,$d' "$logs/kasan_freed.log" > log
	says log "$title"
	echo '[  900.000000] WARNING: CPU: 0 PID: 5 at a.c:1 later+0x1/0x9' >> log
	says log "$title" 'The machine outlived it'
}

test_an_oops_whose_first_lines_are_lost() {
	local whole

	whole=$(verdict_of "$logs/null_argument.log")
	sed '/BUG: kernel NULL/,/PGD /d' "$logs/null_argument.log" > log
	no_line 'NULL pointer' log
	same "$(verdict_of log)" "$whole"
	says "$logs/arm64_quiet.log" 'NULL pointer dereference in port_count' 'x1 is NULL'
}

test_a_return_address_at_the_start_of_the_next_function() {
	same "$(verdict_of "$logs/arm64_canary.log")" \
		'Stack buffer overflow in format_name [ktrace_faults]|2f4d533799c1dc4c|certain'
	sed 's/stack-protector: .*/no way on/' "$logs/arm64_canary.log" > log
	same "$(verdict_of log)" 'Call of panic()|null|certain'
	says log 'panic <- the function before rcu_irq_work_resched <- format_name'
}

test_frame_pointers_pass_over_the_caller_of_a_function_with_no_frame() {
	says "$logs/before_the_frame.log" 'in plant_null_lock' 'mutex_lock <- plant_null_lock <- set_plant'
	says "$logs/after_the_frame.log" 'port_delay <- plant_division <- set_plant'
	# Once it has made room on the stack, a guess may be any stale word.
	sed 's/ 48 89 e5 5d </ 48 83 ec 08 </' "$logs/after_the_frame.log" > log
	says log 'port_delay <- set_plant'
}

test_a_cache_is_not_blamed_if_more_slab_is_in_none() {
	sed 's/186453KB/ 60000KB/g' "$logs/slab_leak.log" > log
	says log 'what has the memory is unknown' 'the next largest is the slab cache port_frames'
}

test_arm64_names_unloaded_code_after_what_lay_there_before() {
	grep -q 'pc : leaks_init' "$logs/arm64_unloaded.log"
	says "$logs/arm64_unloaded.log" '^verdict +A timer called into the unloaded module ktrace_leaver'
	no_line leaks_init <(head -n 10 page)
	# The kernel's own __init code keeps its name.
	sed 's/leaks_init\([^ ]*\) .ktrace_leaks./early_setup\1/' "$logs/arm64_unloaded.log" > log
	says log '^verdict .* in early_setup'
	no_line 'unloaded module' page
}

test_a_second_victim_is_not_the_cause() {
	says "$logs/two_kills.log" 'The limit of /shop is 32 MiB, and 24.* in the process nginx'
	matches "$(grep -A 1 ^cause page)" 'Killed process 332 \(nginx\)'
}

test_a_victim_does_not_name_a_hang() {
	same "$(verdict_of "$logs/hung_task.log")" 'Hung task, whose root is unknown|null|unknown'
}

test_a_log_with_no_trouble() {
	echo '[    1.000000] e1000: eth0 NIC Link is Up' > log
	same "$(verdict_of log)" 'No trouble was found|null|unknown'
	refused 1 "none of its lines is of a kernel's log" ktracectl report "$KTRACE_TOP/COPYING"
	refused 1 "'report' reads a kernel's log" ktracectl recover log
}

test_each_way_of_saving_gives_the_same_verdict() {
	local log form wanted

	for log in "$logs"/*.log; do
		wanted=$(verdict_of "$log")
		for form in crlf cr spaced titled quoted coloured untimed raw callers ctime iso netconsole \
			    journal syslog json pretty utf16 gzip; do
			saved_as $form < "$log" > saved
			same "$form: $(verdict_of saved)" "$form: $wanted"
		done
		same "$(saved_as journal < "$log" | verdict_of -)" "$wanted"
	done
}

test_the_host_and_the_date_come_from_syslog() {
	saved_as syslog < "$logs/null_argument.log" > messages
	ktracectl report messages | grep -E '^kernel +6\.12[^ ]* on db7, up for .*, until 2026-01-02 03:0'
}

test_of_several_boots_the_last_that_died_counts() {
	{
		cat "$logs/lockup.log"
		printf '\033[2JSeaBIOS (version 1.16)\r\nBooting from Hard Disk...\r\n'
		cat "$logs/null_argument.log"
		printf 'GRUB loading.\n[    0.000000] Linux version 6.1.0-1\n[   90.000000] all is well\nlogin: '
	} > console
	same "$(verdict_of console)" "$(verdict_of "$logs/null_argument.log")"
	same "$(verdict_of console --boot -2)" "$(verdict_of "$logs/lockup.log")"
	matches "$(verdict_of console --boot 0)" '^No trouble'
	refused 1 'the oldest is -2' ktracectl report console --boot -3
}

# as_pstore FOLDER SECONDS < LOG: as EFI has it, in parts of which the first is the newest.
as_pstore() {
	local part number=0

	mkdir -p "$1"
	saved_as raw | split -C 900 - "$1/x"
	for part in $(printf '%s\n' "$1"/x* | sort -r); do
		{ echo "Panic#1 Part$((++number))"; cat "$part"; } > record
		touch -d "@$2" record
		mv record "$1/$(printf 'dmesg-efi-%d%02d001' "$2" $number)"
		rm "$part"
	done
}

test_the_parts_of_pstore_are_put_in_order() {
	as_pstore pstore 1767323045 < "$logs/null_argument.log"
	same "$(verdict_of pstore)" "$(verdict_of "$logs/null_argument.log")"
	ktracectl report pstore --section log --format json | jq -r .text > got
	saved_as untimed < "$logs/null_argument.log" | sed 's/ *$//' | grep . | diff - got
}

test_the_log_stands_in_for_a_bad_dump() {
	mkdir crash
	cp "$logs/lockup.log" crash/vmcore-dmesg.txt
	same "$(verdict_of crash)" "$(verdict_of "$logs/lockup.log")"
	head -c 5000 /dev/zero > crash/vmcore
	same "$(verdict_of crash)" "$(verdict_of "$logs/lockup.log")"
	says crash 'all that only the dump would have: crash/vmcore is not a crash dump'
}

test_the_service_reports_each_log_once() {
	local hooks=$KTRACE_TOP/tools/packaging

	as_pstore live 1767323045 < "$logs/null_argument.log"
	as_pstore archive/1767000000/001 1767000000 < "$logs/lockup.log"
	echo '[    9.000000] reboot: Restarting system' > live/console-ramoops-0
	install -D "$logs/slab_leak.log" crash/202601010101/dmesg.202601010101
	for _ in 1 2; do
		STATE_DIRECTORY=state "$hooks/save-pstore.sh" crash live archive
		"$hooks/recover-crashes.sh" crash
	done
	same "$(head -qn 1 crash/*/ktrace.txt | cut -c 11-24 | xargs)" \
		'Out of memory; A CPU is stuck NULL pointer d'
	silent find crash -name 'console-*'
}

test_text_stays_text() {
	sed 's/Comm: ifup/Comm: \x1b]0;x\x07"\xc2\x9b/' "$logs/null_argument.log" > log
	ktracectl report log --log all > page
	LC_ALL=C no_line $'[\x01-\x08\x0b-\x1f]|\xc2\x9b' page
	ktracectl report log --format json | jq -e . > parsed
}

test_a_long_boot_keeps_its_old_trouble() {
	{
		sed '/Kernel panic/,$d' "$logs/null_argument.log"
		seq -f '[%.6f] eth0: a packet was dropped' 100 500000
	} > log
	says log 'NULL pointer dereference in netif_carrier_on' 'The machine outlived it'
}

test_the_static_program_says_the_same() {
	local static=$KTRACE_TOP/.build/tools/static/ktracectl source

	readelf -lW "$static" > headers
	no_line 'INTERP|DYNAMIC' headers
	for source in "$logs"/*.log "$KTRACE_TOP"/selftests/released/*/vmcore.xz; do
		ktracectl report "$source" > wanted
		"$static" report "$source" | diff wanted -
	done
}

run_tests
