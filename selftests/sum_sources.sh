#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Print a checksum of the checkout's files, by which a long run knows that it may resume.
# The tests are left out: each job adds its own, so that mending a test repeats only its jobs.
cd "$(dirname "$0")/.." || exit
git ls-files -coz --exclude-standard ':!selftests/*_test.c' ':!selftests/*_test.sh' |
	xargs -0 cat 2> /dev/null | sha1sum
