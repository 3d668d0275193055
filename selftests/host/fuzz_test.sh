#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A short, seeded run of every fuzz target.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
[ -x "$KTRACE_TOP/.build/fuzz/fuzz" ] || skip_all "needs the fuzzer, which 'make test' builds"

test_every_target_takes_its_seeds_and_their_mutations() {
	FUZZ_RUNS=1500 "$KTRACE_TOP/selftests/fuzz/run.sh" | tee log
	same "$(grep -c ' 1500 inputs' log)" "$("$KTRACE_TOP/.build/fuzz/fuzz" | wc -l)"
}

run_tests
