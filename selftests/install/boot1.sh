#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A new machine: follow the README.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
need_guest

export DEBIAN_FRONTEND=noninteractive

test_kdump_tools_installs() {
	rm /usr/sbin/policy-rc.d
	dpkg -i /debs/*.deb
}

test_readme_installs_and_dkms_builds() {
	echo 'APT::Get::Assume-Yes "true";' > /etc/apt/apt.conf.d/yes
	cd "$KTRACE_TOP"
	run_examples README.md 'Install'
	matches "$(dkms status ktrace | grep -F "$(uname -r)")" ': installed'
	matches "$(modinfo -n ktrace)" /updates/dkms/
	systemctl is-active ktrace
}

test_configure_for_the_next_boot() {
	ln -sf /usr/share/ktrace/presets/*.conf /etc/ktrace
	printf '%s\n' 'gone_in_this_kernel --name gone' 'vfs_fsync_range --name kept' 'budget 2%' \
		> /etc/ktrace/local.conf
	same "$(systemctl is-enabled ktrace ktrace-recover | xargs)" "enabled enabled"
}

run_tests
