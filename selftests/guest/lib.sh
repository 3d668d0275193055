# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For test scripts. A script defines functions named test_*, then calls run_tests.
# Each runs in an empty folder and fails at its first command that fails.
#
# These scripts also run on people's machines. Unless one calls need_guest, it
# touches only buffers and probes whose names start with "selftest".

# shellcheck source=/dev/null
. "$KTRACE_TOP/.build/linux/tools/testing/selftests/kselftest/ktap_helpers.sh"

# The runner's stdbuf would hide a missing flush.
unset LD_PRELOAD

# Where the workload "numbered" can be seen, and its number.
# shellcheck disable=SC2034
NUMBERED=(mem_lseek 'n=$arg2:u64')

# What differs between architectures: names of registers, functions and kinds of probe.
# shellcheck disable=SC2034
if [[ ${KTRACE_KERNEL:-$HOSTTYPE} == *@(-arm64|aarch64)* ]]; then
	ARCH=arm64 SYS=__arm64_sys_ REG1=x0 REG2=x1 REG3=x2 REG6=x5 TRAP=brk
	KPROBE_AT_ENTRY=brk SYSCALL_ENTRY=el0t_64_sync SYSCALL_HANDLER=el0_svc
else
	ARCH=x86 SYS=__x64_sys_ REG1=di REG2=si REG3=dx REG6=r9 TRAP=int3
	KPROBE_AT_ENTRY=kprobe-ftrace SYSCALL_ENTRY=entry_SYSCALL_64_after_hwframe
	SYSCALL_HANDLER=do_syscall_64
fi

# Turn the x86 names in probes on stdin into this architecture's.
for_this_arch() {
	sed "s/%di/%$REG1/g; s/%si/%$REG2/g; s/__x64_sys_/$SYS/g"
}

skip_all() {
	ktap_print_header
	ktap_skip_all "$1"
	exit "$KSFT_SKIP"
}

# skip_case REASON: end this test, and have it counted as skipped.
skip_case() {
	echo "$1" > ../skipped
	exit 0
}

# need_x86 WHAT: or this test is skipped.
need_x86() {
	[ $ARCH = x86 ] || skip_case "only x86 has $1"
}

in_guest() {
	[[ " $(< /proc/cmdline) " == *" ktrace_selftest_guest "* ]]
}

need_guest() {
	in_guest || skip_all "could harm this machine; 'make test' runs it in a guest"
}

# kernel_has OPTION: of a guest's kernel, without CONFIG_
kernel_has() {
	grep -q "^CONFIG_$1=[ym]" "$KTRACE_TOP/.build/kernels/$KTRACE_KERNEL/headers/.config"
}

# Print a regex for the functions that the presets' optional probes do not find in this guest.
functions_lacking() {
	local lacking=dev_suspend

	kernel_has LIVEPATCH || lacking+='|klp_enable_patch'
	kernel_has IPV6 || lacking+='|tcp_v6_conn_request|tcp_v6_syn_recv_sock'
	[[ $(uname -r) != 6.1.* ]] || lacking+='|rt_mutex_schedule'
	echo "$lacking"
}

# need_options OPTION...: or this test is skipped.
need_options() {
	local option

	for option; do
		! in_guest && [ -z "${KTRACE_KERNEL-}" ] || kernel_has "$option" ||
			skip_case "this kernel lacks CONFIG_$option"
	done
}

need_module() {
	if [ "$EUID" != 0 ] || [ ! -e /dev/ktrace ]; then
		skip_all "needs root, and ktrace.ko loaded"
	fi
	trap remove_ours EXIT
}

# The module in module/. $TARGET is the folder of its controls.
need_target() {
	need_guest
	insmod "$KTRACE_TEST_MODULES/ktrace_test.ko" || exit
	trap 'rmmod ktrace_test' EXIT
	# shellcheck disable=SC2034
	TARGET=/sys/module/ktrace_test/parameters
}

# module_file NAME: nothing, if the kernel has no such module. find would take a guest minutes.
module_file() {
	local modules=$KTRACE_TOP/.build/kernels/$KTRACE_KERNEL/modules file

	file=$(grep -m 1 "/${1//[-_]/[-_]}\.ko" "$modules/modules.order") || return 0
	echo "$modules/$file"*
}

# load_modules NAME...: of the guest's kernel, each after those that it needs.
load_modules() {
	local module file needs

	for module; do
		file=$(module_file "$module")
		if [ -z "$file" ] || [ -d "/sys/module/${module//-/_}" ]; then continue; fi
		needs=$(modinfo -F depends "$file")
		# shellcheck disable=SC2086
		load_modules ${needs//,/ }
		busybox insmod "$file"
	done
}

# optimize_kprobes 0|1: only x86 turns them into jumps.
optimize_kprobes() {
	[ $ARCH != x86 ] || echo "$1" > /proc/sys/debug/kprobes-optimization
}

# trouble WHAT [MILLISECONDS]: see module/ktrace_trouble.c.
trouble() {
	echo "$*" > /proc/ktrace_trouble
}

# Print the names in a listing that belong to tests.
ours() {
	ktracectl "$1" list --format json | grep -v '"state": *"deleted"' |
		sed -n 's/^{ *"name": *"\(selftest[^"]*\)".*/\1/p'
}

remove_ours() {
	# A guest's module is about to be unloaded.
	! in_guest || return 0
	ours probe | xargs -r ktracectl probe del
	ours buffer | xargs -r -n 1 ktracectl buffer destroy
}

fail() {
	echo "$*" >&2
	return 1
}

# same GOT WANTED. A $(command) that fails gives nothing too, so nothing may not be wanted.
same() {
	[ -n "$2" ] || fail "got '$1', and what is wanted is empty; see 'silent'" || return
	[ "$1" = "$2" ] || fail "got '$1', wanted '$2'"
}

# silent COMMAND...: it succeeds, and prints nothing on stdout.
silent() {
	local printed

	printed=$("$@") || fail "'$*' failed" || return
	[ -z "$printed" ] || fail "'$*' printed '$printed'"
}

# no_line [OPTION...] REGEX FILE: grep can read the file, and finds nothing.
no_line() {
	local found status=0

	found=$(grep -E "$@") || status=$?
	[ $status = 1 ] || fail "grep $*: status $status: $found"
}

# matches TEXT REGEX
matches() {
	[[ $1 =~ $2 ]] || fail "'$1' does not match '$2'"
}

# holds EXPRESSION: of the shell's arithmetic
holds() {
	(($1)) || fail "not true: $1"
}

# refused STATUS REGEX COMMAND...: it says why on stderr, which is left in $message.
refused() {
	local status=0

	"${@:3}" > refused.out 2> refused.err || status=$?
	message=$(< refused.err)
	same "$status: $message" "$1: $message"
	matches "$message" "$2"
	[ ! -s refused.out ] || fail "it also printed '$(< refused.out)'"
}

# field KEY JSON: the first number or plain string with that key. jq is slow to start.
field() {
	matches "$2" "\"$1\": *\"?([^\",}]*)" && echo "${BASH_REMATCH[1]% }"
}

# listed probe|buffer [NAME]: its line of JSON
listed() {
	ktracectl "$1" list --format json | grep "\"name\": *\"${2:-$name}\""
}

# Each test has a $name, which these give to its buffer and its probe.
new_buffer() {
	ktracectl buffer create "$name" "$@"
}

new_probe() {
	ktracectl probe add "$@" --name "$name" --buffer "$name"
}

events() {
	ktracectl read --buffer "$name" --format json "$@"
}

# held BUFFER [OPTION...]: as JSON, what it holds, whether or not that has been read.
held() {
	rm -rf held
	ktracectl snapshot --buffer "$1" -o held 2> held.notes || fail "$(< held.notes)" || return
	ktracectl show held --format json "${@:2}"
}

# Sum up numbered events in JSON; see numbered.awk.
runs() {
	awk -f "$KTRACE_TOP/selftests/guest/numbered.awk" "$@"
}

# followed_runs FILE NOTES: of a follower, which gets a stalled writer's events late.
followed_runs() {
	runs -v late="$(grep -c 'is stalled' "$2")" "$1"
}

# eventually COMMAND...: wait for it to succeed.
eventually() {
	local end=$((SECONDS + 100))

	until "$@"; do
		((SECONDS < end)) || fail "never came true: $*" || return
		sleep 0.1
	done
}

# has_ring_mapped PID
has_ring_mapped() {
	[[ $(< "/proc/$1/maps") == */dev/ktrace* ]]
}

# catches_interrupt PID
catches_interrupt() {
	[[ $(< "/proc/$1/status") =~ SigCgt:.([0-9a-f]+) ]] && ((0x${BASH_REMATCH[1]} & 2))
}

# is_watching PID: until it has the device open, it may still be the shell, which catches too.
is_watching() {
	[[ $(readlink "/proc/$1"/fd/*) == */dev/ktrace* ]] && catches_interrupt "$1"
}

# start_black_box [INCIDENTS]: sets $watch. It has no budget, as emulation makes each hit dear.
start_black_box() {
	echo 'budget none' | ktracectl setup "$KTRACE_TOP/tools/packaging/presets/blackbox.conf" - || return
	ktracectl watch -o "${1:-incidents}" > /dev/null &
	watch=$!
	eventually is_watching $watch
}

# Start ktracectl as a terminal would, and wait until it reads. Sets $reader.
start_reader() {
	env --default-signal=INT ktracectl "$@" &
	reader=$!
	eventually has_ring_mapped "$reader" && eventually catches_interrupt "$reader"
}

interrupt_reader() {
	kill -INT "$reader"
	wait "$reader"
}

# findings COMMAND...: the checks of a doctor that are not well.
findings() {
	"$@" ktracectl doctor --format json > found || :
	[ -s found ] || fail "doctor printed nothing" || return
	no_line -v '"ok"|"remedy":"[a-z]' found || return
	sed -n 's/^{"check":"\([a-z]*\)","result":"\(warn\|fail\)".*/\1:\2/p' found | xargs
}

# keep_trace DIR: have outside/traces_test.sh put it before babeltrace2.
keep_trace() {
	in_guest || return 0
	mkdir -p "$KTRACE_OUT/traces"
	cp -r "$1" "$KTRACE_OUT/traces/$name-${1##*/}"
}

AUTO_KRETPROBES=/sys/module/ktrace/parameters/auto_kretprobes

# From 6.14 on, the first few return probes would be kretprobes.
prefer_fprobes() {
	[ ! -e $AUTO_KRETPROBES ] || echo 0 > $AUTO_KRETPROBES
}

# expect_complaint [REGEX]: let the kernel log it from now on; without one, no longer.
expect_complaint() {
	echo "<4>ktrace-expect: ${1-}" > /dev/kmsg
}

end_jobs() {
	local job

	for job in $(jobs -pr); do
		kill -KILL "$job" || :
		wait "$job" || :
	done
}

run_case() {
	set -eE -o pipefail
	trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
	trap end_jobs EXIT
	cd "$1"
	"$2"
}

# With $CASES, only those whose names match that regex.
run_tests() {
	local cases case scratch line number=0

	mapfile -t cases < <(sed -En "/${CASES:-.}/"'s/^(test_[a-z0-9_]*)\(\) \{$/\1/p' "$0")
	[ ${#cases[@]} != 0 ] || skip_all "no case matches '${CASES-}'"
	scratch=$(mktemp -d)
	ktap_print_header
	ktap_set_plan ${#cases[@]}
	for case in "${cases[@]}"; do
		name=selftest$((++number))_$$
		mkdir "$scratch/$case"
		# Not in a condition, where bash would ignore set -e.
		(run_case "$scratch/$case" "$case") > "$scratch/log" 2>&1
		# shellcheck disable=SC2181
		if [ $? != 0 ]; then
			while IFS= read -r line; do echo "#   $line"; done < "$scratch/log"
			ktap_test_fail "${case#test_}"
		elif [ -e "$scratch/skipped" ]; then
			echo "#   $(< "$scratch/skipped")"
			rm "$scratch/skipped"
			ktap_test_skip "${case#test_}"
		else
			ktap_test_pass "${case#test_}"
		fi
	done
	rm -rf "$scratch"
	ktap_finished
}
