#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Processes, files, signals, NMIs, idle time, and a CPU that goes and comes again.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
set -e

cd /tmp
echo 5 > /sys/module/ktrace_test/parameters/nest &
head -c 100000 /dev/urandom | cat > load.$$
cat /proc/self/{maps,stack,status} "$KTRACE_OUT/blacklist" > /dev/null
echo $$ > "$KTRACE_OUT/scratch"
rm load.$$
wait
trap : USR1
kill -USR1 $$
sleep 0.1
echo 0 > /sys/devices/system/cpu/cpu1/online
echo 1 > /sys/devices/system/cpu/cpu1/online
