# SPDX-License-Identifier: GPL-2.0-only
#
# Count the cases in the runner's output. A program counts by itself only if its
# cases do not account for its result, as when it crashes or reports none.

/^# selftests: / {
	program = substr($0, 14)
	cases = failures = 0
}

/^# (not )?ok / { cases++ }
/^# not ok / { failures++; failed[++nr_failed] = program ": " substr($0, 3) }
/^not ok / && !failures { failed[++nr_failed] = $0 }

# A guest that had to start again repeats itself.
(/^# ok / || (/^ok / && !cases)) && !seen[program, $0]++ {
	if (/# SKIP/)
		skipped++
	else
		passed++
}

/^(not )?ok / { cases = failures = 0 }

END {
	for (i = 1; i <= nr_failed; i++)
		print "FAILED " failed[i]
	printf "%d passed, %d failed", passed, nr_failed
	print skipped ? ", " skipped " skipped" : ""
	exit nr_failed || !passed
}
