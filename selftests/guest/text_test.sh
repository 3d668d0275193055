#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A real task's name and a real path stay text. host/trace/text_test.c has the rest.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_module

# As long as a comm can be: C0, quote, backslash, newline, ';', DEL, C1, bidi, and no UTF-8.
ODD=$'\e[2J"\\\n;\x7f\xc2\x9b\xe2\x80\xae\xff'
AS_TEXT='\x1b[2J\"\\\n;\x7f\xc2\x9b\xe2\x80\xae\xff'
AS_JSON='\u001b[2J\"\\\n;\u007f\u009b\u202e\\xff'

# has TEXT PART: and nothing but printable ASCII and newlines
has() {
	local LC_ALL=C

	[[ $1 == *"$2"* && $1 != *[^$'\n'\ -~]* ]] || fail "${1@Q} is no plain text with $2"
}

test_comm_and_path_stay_text() {
	new_buffer
	new_probe do_sys_openat2 'path=+0($arg2):string' --freeze \
		--filter "path ~ 'selftest *' || path == '$ODD'"
	ln -s "$(command -v cat)" "$ODD"
	: > "./selftest $ODD"
	"./$ODD" "selftest $ODD"

	has "$(ktracectl status)" "frozen by probe $name"
	has "$(listed buffer)" "\"comm\":\"$AS_JSON\""
	has "$(ktracectl probe list)" "path == '?[2J"
	has "$(listed probe)" "path == '$AS_JSON'"
	ktracectl snapshot --buffer "$name" -o trace
	ktracectl show trace > text
	has "$(< text)" "] $AS_TEXT "
	has "$(< text)" " path=\"selftest $AS_TEXT\""$'\n'
	has "$(ktracectl show trace --format folded)" "${AS_TEXT/;/\\x3b};$name 1"
	events > json
	has "$(< json)" "\"comm\":\"$AS_JSON\",\"probe\":\"$name\","
	has "$(< json)" "\"args\":{\"path\":\"selftest $AS_JSON\"}"
	keep_trace trace
}

run_tests
