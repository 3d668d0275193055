#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
#   run.sh [TARGET...]   fuzz each, or all, for $FUZZ_SECONDS and keep its corpus
#
# With $FUZZ_RUNS, try just that many inputs, from the seeds alone and a fixed seed.
set -euo pipefail

built=$(realpath "$(dirname "$0")/../..")/.build/fuzz
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset LD_PRELOAD FUZZ_TARGET
# GLib's own allocator would hide faults from ASan.
export G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1

fuzz() {
	local work=$scratch/$1 found=$built/found/$1- options limit=600 patience=100 mib=16

	if [ -n "${FUZZ_RUNS-}" ]; then
		# This run gets only the CPU time that a guest leaves, and so has more patience.
		options=(-seed=1 -runs="$FUZZ_RUNS")
	else
		options=(-max_total_time="${FUZZ_SECONDS:-20}" "$built/corpus/$1")
		limit=$((${FUZZ_SECONDS:-20} + 300)) patience=10
		mkdir -p "$built/corpus/$1"
	fi
	# Room for a ring is only reserved, and may be refused. No other allocation may.
	if [ "$1" = dump ]; then
		local -x ASAN_OPTIONS=${ASAN_OPTIONS-}:allocator_may_return_null=1:max_allocation_size_mb=31
		mib=32
	fi
	mkdir -p "$work/seeds" "$built/found"
	# An input of 16 KiB has no call for more memory or time than this.
	if (cd "$work" && FUZZ_TARGET=$1 FUZZ_SEEDS=seeds timeout --foreground "$limit" \
		"$built/fuzz" -max_len=16384 \
		-malloc_limit_mb=$mib -timeout=$patience -artifact_prefix="$found" "${options[@]}" seeds) \
		> "$work/log" 2>&1; then
		awk -v name="$1" '$2 == "DONE" {
			printf "%-10s %9d inputs, %d edges\n", name, substr($1, 2), $4 }' "$work/log"
	else
		grep -v '^#[0-9]\|^INFO' "$work/log" | cut -c -200
		echo "$1 FAILED; to repeat it, in an empty folder: FUZZ_TARGET=$1 $built/fuzz FILE"
		status=1
	fi
}

targets=("$@")
[ $# != 0 ] || read -ra targets <<< "$("$built/fuzz" | xargs)"
status=$((${#targets[@]} == 0))
for target in "${targets[@]}"; do
	fuzz "$target"
done
exit $status
