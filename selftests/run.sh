#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Run tests that have been built, with kselftest's runner, and count the results.
# A NAME picks the tests whose path holds it.
#
#   run.sh local [NAME...]   on this machine, where the dangerous ones skip
#   run.sh all [NAME...]     those in $FOLDERS; for the guest's, on each of $KERNELS
#   run.sh inside [NAME...]  in a guest, those in the folder $FOLDERS

top=$(realpath "$(dirname "$0")/..")
sources=$top/selftests
export KTRACE_PROGRAMS=${KTRACE_PROGRAMS:-$top/.build}
built=$KTRACE_PROGRAMS/selftests
results=$top/.build/results
mode=${1-}
names=("${@:2}")

BASE_DIR=$top/.build/linux/tools/testing/selftests
# shellcheck source=/dev/null
. "$BASE_DIR/kselftest/runner.sh"
# Guests have shorter limits of their own. This includes waiting for a turn.
export kselftest_override_timeout=1500
export KTRACE_TOP=$top
# The runner preloads stdbuf's library.
export ASAN_OPTIONS=verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
export LSAN_OPTIONS=suppressions=$sources/leaks:print_suppressions=0

# is_shared_out FILE: to another kernel.
is_shared_out() {
	[ -n "${SHARE-}" ] && awk -v test="${1%.*}" -v kernel="${KTRACE_KERNEL-}" \
		'$1 == test && $2 != kernel { found = 1 } END { exit !found }' "$sources/shares"
}

# Set $tests to those of a folder that were asked for. Sources decide, not stale programs.
find_tests() {
	local file name

	tests=()
	for file in "$sources/$1"/*_test.{c,sh}; do
		[ -e "$file" ] || continue
		file=${file#"$sources"/}
		! is_shared_out "$file" || continue
		for name in "${names[@]:-}"; do
			[[ $file == *"$name"* ]] || continue
			case $file in
			*.c) tests+=("$built/${file%.c}") ;;
			*)   tests+=("$sources/$file") ;;
			esac
			break
		done
	done
}

# run_folder FOLDER LABEL [WRAPPER]
run_folder() {
	local test number=0

	find_tests "$1"
	[ ${#tests[@]} != 0 ] || return 0
	echo "TAP version 13"
	echo "1..${#tests[@]}"
	for test in "${tests[@]}"; do
		SECONDS=0
		${3-} run_one "$2" "$test" $((++number))
		echo "# $SECONDS s"
	done
}

# Each test gets a fresh module, which must unload afterwards.
with_module() {
	insmod "$KTRACE_KO" || echo "not ok - load the module"
	"$@"
	rmmod ktrace || echo "not ok - unload the module"
}

run_host() {
	local folder

	for folder in "$sources"/host/ "$sources"/host/*/; do
		folder=${folder#"$sources"/}
		PATH=$top/.build/tools-san:$PATH run_folder "${folder%/}" "${folder%/}"
	done
}

wanted() {
	[[ " $FOLDERS " == *" $1 "* ]]
}

# run_guest FOLDER OUT
run_guest() {
	find_tests "$1"
	wanted "$1" && [ ${#tests[@]} != 0 ] || return 0
	# shellcheck disable=SC2086
	"$sources/vm/run.sh" -n -k "$KTRACE_KERNEL" -t $((900 + 60 * ${#tests[@]})) -o "$2" \
		$KTRACE_VM_OPTIONS env FOLDERS="$1" SHARE="${SHARE-}" \
		"$sources/run.sh" inside "${names[@]}" ||
		echo "not ok - $1 $KTRACE_KERNEL # exit=$?"
}

use_kernel() {
	export KTRACE_KERNEL=$1 KTRACE_OUT=$results/$1 KTRACE_VM_OPTIONS=''
	mkdir -p "$KTRACE_OUT"
	[[ $1 != @(6.1|*-16k) ]] || KTRACE_VM_OPTIONS=--4level
}

run_outside() {
	local folder

	for folder in guest/outside guest/abuse/outside; do
		! wanted $folder || PATH=$top/.build/tools-san:$PATH \
			run_folder $folder "${folder#guest/} $KTRACE_KERNEL"
	done
}

# kselftest's runner opens its output again by name, and would write over a file's text.
save() {
	cat > "$1"
}

run_all() {
	local kernel

	# A guest seldom keeps both processors busy, so these take what is left.
	(renice 19 $BASHPID > /dev/null; ! wanted host || run_host) |& save "$results/host" &
	for kernel in $KERNELS; do
		use_kernel "$kernel"
		run_guest guest "$KTRACE_OUT"
		run_guest guest/abuse "$KTRACE_OUT/abuse"
	done
	wait
	cat "$results/host"

	# Their guests take turns, so one's dumps are judged while another's are made.
	for kernel in $KERNELS; do
		use_kernel "$kernel"
		run_outside |& save "$KTRACE_OUT/outside" &
	done
	wait
	for kernel in $KERNELS; do
		cat "$results/$kernel/outside"
	done
}

run_local() {
	run_host
	PATH=$top/.build/tools:$built/guest:$PATH run_folder guest guest
}

case $mode in
inside)
	run_folder "$FOLDERS" "$FOLDERS $KTRACE_KERNEL" with_module
	# The other folder has a test for this, as its last one locks debugfs.
	if [ "$FOLDERS" = guest ] && [ -d /sys/module/kmemleak ]; then
		"$sources/guest/kmemleak.sh" || echo "not ok - kmemleak"
	fi ;;
all | local)
	# Results of other kernels and earlier runs must not be taken for this run's.
	for kernel in ${KERNELS-}; do
		rm -rf "${results:?}/$kernel"
	done
	mkdir -p "$results"
	log=$(mktemp "$results/log.XXXXXX")
	"run_$mode" 2>&1 | tee "$log"
	awk -f "$sources/totals.awk" "$log"
	status=$?
	mv "$log" "$results/log"
	exit $status ;;
*)
	sed -n 's/^#   /usage: /p' "$0" >&2
	exit 2 ;;
esac
