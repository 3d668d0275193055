#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What a release wrote must always open. released/N holds traces of format N that
# our own guests made. They are never written again.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
# shellcheck source=selftests/guest/release.sh
. "$KTRACE_TOP/selftests/guest/release.sh"

released=$KTRACE_TOP/selftests/host/released

test_folder_1() {
	ktracectl show "$released/1/crash" --format json > got
	keeps_keys got "$released/1/crash.json"
}

test_ring_images_1() {
	same "$(ktracectl recover "$released/1/rings" --format json | runs)" "0:9408-10000 1:9408-10000 overwritten=18814 panic"
}

run_tests
