# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Stop and dump a guest from outside, over QMP, at moments that the guest chooses.

# shellcheck source=selftests/guest/outside/lib.sh
. "$KTRACE_TOP/selftests/guest/outside/lib.sh"

# qmp COMMAND [ARGUMENTS]: leaves QEMU's answer in $answer.
qmp() {
	echo "{\"execute\": \"$1\", \"arguments\": {${2-}}}" >&5
	while read -r -t 300 -u 6 answer; do
		case $answer in
		'{"return"'*) return 0 ;;
		'{"error"'*)  break ;;
		esac
	done
	fail "QEMU did not do $1: $answer"
}

# QEMU forgets what it was told before its own greeting. A guest that stalls while it boots
# gets a new QEMU, so call this only when the guest's job has spoken.
qmp_greet() {
	[ -z "$greeted" ] || return 0
	greeted=yes
	read -r -t 300 -u 6 answer || fail "QEMU did not greet" || return
	qmp qmp_capabilities
}

# stop_in RING...: stop the guest at a moment when QEMU has each CPU in that privilege ring.
stop_in() {
	local rings tries

	for ((tries = 0; tries < 500; tries++)); do
		qmp stop
		qmp human-monitor-command '"command-line": "info registers -a"'
		rings=$(grep -oP 'CPL=\K.| EL.(?=[th])' <<< "$answer" | sed 's/EL0/3/; s/EL1/0/' | xargs)
		[ "$rings" != "$*" ] || return 0
		qmp cont
		sleep 0.02
	done
	fail "the CPUs were never in rings $*, and last in '$rings'"
}

# dump_guest FILE [FORMAT]
dump_guest() {
	rm -f "$1"
	qmp dump-guest-memory "\"paging\": false, \"protocol\": \"file:$1\", \"format\": \"${2:-elf}\""
}

# In the guest: tell QEMU where VMCOREINFO is.
offer_vmcoreinfo() {
	load_modules qemu_fw_cfg
}

# on_host FUNCTION [WORD...]: in the guest; returns when the host has run it.
on_host() {
	echo "on_host $*"
	until [ -e "$KTRACE_OUT/served" ]; do sleep 0.2; done
	rm "$KTRACE_OUT/served"
}

serve() {
	local words greeted=''

	# A failure must not leave the guest waiting.
	trap 'echo "{\"execute\": \"quit\"}" >&5' EXIT
	while read -r -a words; do
		[ "${words[0]-}" = on_host ] || continue
		qmp_greet
		"${words[@]:1}" < /dev/null
		: > "$1/served"
	done
}

# boot_monitored FUNCTION DIR OPTION...: as boot_function, with DIR as the guest's $KTRACE_OUT.
boot_monitored() {
	mkdir -p "$2"
	rm -f "$2"/{served,qmp.in,qmp.out}
	mkfifo "$2"/qmp.{in,out}
	{
		boot -o "$2" --qemu -qmp --qemu "pipe:$2/qmp" --qemu -device --qemu vmcoreinfo \
			"${@:3}" ". ${KTRACE_TOP@Q}/selftests/guest/outside/monitor.sh
			$(declare -f "$1"); set -e
			insmod \"\$KTRACE_KO\"; $1" | (serve "$2")
	} 5<> "$2/qmp.in" 6<> "$2/qmp.out"
	rm "$2"/qmp.{in,out}
}
