#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Started by systemd in a guest with a disk: what vm/init and vm/guest.sh do in the others.
set -e

# share TAG DIR OPTIONS
share() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

trap 'systemctl poweroff --force' EXIT
# The job has asked for a reboot.
trap 'trap - EXIT; exit' TERM
modprobe -a 9pnet_virtio virtio_console
share control /run/control cache=none
# shellcheck source=/dev/null
. /run/control/environment
share top "$KTRACE_TOP" ro,cache=loose
share out "$KTRACE_OUT" cache=none

# Only what is installed counts here.
PATH=/usr/sbin:/usr/bin
exec 1<> /dev/hvc0 2<> /dev/hvc1
stty -opost <&1
stty -opost <&2
bash /run/control/job || status=$?
echo "${status:-0}" > /run/control/status
