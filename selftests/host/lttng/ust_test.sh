#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# From the --shm-path folder of a killed LTTng-UST program, we get what lttng-crash gets.
#
# The daemon runs without the kernel tracer and without privileges, in a home of its own.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"

LTTNG=$KTRACE_TOP/.build/packages/lttng/usr
[ -x "$LTTNG/bin/lttng-crash" ] || skip_all "needs lttng-tools, which 'make test' unpacks"

user=()
[ "$EUID" != 0 ] || user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

# That user may be unable to reach the tree, so it gets copies of the programs.
export LTTNG_HOME
LTTNG_HOME=$(mktemp -d)
cp "$LTTNG"/bin/lttng{,-sessiond} "$LTTNG"/lib/*/lttng/libexec/lttng-consumerd \
	"$KTRACE_TOP/.build/selftests/host/lttng/traced" "$LTTNG_HOME"
[ "$EUID" != 0 ] || chown -R nobody "$LTTNG_HOME"
mkdir -m 755 "$LTTNG_HOME/none"

# A traced program would also announce itself to the machine's own daemon.
has_system_daemon() {
	[ -e /var/run/lttng/lttng-ust-sock-8 ]
}

stop_daemon() {
	if [ -n "${daemon-}" ]; then
		kill "$daemon"
		wait "$daemon"
	fi
	rm -rf "$LTTNG_HOME"
}
trap stop_daemon EXIT
! has_system_daemon || skip_all "this machine runs an LTTng daemon, which the test would reach"

# Beside a busy guest, these programs may get no CPU time for a long while.
export LTTNG_UST_REGISTER_TIMEOUT=200000 LTTNG_APP_SOCKET_TIMEOUT=200
"${user[@]}" "$LTTNG_HOME/lttng-sessiond" --no-kernel --quiet --load "$LTTNG_HOME/none" \
	--consumerd64-path "$LTTNG_HOME/lttng-consumerd" &
daemon=$!

lttng() {
	"${user[@]}" "$LTTNG_HOME/lttng" --no-sessiond "$@" > /dev/null
}

# crash --overwrite|--discard COUNT: leave the rings in shm/, and the numbers in $numbers.
crash() {
	local status=0

	eventually lttng list 2> /dev/null
	lttng create "$name" --snapshot --shm-path "$LTTNG_HOME/$name"
	lttng enable-channel -u "$1" --subbuf-size 4096 --num-subbuf 4 ring
	lttng enable-event -u -c ring 'lttng_ust_tracef:*'
	lttng start
	taskset -c "$(first_cpu)" "${user[@]}" "$LTTNG_HOME/traced" "$2" || status=$?
	same $status 137
	cp -r "$LTTNG_HOME/$name" shm
	lttng destroy

	"$LTTNG/bin/lttng-crash" -x theirs shm
	ktracectl recover shm -o ours
	diff -r theirs ours
	numbers=$(babeltrace2 ours | sed -n 's/.*"number \([0-9]*\)".*/\1/p')
}

first_cpu() {
	sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status
}

test_overwrite_mode() {
	crash --overwrite 200
	same "$numbers" "$(seq 200)"
	refused 2 "give just -o DIR" ktracectl recover shm
	refused 1 "not empty" ktracectl recover shm -o ours
}

test_overwrite_mode_wrapped() {
	crash --overwrite 5000
	holds "${numbers%%$'\n'*} > 4000"
	same "$numbers" "$(seq "${numbers%%$'\n'*}" 5000)"
}

test_discard_mode() {
	crash --discard 200
	same "$numbers" "$(seq 200)"
}

test_discard_mode_full() {
	crash --discard 5000
	holds "${numbers##*$'\n'} > 200 && ${numbers##*$'\n'} < 1000"
	same "$numbers" "$(seq "${numbers##*$'\n'}")"
}

run_tests
