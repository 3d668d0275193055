#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Run at each boot of the guest. Only the last one, or a failure, returns.

# shellcheck source=selftests/guest/examples.sh
. "$KTRACE_TOP/selftests/guest/examples.sh"
in_guest || { echo "Not in a guest." >&2; exit 1; }
set -e
trap 'journalctl --no-pager > "$KTRACE_OUT/journal"' EXIT

echo >> /boots
boot=$(wc -l < /boots)
"$KTRACE_TOP/selftests/install/boot$boot.sh"
case $boot in
1)
	systemctl --no-block start reboot.target
	sleep infinity ;;
2)
	sync
	run_examples Documentation/walkthrough.rst 'Let it crash'
	fail "the machine did not crash" ;;
esac
