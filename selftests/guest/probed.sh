# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For tests of module/ktrace_probed.c. Reading kallsyms takes a second under
# emulation, so they put many probes, or many mistakes, in one probe file.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest

PROBED=$KTRACE_TEST_MODULES/ktrace_probed.ko
insmod "$PROBED" || exit
trap 'rmmod ktrace_probed' EXIT

# call PARAMETER [NUMBER]
call() {
	echo "${2:-1}" > "/sys/module/ktrace_probed/parameters/$1"
}

start_afresh() {
	ktracectl probe clear
	ktracectl read > /dev/null
}

# Replace all probes with those of stdin. What that printed is left in $message.
load() {
	start_afresh
	ktracectl probe load - 2> load.err || fail "$(< load.err)"
	message=$(< load.err)
}

# Print the events, from the probe's name on.
shown() {
	ktracectl read "$@" | sed -E 's/^ *[0-9.]+ \[[0-9]+\] [^ ]+ +[0-9]+ //'
}

# said REGEX: some line of $message matches.
said() {
	grep -Eq -- "$1" <<< "$message" || fail "no '$1' in: $message"
}

# Each line of stdin is "PROBE => REGEX". All are refused, each for its own reason.
all_refused() {
	local line reasons=() number=0

	while IFS= read -r line; do
		echo "${line%% => *}"
		reasons+=("${line#* => }")
	done > bad
	refused 1 'no probe was added' "$@" ktracectl probe load bad
	for line in "${reasons[@]}"; do
		matches "$message" "bad:$((++number)): [^"$'\n'"]*$line"
	done
}

# without_btf COMMAND...
without_btf() {
	unshare -m sh -c '[ ! -d /sys/kernel/btf ] || mount -t tmpfs none /sys/kernel/btf && exec "$@"' sh "$@"
}
