#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The release's dumps and folders in today's tools, and today's in the release's.

# shellcheck source=selftests/guest/outside/monitor.sh
. "$KTRACE_TOP/selftests/guest/outside/monitor.sh"
# shellcheck source=selftests/guest/release.sh
. "$KTRACE_TOP/selftests/guest/release.sh"
need_release

dumps=$KTRACE_OUT/release-dumps

# Both releases read it alike, in each format. The release's program does with today's library too.
read_alike() {
	local options

	for options in '--format json' '--format json --summary' '--format json --last 7 --cpu 1'; do
		# shellcheck disable=SC2086
		released_ktracectl "$@" $options > old
		# shellcheck disable=SC2086
		ktracectl "$@" $options > new
		keeps_keys new old
		# shellcheck disable=SC2086
		with_todays_library ktracectl-shared "$@" $options | cmp - old
	done
}

fill_and_dump() {
	# shellcheck source=selftests/guest/release.sh
	. "$KTRACE_TOP/selftests/guest/release.sh"
	need_guest
	offer_vmcoreinfo
	for release in today released; do
		[ $release = today ] || load_released_module
		released_ktracectl buffer create small --size 16K --subbuf-size 4K
		printf '%s\n' 'mem_lseek n=$arg2:u64 --name entry --stack' \
			'mem_lseek n=$retval:u64 --name return --return --buffer small' |
			released_ktracectl probe load -
		numbered 1 1000
		on_host dump_compressed $release
	done
}

dump_compressed() {
	stop_in 0 0
	dump_guest "$dumps/$1" kdump-zlib
	qmp cont
}

test_dumps_of_both_modules() {
	local release

	need_options UNWINDER_ORC KALLSYMS_ALL
	boot_monitored fill_and_dump "$dumps" -m 256
	for release in released today; do
		read_alike recover "$dumps/$release"
		ktracectl recover "$dumps/$release" --format json > all
		same "$(grep '"probe":"entry"' all | runs)" "0:1-1000 1:1-1000"
		same "$(grep -c '"type":"backtrace".*+0x' all)" 2
		released_ktracectl recover "$dumps/$release" -o "$release.folder"
		ktracectl show "$release.folder" --format json | cmp - all
	done
}

test_folders_and_listings_of_both_modules() {
	local listing

	[ -d "$KTRACE_OUT/release" ] || skip_case "needs guest/release_test.sh"
	for listing in "$KTRACE_OUT"/release/*.old; do
		keeps_keys "${listing%.old}.new" "$listing"
		read_alike show "${listing%.old}"
		same "$(with_todays_library example "${listing%.old}")" \
			"$(released_ktracectl show "${listing%.old}" --format json |
				jq -r '"\(.ts) \(.tid) \(.probe)"')"
	done
}

run_tests
