# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the galleries of planted faults. Each case has a guest die of one, and then says what
# the first ten lines of the report must tell. Those truths come from the fault's source.
#
# In a plain 'make test' each case runs on the kernel that it names. With T, KERNELS or CASES,
# all run on the chosen kernels. With KEEP_DUMPS set, the dumps stay and are used again.

# shellcheck source=selftests/guest/outside/faults.sh
. "$KTRACE_TOP/selftests/guest/outside/faults.sh"

# The guest has the host run a command of QEMU's monitor by logging it.
watch_console() {
	local served=0 greeted='' end='end Kernel panic' commands

	# After a panic in an NMI or a double fault, 5.10 holds that line back.
	[ "$KTRACE_KERNEL" != 5.10 ] || end='Kernel Offset'
	until grep -Eq "$end|gallery: dump" "$out/console.log"; do
		kill -0 "$1" 2> /dev/null || fail "the guest ended: $(< "$out/output")" || return
		mapfile -t commands < <(sed -n 's/.*gallery: monitor \(.*\)\r$/\1/p' "$out/console.log")
		for (( ; served < ${#commands[@]}; served++)); do
			qmp_greet
			qmp human-monitor-command "\"command-line\": \"${commands[served]}\""
		done
		sleep 0.2
	done
	sleep "$(sed -n 's/.*gallery: dump in \([0-9]*\).*/\1/p' "$out/console.log" | grep . || echo 0)"
	qmp_greet
	qmp stop
	dump_guest "$dump"
}

dump_by_qemu() {
	mkfifo "$out"/qmp.{in,out}
	: > "$out/console.log"
	{
		boot -m 256 --qemu -qmp --qemu "pipe:$out/qmp" --qemu -device --qemu vmcoreinfo "$@" \
			> "$out/output" 2>&1 &
		watch_console $!
		echo '{"execute": "quit"}' >&5
		wait $! || :
	} 5<> "$out/qmp.in" 6<> "$out/qmp.out"
}

# dies KERNEL qemu|kdump COMMANDS [OPTION...]: sets $dump, and leaves the report in the file page.
dies() {
	local job options

	if [ -n "${SHARE-}" ]; then
		# shellcheck disable=SC2034
		KTRACE_KERNEL=$1 ARCH=x86 SAVED=flattened
		# shellcheck disable=SC2034
		[[ $1 != *-arm64 ]] || ARCH=arm64 SAVED=elf
	fi
	need_options DEBUG_INFO_BTF
	out=${picture:-${FUNCNAME[1]}}
	out=$KTRACE_OUT/gallery/${out#test_} dump=$out/vmcore.$SAVED
	job=". ${KTRACE_TOP@Q}/selftests/guest/outside/faults.sh; set_the_scene
		$3
		sleep 100"
	options=(-t 200 -o "$out" -a oops=panic --expect . "${@:4}" "$job")
	if [ -z "${KEEP_DUMPS-}" ] || [ ! -s "$dump" ]; then
		rm -rf "$out"
		mkdir -p "$out"
		if [ "$2" = kdump ]; then
			boot -m 512 --kdump "$SAVED" "${options[@]}"
		else
			dump_by_qemu "${options[@]}"
		fi
	fi
	[ -n "${KEEP_DUMPS-}" ] || trap 'rm -f "$dump"' EXIT
	ktracectl report "$dump" > page
	cp page "$out/report"
	ktracectl report "$dump" --format json > lines
	ktracectl report "$out/console.log" --format json > logged
	holds "$(wc -l < page) < 200"
	no_line '^missing' <(grep -v 'has no CONFIG_KALLSYMS_ALL' page)
	has_its_name
}

# signature_of CASE: print its line of the file.
signature_of() {
	local file=$KTRACE_TOP/selftests/guest/outside/signatures

	grep -w "$1_for_$ARCH" "$file" || grep -w "$1" "$file"
}

# The dump has the signature that the file gives its case. The log has the same; or if it shows
# too little, none or that of the old warning.
has_its_name() {
	local wanted sources name logged

	read -r wanted sources _ < <(signature_of "${out##*/}")
	name=$(head -n 1 lines | jq -r '"\(.signature) \(.title)"')
	logged=$(head -n 1 logged | jq -r '"\(.signature) \(.title)"')
	matches "$name" "^$wanted "
	[[ $sources = dump && $logged =~ ^null|old_warning ]] || same "$logged" "$name"
}

# verdict KIND CONFIDENCE REGEX...: the first ten lines match each regex, and blame no decoy.
verdict() {
	local regex first

	first=$(head -n 10 page)
	same "$(head -n 1 lines | jq -r '"\(.type) \(.kind) \(.confidence)"')" "verdict $1 $2" ||
		fail "$first"
	for regex in "${@:3}"; do
		# 5.10 has no BTF of modules, by which to name their variables.
		[[ $KTRACE_KERNEL = 5.10 && $regex =~ \`(port|request) ]] || matches "$first" "$regex"
	done
	head -n 1 lines | jq -r '.title, .text, .evidence[]' > said
	no_line 'old_warning|firmware is old' said
	head -n 1 lines | jq -r .title > title
	no_line '0x|[0-9a-f]{8}|:[0-9]|ffmpeg' title
	sed -n '/^cause/,/^[a-z]/p' page | grep -v ^earlier > cause
	no_line old_warning cause
}

# again CASE KERNEL: a plain 'make test' runs it on a second kernel, whose code differs there.
again() {
	[ -n "${SHARE-}" ] || skip_case 'that case has run on this kernel'
	"test_$1" "$2"
}

# is_built_with OPTION: the kernels of a plain 'make test' have no options for debugging.
is_built_with() {
	[ -z "${SHARE-}" ] && kernel_has "$1"
}

need_to_stop_fair_server() {
	[[ $KTRACE_KERNEL != 6.12* ]] || need_options SCHED_DEBUG
}

# not_on_5_10 WHAT_IT_LACKS
not_on_5_10() {
	[ -n "${SHARE-}" ] || [ "$KTRACE_KERNEL" != 5.10 ] || skip_case "needs $1, which 5.10 lacks"
}

# page_has REGEX...: each matches a line.
page_has() {
	local regex

	for regex; do
		grep -Eq -- "$regex" page || fail "no '$regex' in: $(< page)"
	done
}
