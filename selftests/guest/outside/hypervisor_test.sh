#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Dumps that QEMU takes of a guest that never panicked, and whose memory is
# littered with things that look like rings.

# shellcheck source=selftests/guest/outside/monitor.sh
. "$KTRACE_TOP/selftests/guest/outside/monitor.sh"

dumps=$KTRACE_OUT/hypervisor
[ $ARCH = x86 ] && RAM_START=0 || RAM_START=$((1 << 30))
LIVE="0:2001-5000 1:2001-5000"

litter() {
	need_guest
	ktracectl probe add "${NUMBERED[@]}" --name earlier
	numbered 1 1000
	ktracectl snapshot --raw -o /tmp/earlier
	rmmod ktrace
	! kernel_has DEBUG_INFO_BTF || cp /sys/kernel/btf/vmlinux "$KTRACE_OUT/btf"
	on_host dump_guest "$KTRACE_OUT/unloaded"

	insmod "$KTRACE_KO"
	ktracectl buffer create doomed --size 64K --subbuf-size 4K
	ktracectl buffer create second --size 256K --subbuf-size 4K
	ktracectl probe add "${NUMBERED[@]}" --name doomed --buffer doomed
	numbered 1001 2000
	ktracectl probe del doomed
	ktracectl probe add "${NUMBERED[@]}" --name live
	ktracectl probe add "${NUMBERED[@]}" --name also --buffer second
	numbered 2001 3000
	ktracectl snapshot --raw -o /tmp/copy
	ktracectl buffer destroy doomed
	numbered 3001 5000
	on_host dump_guest "$KTRACE_OUT/bare"
	offer_vmcoreinfo
	on_host dump_all
	taskset -c 1 sh -c 'while :; do :; done' &
	on_host dump_spinner
	kill $!
}

dump_spinner() {
	stop_in 0 3
	dump_guest "$dumps/spinner"
	qmp cont
}

dump_all() {
	stop_in 0 0
	dump_guest "$dumps/elf"
	dump_guest "$dumps/flattened" kdump-zlib
	dump_guest "$dumps/compressed" kdump-raw-zlib
	qmp query-memory-size-summary
	qmp pmemsave "\"val\": $RAM_START, \"size\": $(field base-memory "$answer"), \"filename\": \"$dumps/saved\""
	dd if="$dumps/saved" of="$dumps/ram" bs=1M seek=$((RAM_START >> 20)) conv=sparse status=none
	rm "$dumps/saved"
	qmp cont
}

# events_of DUMP: its notes are left in a file of that name.
events_of() {
	ktracectl recover "$1" --format json 2> notes | grep -Ev '^\{"type":"(log|backtrace)"'
}

# pages_with HEX: the pages of the RAM image that start with those bytes.
pages_with() {
	perl -e '$/ = \4096; $m = pack "H*", shift; index($_, $m) or print $. - 1, "\n" while <>' \
		"$1" "$dumps/ram"
}

test_qemu_dumps_the_guest() {
	boot_monitored litter "$dumps" -m 256
	events_of "$dumps/elf" > "$dumps/wanted"
}

test_only_the_live_rings_are_reported() {
	# Four are live; the others are the snapshots'.
	holds "$(pages_with 177bf177bf177bf177bf177bf177bf17 | wc -l) >= 12"
	same "$(grep '"probe":"live"' "$dumps/wanted" | runs)" "$LIVE"
	same "$(grep '"probe":"also"' "$dumps/wanted" | runs)" "$LIVE"
	same "$(wc -l < "$dumps/wanted")" 12000
}

test_copies_alone_are_no_trace() {
	refused 1 'holds no trace: the ktrace module was not loaded' \
		ktracectl recover "$dumps/unloaded"
}

test_vmcoreinfo_gives_a_backtrace_for_each_cpu() {
	ktracectl recover "$dumps/elf" --format json > all
	same "$(grep -c '"type":"backtrace".*+0x' all)" 2
}

test_a_cpu_in_user_mode_has_a_note_and_no_frames() {
	ktracectl recover "$dumps/spinner" --format json | grep '"type":"backtrace"' > all
	matches "$(grep '"cpu":0' all)" '\+0x'
	matches "$(grep '"cpu":1' all)" '"stack":\[\],"note":"it was in user mode"'
}

test_compressed_by_qemu() {
	ktracectl recover "$dumps/elf" > wanted
	ktracectl recover "$dumps/flattened" | cmp - wanted
	ktracectl recover "$dumps/compressed" | cmp - wanted
	ktracectl report "$dumps/elf" > wanted
	ktracectl report "$dumps/flattened" | diff -I ^next - wanted
	ktracectl report "$dumps/compressed" | diff -I ^next - wanted
}

test_vmcoreinfo_is_found_in_the_ram() {
	local dump

	for dump in bare ram; do
		events_of "$dumps/$dump" | cmp - "$dumps/wanted"
		no_line VMCOREINFO notes
	done
}

test_a_report_needs_neither_the_module_nor_a_note_of_vmcoreinfo() {
	need_options DEBUG_INFO_BTF
	ktracectl report "$dumps/unloaded" --tasks all > page
	grep -q '^kthreadd:2 ' page
	no_line '^missing' page
}

test_the_scan_needs_no_vmcoreinfo() {
	perl -pe 'BEGIN { $/ = \1048576 } s/OSRELEASE=/OSRELEASE-/g' "$dumps/bare" > bare
	events_of bare | cmp - "$dumps/wanted"
	matches "$(< notes)" 'has no VMCOREINFO'
}

test_ram_in_two_files() {
	local half=$((RAM_START + (128 << 20)))

	head -c $half "$dumps/ram" > low
	tail -c +$((half + 1)) "$dumps/ram" > high
	ktracectl report "$dumps/ram" --tasks all > wanted
	ktracectl report low high --tasks all | diff -I ^next - wanted
	ktracectl report "high@$half" low@0 --tasks all | diff -I ^next - wanted
}

test_a_dump_that_is_cut_short_says_so() {
	head -c 100M "$dumps/elf" > short
	ktracectl report short > page 2> notes || :
	grep -q 'cut short' page notes
	no_line 'was not loaded' page notes
}

test_other_files_in_a_crash_folder_are_passed_over() {
	ktracectl report "$dumps/flattened" > wanted
	mkdir crash
	ln -s "$dumps/flattened" crash/kdump.202601020304
	echo success | tee crash/vmcore-creation.status > crash/dump.sha256
	# Nothing is unpacked.
	TMPDIR=/none ktracectl report crash | diff -I ^next - wanted
}

# spoil_btf < DUMP: the magic number, the version and the length of the header find each copy.
spoil_btf() {
	perl -pe 'BEGIN { $/ = \1048576 } s/\x9f\xeb\x01\0\x18\0\0\0/\0\0\0\0\0\0\0\0/g'
}

test_a_file_of_btf_stands_in() {
	need_options DEBUG_INFO_BTF
	spoil_btf < "$dumps/elf" > bare
	ktracectl report bare --tasks all > page
	no_line '^kthreadd:2 ' page
	ktracectl report bare --tasks all --debug-info "$dumps/btf" > page
	grep -q '^kthreadd:2 ' page
}

test_a_lost_catalog_costs_no_event_and_revives_no_copy() {
	local page pages

	pages=$(pages_with 896b74726163650063617461)
	cp --sparse=always "$dumps/ram" ram
	for page in ${pages:?}; do
		dd if=/dev/zero of=ram bs=4096 seek="$page" count=1 conv=notrunc status=none
	done
	events_of ram | cmp - "$dumps/wanted"
	matches "$(< notes)" "catalog's first page is lost"
}

test_ram_cut_short_invents_nothing() {
	local mib

	cp --sparse=always "$dumps/ram" ram
	for mib in 240 200 128 96 64 48 32 16; do
		truncate -s $((RAM_START + mib * 1048576 - 100)) ram
		if events_of ram > got; then
			same "$(grep -v '"type":"gap"' got | grep -cvxFf "$dumps/wanted")" 0
			cmp -s got "$dumps/wanted" || grep -q '"type":"gap"' got ||
				grep -qE 'lost|missing' notes
		else
			matches "$(< notes)" 'is not a crash dump|lost|no VMCOREINFO|cut short'
		fi
	done
}

run_tests
