#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Put the trace beside each dump that has none yet. This runs after the boot that
# follows a crash, when kdump is done, and only reads the dump.
#
#   recover-crashes [DIR]
#
# DIR/CRASH/ktrace       the trace, for 'ktracectl show' and babeltrace2
# DIR/CRASH/ktrace.txt   its last events, the panic, the log and the backtraces
# DIR/CRASH/ktrace.log   what ktracectl said. While it exists, the dump is left alone
set -u
shopt -s nullglob
umask 077

crashes=${1:-/var/crash} ktracectl=${KTRACECTL:-ktracectl} status=0
last_events=1000
spare_kib=$((256 << 10))

# Unpacking takes about the dump's room again, and must not fill the disk.
has_room() {
	local used free

	read -r used _ < <(du -sk .) && free=$(df -k --output=avail . | tail -n 1) &&
		((free > used + spare_kib))
}

# In a crash's folder. The log gets its name last, so that a run that was cut off is repeated.
recover() {
	local status=0

	if ! has_room; then
		echo "$PWD: the disk has too little room to recover the trace" >&2
		return 1
	fi
	rm -rf ktrace.part
	if [ ! -e ktrace ]; then
		TMPDIR=. "$ktracectl" recover . -o ktrace.part && mv ktrace.part ktrace
	fi 2> ktrace.log.part
	if [ -e ktrace ] &&
	   "$ktracectl" show ktrace --last $last_events > ktrace.txt 2>> ktrace.log.part; then
		echo "Recovered the trace of a crash into $PWD/ktrace"
	else
		echo "$PWD: $(tail -n 1 ktrace.log.part)" >&2
		rm -rf ktrace.part ktrace.txt
		status=1
	fi
	sync -f . && mv ktrace.log.part ktrace.log && return $status
}

# Anyone may be able to make a folder or a link here, so look only after entering.
[ -e "$crashes" ] || exit 0
cd -P "$crashes" || exit
for folder in "$PWD"/*/; do
	(
		cd -P "$folder" 2> /dev/null && [ "$PWD/" = "$folder" ] && [ -O . ] || exit 0
		dumps=({dump,vmcore}*)
		[ ${#dumps[@]} = 0 ] || [ -e ktrace.log ] || recover
	) || status=1
done
exit $status
