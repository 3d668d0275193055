#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Print the instructions that each row of rows.sh adds to an event, on each
# kernel, and fail if a target is missed.
#
#   run.sh KERNEL...
set -euo pipefail

here=$(realpath "$(dirname "$0")")
results=$here/../../.build/results/bench

mkdir -p "$results"
cd "$results"
for kernel; do
	echo "Counting instructions on $kernel" >&2
	"$here/../vm/run.sh" -n -k "$kernel" -t 900 --icount "$here/rows.sh" > new
	mv new "$kernel"
done
awk -F '|' -f "$here/table.awk" "$@"
