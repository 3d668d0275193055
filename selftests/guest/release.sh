# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For tests that cross the release, which release.mk builds, with today's code.

RELEASE=$KTRACE_TOP/.build/release

need_release() {
	[ "$ARCH" = x86 ] || skip_all "the release ran only on x86"
	[ -x "$RELEASE/tools/ktracectl" ] ||
		skip_all "THE RELEASE IS NOT TESTED: this clone lacks its commit; 'git fetch --unshallow'"
}

released_ktracectl() {
	"$RELEASE/tools/ktracectl" "$@"
}

# with_todays_library PROGRAM...: one of the release's that is linked to libktrace.so.1
with_todays_library() {
	LD_LIBRARY_PATH=$KTRACE_TOP/.build/tools "$RELEASE/$1" "${@:2}"
}

load_released_module() {
	rmmod ktrace
	insmod "$RELEASE/modules/$KTRACE_KERNEL/ktrace.ko"
}

# keeps_keys NEW OLD: of files of JSON lines. Later releases may only add keys.
keeps_keys() {
	jq -en --slurpfile new "$1" --slurpfile old "$2" \
		'($old | length) > 0 and ($new | length) == ($old | length) and
		 all(range($old | length); $new[.] * $old[.] == $new[.])' > /dev/null ||
		fail "$(diff "$2" "$1" | head -n 6)"
}
