# SPDX-License-Identifier: GPL-2.0-only
#
# One column for each file of "label|instructions", then the targets.

function targets() {
	target("ktrace, entry", "BPF kprobe + ringbuf", 0.6)
}

function target(ours, theirs, limit,    k, ratio, verdict) {
	verdict = "met"
	printf "%s / %s, at most %s:", ours, theirs, limit
	for (k = 1; k <= nr_kernels; k++) {
		ratio = cost[ours, k] / cost[theirs, k]
		printf " %.2f", ratio
		if (ratio <= 0 || ratio > limit) {
			verdict = "MISSED"
			missed = 1
		}
	}
	print " " verdict
}

FNR == 1 { kernel[++nr_kernels] = FILENAME }
nr_kernels == 1 { label[++nr_rows] = $1 }
{ cost[$1, nr_kernels] = $2 }

END {
	printf "%-40s", "instructions added to one event"
	for (k = 1; k <= nr_kernels; k++)
		printf "%8s", kernel[k]
	for (row = 1; row <= nr_rows; row++) {
		printf "\n%-40s", label[row]
		for (k = 1; k <= nr_kernels; k++)
			printf "%8d", cost[label[row], k]
	}
	print "\n"
	targets()
	exit missed
}
