#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The release's programs with today's module, and today's with the release's module.
# outside/release_test.sh compares the listings that are left in $KTRACE_OUT/release.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
# shellcheck source=selftests/guest/release.sh
. "$KTRACE_TOP/selftests/guest/release.sh"
need_guest
need_release

# exercise KTRACECTL: a probe of each kind, from its beginning to its end.
exercise() {
	local kind

	"$1" buffer create "$name" --size 256K
	sed "s/\$/ --buffer $name/" <<- 'EOF' | "$1" probe load -
		mem_lseek n=$arg2:u64 --name entry --stack
		mem_lseek n=$arg2:u64 --name kprobe --kprobe --filter 'n > 0'
		mem_lseek n=$retval:u64 --name return --return
		tracepoint:sched_process_exit --name exit --filter 'comm == numbered'
	EOF
	numbered 1 200
	"$1" stop
	# Or the first listing would count in the second.
	"$1" probe disable exit
	"$1" snapshot -o "$KTRACE_OUT/release/$name" --buffer "$name"
	ktracectl probe list --format json > "$KTRACE_OUT/release/$name.new"
	released_ktracectl probe list --format json > "$KTRACE_OUT/release/$name.old"
	"$1" read --buffer "$name" --format json > events
	for kind in entry kprobe return; do
		same "$(grep "\"probe\":\"$kind\"" events | runs)" "0:1-200 1:1-200"
	done
	grep -q '"comm":"numbered","probe":"exit"' events
	grep -q '"stack":\["mem_lseek+0x[0-9a-f]*",".*lseek' events
	"$1" probe clear
	"$1" buffer destroy "$name"
	"$1" start
}

test_released_ktracectl_with_todays_module() {
	exercise released_ktracectl
}

# It does not know stacks that point back, so it must get none once it has read the buffer.
test_released_ktracectl_gets_whole_stacks_of_todays_probe() {
	new_buffer
	new_probe 'mem_lsee[k]' --stack
	numbered 1 20
	released_ktracectl read --buffer "$name" --format json > before
	same "$(grep -c '"probe"' before)" 40
	no_line -v '"stack":\["mem_lseek|"stack":\[\],"stack_doubtful":true' before
	numbered 1 20
	same "$(released_ktracectl read --buffer "$name" --format json | grep -c '"stack":\["mem_lseek')" 40
	ktracectl probe clear
	ktracectl buffer destroy "$name"
}

# One maps the rings itself, and the other speaks netlink.
test_released_programs_with_todays_module() {
	with_todays_library device_test
	with_todays_library netlink_test
}

test_released_presets_load_as_they_did() {
	local presets=("$RELEASE"/src/tools/packaging/presets/{process,open}.conf) tool

	need_options DEBUG_INFO_BTF
	for tool in released_ktracectl ktracectl; do
		$tool stop
		$tool setup "${presets[@]}"
		released_ktracectl probe list --format json | sed -E 's/"id":[0-9]+|"hits".*//g' > "$tool"
		$tool probe clear
		$tool buffer destroy open
	done
	ktracectl start
	same "$(wc -l < ktracectl)" 5
	diff released_ktracectl ktracectl
}

# An upgrade leaves that module loaded.
test_todays_ktracectl_with_the_released_module() {
	need_options UNWINDER_ORC
	load_released_module
	exercise ktracectl
}

run_tests
