#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The second build of ring_test.c; see the Makefile.
exec "$(dirname "$0")/../../../.build/selftests/host/ring/ring_trap_test"
