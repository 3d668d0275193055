#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Persistent buffers: a clean shutdown, kdump, another kernel, and a region that did not last.

# shellcheck source=selftests/guest/outside/resets.sh
. "$KTRACE_TOP/selftests/guest/outside/resets.sh"

need_memmap() {
	[ "$RESERVE" = "$MEMMAP" ] || skip_case "only x86 has memmap="
}

clean_shutdown_is_not_saved() {
	came_back '0:1-9 1:1-9' shutdown
	"$KTRACE_TOP/tools/packaging/save-last-boot.sh" crash
	[ ! -e crash ]
	refused 1 'no earlier boot' last_boot
}

test_service_leaves_a_clean_shutdown() {
	boot_steps 'record 9; go_down shutdown
		clean_shutdown_is_not_saved'
}

test_kdump_has_the_events_and_so_has_the_next_boot() {
	boot_steps 'record 4000; go_down panic
		came_back "0:1-4000 1:1-4000 panic" panic' -m 768 --kdump "$SAVED"
	same "$(ktracectl recover "$KTRACE_OUT/$name/vmcore.$SAVED" --format json | runs)" \
		"0:1-4000 1:1-4000 panic"
}

test_reserve_mem_by_name() {
	grep -qw reserve_mem_find_by_name "$KTRACE_TOP/.build/kernels/$KTRACE_KERNEL/headers/Module.symvers" ||
		skip_case "this kernel has no reserve_mem="
	boot_steps 'rmmod ktrace; is_refused ktrace_2 "has no reserve_mem="; is_refused oops ramoops; load trace; record 99; go_down sysrq-b
		rmmod ktrace; load trace; came_back "0:1-99 1:1-99" sysrq-b' \
		-a 'nokaslr reserve_mem=16M:2M:trace reserve_mem=2M:2M:oops ramoops.mem_name=oops'
}

# is_refused VALUE REGEX
is_refused() {
	refused 1 . load "$1"
	matches "$(dmesg | tail -n 1)" "$2"
}

# put FILE [MIB]: into the region, that far from its start, while the module is away.
put() {
	rmmod ktrace
	dd if="$1" of=/dev/mem bs=1M count=$((REGION_MIB - ${2:-0})) iflag=fullblock \
		seek=$((REGION_ADDRESS / 1048576 + ${2:-0})) status=none
	load
}

refusals() {
	rmmod ktrace
	is_refused 16M@0x4000000 'the kernel uses that memory'
	is_refused 64M@$REGION_ADDRESS 'the kernel uses that memory'
	is_refused 1M@0xfed00000 'no memmap='
	is_refused 1M@0xfec00000 'a driver uses that memory'
	is_refused 2M@0x40000000 'not all RAM'
	is_refused 64K@$REGION_ADDRESS 'from 1M to 4G'
	is_refused 2M@0x18000100 'multiple of one page'
	is_refused 16M 'expected NAME, or SIZE@ADDRESS'
	is_refused nameless 'no reserve_mem='
	load ''
	refused 1 'without persist=' ktracectl buffer create kept --persist
	refused 1 'without persist=' last_boot
	matches "$(ktracectl doctor)" 'boot with memmap=32M\$(0x[0-9a-f]+) ktrace.persist=32M@0x'
	matches "$(unshare -m sh -c 'mount -t tmpfs none /sys/firmware && mkdir -p /sys/firmware/efi/efivars &&
		printf "\7\0\0\0\1" > /sys/firmware/efi/efivars/MemoryOverwriteRequestControl-e20939be-32d4-41be-a150-897f85d49829 &&
		ktracectl doctor')" 'asked to wipe RAM'
	rmmod ktrace
	load "32m@0X${REGION_ADDRESS#0x}"
}

damage() {
	rmmod ktrace
	dd if=/dev/mem of=region bs=1M count=$REGION_MIB skip=$((REGION_ADDRESS / 1048576)) status=none
	load
	put /dev/zero
	refused 1 'all zeros: the firmware has wiped it' last_boot
	put /dev/urandom
	refused 1 'other data: after a cold start' last_boot
	record 3
	put region 4
	same "$(last_boot --buffer kept 2> notes | runs)" "0:1-2000 1:1-2000"
	grep -q 'region has moved' notes
	for seed in 1 2 3; do
		flip_bits $seed $((30 ** seed)) < region > /tmp/flipped
		put /tmp/flipped
		last_boot 2> notes | runs -v totals=1
		grep -q 'bits have flipped' notes
		ktracectl recover --last-boot --discard
	done
}

# flip_bits SEED COUNT: in the first 4 MiB, which are in use.
flip_bits() {
	perl -0777 -e 'srand shift; $n = shift; $_ = <STDIN>; for $i (1..$n) { vec($_, rand(1 << 25), 1) ^= 1 } print' "$@"
}

test_region_that_is_refused_or_did_not_last() {
	need_memmap
	need_options DEVMEM
	boot_steps 'refusals; record 2000 --size 256K; sleep 0.5; go_down sysrq-b
		damage' -a 'memmap=1M$0xfec00000,2M$0x40000000'
}

other_kernel() {
	put ../written/region
	last_boot > events
	grep -q '"stack":\["mem_lseek+0x[0-9a-f]*","[a-z_0-9]*sys_lseek+0x' events
	[ "$(field kernel "$(tail -n 1 events)")" != "$(uname -r)" ]
}

test_names_outlast_a_change_of_kernel() {
	local other=6.1

	need_memmap
	need_options DEVMEM
	[ "$KTRACE_KERNEL" != 6.1 ] || other=newest
	[[ " $KERNELS " == *" $other "* ]] || skip_case "needs KERNELS to have $other too"
	boot_steps 'record 1; ktracectl probe add mem_lseek --stack --buffer kept; numbered 2 2; go_down sysrq-b
		rmmod ktrace; dd if=/dev/mem of=region bs=1M count=$REGION_MIB skip=$((REGION_ADDRESS / 1048576))'
	rm -rf "$KTRACE_OUT/written"
	mv "$KTRACE_OUT/$name" "$KTRACE_OUT/written"
	KTRACE_KERNEL=$other boot_steps other_kernel
}

run_tests
