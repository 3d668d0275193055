# SPDX-License-Identifier: GPL-2.0-only
#
# The program that ust_test.sh has LTTng trace.

TOP := $(abspath ../../..)
O ?= $(TOP)/.build/selftests/host/lttng

include $(TOP)/tools/flags.mk

$(O)/traced: traced.c
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(CC) $(KT_CFLAGS) -o $@ $< $(shell $(PKG_CONFIG) --cflags --libs lttng-ust)
