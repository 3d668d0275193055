# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the benchmarks that add many probes.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"

TRACEFS=/sys/kernel/tracing

set_up() {
	scratch=$(mktemp -d -p /run)
	trap 'rm -r "$scratch"; rmmod ktrace' EXIT
	mountpoint -q $TRACEFS || mount -t tracefs tracefs $TRACEFS
	mountpoint -q /sys/kernel/debug || mount -t debugfs debugfs /sys/kernel/debug
}

# Functions that can be probed, have a name of their own, and are not called meanwhile.
quiet_functions() {
	awk -v wanted="$1" 'NR == FNR { seen[$3]++; sub(/\..*/, "", $3); family[$3]++; next }
		FILENAME ~ /blacklist/ { seen[$2] = 0; next }
		/^(acpi|pci|tcp|ip6?|inet6?|xfrm|udp|netlink|rtnl|nl|ethtool|ethnl|sock|dma|iommu|regulator|i2c|clk|tty|blk|bio|thermal|devlink|crypto|net|netdev|dev|xdp|skb|nf|fib|neigh|ata|input|serial8250|uart|vt|con|gpiod|pm|cpufreq|spi|phy|mmc|rtc|dm|mptcp|ipv4|raw|unix|tcf|qdisc|keyring|x509)_[a-z0-9_]*$/ &&
		seen[$1] == 1 && family[$1] == 1 && $1 !~ /_(init|setup)$/ && count++ < wanted' \
		/proc/kallsyms /sys/kernel/debug/kprobes/blacklist $TRACEFS/available_filter_functions
}

# Its warnings are of no interest here.
load() {
	ktracectl probe load "$1" 2> "$scratch/notes" || fail "$(grep -v warning "$scratch/notes")"
}

# A guest's clock leaps ahead whenever it waits for a file of the host's.
copy_programs() {
	local programs

	mapfile -t programs < <(type -P "$@")
	mkdir "$scratch/bin"
	{ printf '%s\n' "${programs[@]}"; ldd "${programs[@]}" | awk '$2 == "=>" { print $3 }'; } |
		sort -u | xargs cp -t "$scratch/bin"
}

milliseconds() {
	local start=${EPOCHREALTIME/./}

	LD_LIBRARY_PATH=$scratch/bin PATH=$scratch/bin:$PATH "$@"
	echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

has_fprobe() {
	grep -q ' register_fprobe_ips$' /proc/kallsyms
}
