#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# In a guest that counts instructions: what a workload takes with probes and stacks on
# every spinlock and scheduler function, under a budget of 2%.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
set -euo pipefail

SETTLE_ROUNDS=${SETTLE_ROUNDS:-8} ROUNDS=${ROUNDS:-32}

# Two processes that wake each other through a pipe. Prints microseconds.
workload() {
	local start=${EPOCHREALTIME/./}

	for ((round = 0; round < $1; round++)); do
		dd if=/dev/zero bs=16K count=4000 status=none | dd of=/dev/null bs=4K status=none
	done
	echo $((${EPOCHREALTIME/./} - start)) | tee /dev/stderr
}

insmod "$KTRACE_KO"
workload 1 > /dev/null
bare=$(workload 2)
ktracectl budget 2%
for glob in '*spin_*lock*' '*sched*' '*_fair' '*_entity' 'update_curr*' 'ttwu_*' '*wake_up*'; do
	ktracectl probe add "vmlinux:$glob" --stack 2>&1 | tail -n 1 >&2
done
first=$(workload "$SETTLE_ROUNDS")
settled=$(workload "$ROUNDS")
ktracectl status >&2
ktracectl budget none
unbounded=$(workload 1)
echo "$bare $first $settled $(ktracectl probe list --format json | wc -l) $unbounded" |
	awk -v settle="$SETTLE_ROUNDS" -v rounds="$ROUNDS" '{
	more = 100 * ($3 / rounds / ($1 / 2) - 1)
	printf "%d probes with stacks, no budget: %+.0f%% instructions\n", $4, 100 * ($5 / ($1 / 2) - 1)
	printf "budget 2%%: %+.1f%% in the first %.1f s\n", 100 * ($2 / settle / ($1 / 2) - 1), $2 / 1e6
	printf "at most 4%% in the next %.1f s: %+.1f%% %s\n", $3 / 1e6, more, more <= 4 ? "met" : "MISSED"
	exit more > 4
}'
