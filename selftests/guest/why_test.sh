#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# 'why', against the functions that the kernel's source says return each error first.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
need_guest
{ kernel_has DEBUG_INFO_BTF && kernel_has KALLSYMS_ALL; } || skip_all "needs BTF and KALLSYMS_ALL"

busybox ip link set lo up
load_modules loop crc32c_generic ext4
truncate -s 16M /run/why.image /run/why.blank
mkfs.ext4 -q /run/why.image
mkdir /run/why
losetup /dev/loop0 /run/why.image
losetup /dev/loop1 /run/why.blank
mount /dev/loop0 /run/why || exit
trap 'umount /run/why; losetup -d /dev/loop0 /dev/loop1; rm -r /run/why*' EXIT
mkdir -p /run/why/full/inner
head -c 8K /dev/zero > /run/why/file
sync /run/why/file

[ $ARCH = x86 ] && RMDIR='rmdir' || RMDIR='unlinkat'

nothing_is_left() {
	no_line ktrace-why <(ktracectl buffer list; ktracectl probe list)
}

# comes_from CALL ERROR REGEX COMMAND...: the path ends with a match.
comes_from() {
	local answer

	timeout 300 ktracectl why --format json -- "${@:4}" > answer
	answer=$(tail -n 1 answer)
	echo "$answer"
	same "$(field syscall "$answer") $(field error "$answer")" "$1 $2"
	matches "$answer" "\"($3)[.a-z0-9]*\"\\],"
}

test_a_mount_option() {
	need_x86 "the names of the manual's functions"
	# shellcheck disable=SC2317
	sudo() { "$@"; }
	run_examples Documentation/why.rst 'A failing command'
	nothing_is_left
}

test_a_disk_with_no_file_system() {
	comes_from mount EINVAL 'ext4_fill_super|ext4_load_super' busybox mount -t ext4 /dev/loop1 /mnt
}

test_a_folder_that_is_not_empty() {
	ktracectl why -- rmdir /run/why/full > answer 2> said
	matches "$(< said)" '^ktracectl: this runs the command again.*rmdir: failed'
	same "$(grep -c 'rmdir: failed' said)" 1
	same "$(head -n 1 answer)" "$RMDIR() failed with -ENOTEMPTY in rmdir. The error came from ext4_rmdir [ext4]:"
	matches "$(< answer)" '    vfs_rmdir\(\) = -ENOTEMPTY'
}

test_direct_io_that_is_not_aligned() {
	comes_from read EINVAL 'iomap_dio_bio_iter|__iomap_dio_read_simple' \
		dd if=/run/why/file of=/dev/null bs=100 count=1 iflag=direct
}

test_a_link_to_a_folder() {
	comes_from linkat EPERM vfs_link ln -d /run/why/full /run/why/link
}

test_an_address_that_is_not_ours() {
	comes_from bind EADDRNOTAVAIL __inet_bind busybox httpd -f -p 192.0.2.1:80
}

test_no_route() {
	comes_from connect ENETUNREACH 'ip_route_output_key_hash_rcu|fib_lookup|__fib_lookup' \
		busybox nc 192.0.2.1 80
}

test_a_route_by_netlink() {
	comes_from netlink ENETUNREACH fib_check_nh_v4_gw busybox ip route add 10.0.0.0/8 via 192.0.2.1
}

test_an_ioctl_of_a_loop_device() {
	comes_from ioctl ENXIO 'loop_clr_fd|lo_ioctl' busybox losetup -d /dev/loop5
}

test_an_ioctl_of_a_file_system() {
	comes_from ioctl EINVAL 'thaw_super_locked' fsfreeze -u /run/why
}

test_it_stops_when_the_command_stops_failing() {
	refused 1 'has succeeded' ktracectl why -- true
	refused 1 'may be in the program' ktracectl why -- false
	refused 1 'no such program' ktracectl why -- no-such-program
	refused 1 'no call of bind has failed' ktracectl why --syscall bind -- rmdir /run/why/full
	ktracectl why -- sh -c 'echo >> runs; [ -e once ] || { : > once; rmdir /run/why/full; }' \
		> answer 2> said || same $? 1
	grep -q 'further down, as the command stopped failing' said
	grep -q 'came from or through' answer
	same "$(wc -l < runs)" 2
	nothing_is_left
}

test_a_signal_leaves_no_probe() {
	ktracectl why -- sh -c ': > started; exec sleep 100' &
	eventually test -e started
	refused 1 'another .why. is running' ktracectl why -- true
	kill $!
	wait $! || same $? 143
	nothing_is_left
	ktracectl why -- sh -c 'until [ -e gone ]; do sleep 0.1; done; rmdir /' 2>&1 |
		{ read -r; exec <&-; : > gone; } || :
	nothing_is_left
}

test_depth_follows_direct_and_indirect_calls() {
	local add=(ktracectl probe add vfs_rmdir --calls --depth 2 --buffer "$name" --max-active 16)

	new_buffer
	"${add[@]}" 2> said
	grep -q 'repeat this command' said
	refused 1 . rmdir /run/why/full
	ktracectl read --buffer "$name" --format tree > calls
	matches "$(< calls)" '\| vfs_rmdir\(\) \{.*\|   may_delete[a-z_]*\(\) \{.*\|     inode_permission\(\) '
	matches "$(< calls)" '\|   \* vfs_rmdir\+0x[0-9a-f]+ target=ext4_rmdir'
	"${add[@]}"
	refused 1 . rmdir /run/why/full
	ktracectl read --buffer "$name" --format tree > calls
	matches "$(< calls)" '\|   ext4_rmdir\(\) \{.*\|     ext4_empty_dir\(\)'
	same "$(grep -c 'vfs_rmdir() {' calls)" 1
	no_line 'asan_|lock_acquire' <(ktracectl probe list)
	ktracectl probe clear
	# Calls that are made meanwhile are followed at once.
	while :; do rmdir /run/why/full 2> /dev/null || :; done &
	eventually eval '"${add[@]}" && listed probe ext4_rmdir'
	refused 1 'needs --calls' ktracectl probe add vfs_rmdir --depth 2
	refused 1 'one function' ktracectl probe add 'vfs_*' --calls --depth 2
	ktracectl probe clear
}

run_tests
