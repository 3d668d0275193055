#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Run tests that have been built, with kselftest's runner, and count the results.
# A NAME picks the tests whose path holds it.
#
#   run.sh local [NAME...]   on this machine, where the dangerous ones skip
#   run.sh all [NAME...]     those in $FOLDERS; for the guest's, on each of $KERNELS
#   run.sh worker LANE DIR   for 'all': take jobs from the queue in DIR
#   run.sh inside TEST...    for 'all': in a guest
#
# With $SHARE, the file shares divides the tests between the kernels, and a case that runs on
# none of them fails unless the file skips has it. With $RESUME, a job that has passed with the
# same sources is not run again.

top=$(realpath "$(dirname "$0")/..")
sources=$top/selftests
export KTRACE_PROGRAMS=${KTRACE_PROGRAMS:-$top/.build}
built=$KTRACE_PROGRAMS/selftests
results=${KTRACE_RESULTS:-$top/.build/results}
mode=${1-}

BASE_DIR=$top/.build/linux/tools/testing/selftests
# shellcheck source=/dev/null
. "$BASE_DIR/kselftest/runner.sh"
export KTRACE_TOP=$top
# The runner preloads stdbuf's library.
export ASAN_OPTIONS=verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
export LSAN_OPTIONS=suppressions=$sources/leaks:print_suppressions=0

# find_tests FOLDER...: print those that were asked for. Sources decide, not stale programs.
find_tests() {
	local folder file name

	for folder; do
		for file in "$sources/$folder"/*_test.{c,sh}; do
			[ -e "$file" ] || continue
			file=${file#"$sources"/}
			for name in "${names[@]:-}"; do
				[[ $file == *"$name"* ]] || continue
				echo "$file"
				break
			done
		done
	done
}

host_folders() {
	(cd "$sources" && find host -maxdepth 1 -type d | sort)
}

# run_test SOURCE[:CASES] NUMBER
run_test() {
	local file=${1%%:*} program start=$SECONDS
	# Guests have shorter limits of their own. This includes waiting for a turn.
	local -x kselftest_override_timeout=1500

	[[ ${KTRACE_KERNEL-} != *-@(debug|arm64*) ]] || kselftest_override_timeout=4500
	[[ $1 != *:* ]] || local -x CASES=${1#*:}
	[[ $file == *.c ]] && program=$built/${file%.c} || program=$sources/$file
	run_one "${file%/*}${KTRACE_KERNEL:+ $KTRACE_KERNEL}" "$program" "$2"
	echo "# $((SECONDS - start)) s"
}

# run_each FUNCTION TEST...
run_each() {
	local test number=0

	[ $# != 1 ] || return 0
	echo "TAP version 13"
	echo "1..$(($# - 1))"
	for test in "${@:2}"; do
		"$1" "$test" $((++number))
	done
}

# Each test gets a fresh module, which must unload afterwards.
run_with_module() {
	insmod "$KTRACE_KO" || echo "not ok - load the module"
	run_test "$@"
	rmmod ktrace || echo "not ok - unload the module"
}

run_on_host() {
	PATH=$top/.build/tools-san:$PATH run_each run_test "$@"
}

# run_guest TEST...: all are of one folder.
run_guest() {
	local folder=${1%/*}

	# shellcheck disable=SC2086
	"$sources/vm/run.sh" -n -k "$KTRACE_KERNEL" -t $((900 + 120 * $#)) \
		-o "$KTRACE_OUT${folder#guest}" $KTRACE_VM_OPTIONS \
		env CASES="${CASES-}" "$sources/run.sh" inside "$@" ||
		echo "not ok - $folder $KTRACE_KERNEL # exit=$?"
}

use_kernel() {
	export KTRACE_KERNEL=$1 KTRACE_OUT=$results/$1 KTRACE_VM_OPTIONS=--quick
	mkdir -p "$KTRACE_OUT"
	[[ $1 != @(6.1|*-16k) ]] || KTRACE_VM_OPTIONS+=' --4level'
}

# run_job KERNEL TEST...
run_job() {
	local test inside=() outside=()

	[ "$1" = - ] || use_kernel "$1"
	for test in "${@:2}"; do
		case $test in
		host/* | */outside/*) outside+=("$test") ;;
		*)                    inside+=("$test") ;;
		esac
	done
	[ ${#inside[@]} = 0 ] || run_guest "${inside[@]}"
	run_on_host "${outside[@]}"
}

# kselftest's runner opens its output again by name, and would write over a file's text.
save() {
	cat > "$1"
}

run_job_into() {
	local TIMEFORMAT='# The job took %0R s, and %0U + %0S s of CPU.'

	{ time run_job "${@:2}"; } < /dev/null |& save "$1"
}

# QEMU has two races. It can fail an assertion while one CPU maps a device. And it can keep its
# translation of an int3 that another CPU has just patched away. The kernel then dies of
# a breakpoint that its own Code: line does not have, which no real CPU would cause.
qemu_has_erred() {
	grep -aq 'iotlb_to_section: Assertion' "$1" ||
		grep -a -m 1 -A 12 'int3: 0000 \[#1]' "$1" | grep -a -m 1 ' Code: ' |
		grep -aq '\([^c].\|.[^c]\) <'
}

# A job that was interrupted has no time at its end.
has_passed() {
	! grep -aEq '^(# )*not ok' "$1" && tail -n 1 "$1" | grep -q '^# The job took'
}

# sum_job KERNEL TEST...: a checksum of all that its result depends on.
sum_job() {
	local tests=("${@:2}")

	(cd "$sources" && cat - "${tests[@]%%:*}") <<< "$sources_sum $* ${CASES-} ${SHARE-}" |
		sha1sum | cut -c -40
}

# work QUEUE: run each job there that no other worker has taken, and print its output in one piece.
work() {
	local job folder record number=0

	while read -r -a job; do
		folder=$1.$((++number))
		mkdir "$folder" 2> /dev/null || continue
		record=$results/passed/$(sum_job "${job[@]:1}")
		if [ -n "${RESUME-}" ] && [ -e "$record" ]; then
			echo '# This job has passed before.' | cat - "$record" > "$folder/output"
		else
			rm -f "$record"
			run_job_into "$folder/output" "${job[@]:1}"
			if ! has_passed "$folder/output" && qemu_has_erred "$folder/output"; then
				echo "# QEMU has erred, so this runs again: ${job[*]:1}"
				run_job_into "$folder/output" "${job[@]:1}"
			fi
			! has_passed "$folder/output" || ln "$folder/output" "$record"
		fi
		flock "$1.lock" cat "$folder/output"
	done < "$1"
}

run_all() {
	local folders queues

	read -r -d '' -a folders <<< "${FOLDERS/host/$(host_folders)}"
	sources_sum=$("$sources/sum_sources.sh")
	export sources_sum
	mkdir -p "$results/passed"
	queues=$(mktemp -d "$results/jobs.XXXXXX")
	# The longest go first, so that the workers end together.
	find_tests "${folders[@]}" | awk -f "$sources/plan.awk" "$sources/shares" - > "$queues/all" ||
		echo "not ok - make jobs of the tests"
	sort -rn "$queues/all" | awk '$2 != "-"' > "$queues/guests"
	sort -rn "$queues/all" | awk '$2 == "-"' > "$queues/host"
	printf '%s\n' guests guests host | xargs -P 3 -I LANE "$sources/run.sh" worker LANE "$queues" ||
		echo "not ok - a worker has died"
	rm -r "$queues"
}

# shellcheck disable=SC2046
run_local() {
	run_on_host $(find_tests $(host_folders))
	PATH=$top/.build/tools:$built/guest:$PATH run_each run_test $(find_tests guest)
}

case $mode in
inside)
	run_each run_with_module "${@:2}"
	# The other folder has a test for this, as its last one locks debugfs.
	if [ "${2%/*}" = guest ] && [ -d /sys/module/kmemleak ]; then
		"$sources/guest/kmemleak.sh" || echo "not ok - kmemleak"
	fi ;;
worker)
	# Guests often wait. The host tests take that time, and help themselves to little more.
	if [ "$2" = guests ]; then work "$3/guests"; else renice -n 5 $$ > /dev/null; fi
	work "$3/host" ;;
all | local)
	names=("${@:2}")
	# Files of earlier runs must not be taken for this run's. No job needs those of another.
	for kernel in ${KERNELS-}; do
		[ "${FOLDERS-}" = host ] || rm -rf "${results:?}/$kernel"
	done
	mkdir -p "$results"
	log=$(mktemp "$results/log.XXXXXX")
	"run_$mode" 2>&1 | tee "$log"
	awk -v skips="${SHARE:+$sources/skips}" -f "$sources/totals.awk" "$log"
	status=$?
	mv "$log" "$results/log"
	exit $status ;;
*)
	sed -n 's/^#   /usage: /p' "$0" >&2
	exit 2 ;;
esac
