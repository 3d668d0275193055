# SPDX-License-Identifier: GPL-2.0-only
#
# Build the release from this repository's history, for the tests that cross it with
# today's code. In a clone that lacks the commit nothing is built, and they skip.

RELEASE_COMMIT := b3c984a8f141e4e9520229758d7bc4ee944775c9
RELEASE := $(BUILD)/release

ifeq ($(shell git -C $(TOP) cat-file -t $(RELEASE_COMMIT) 2> /dev/null),commit)

RELEASE_PROGRAMS := $(addprefix $(RELEASE)/,ktracectl-shared example device_test netlink_test)
RELEASE_CC = $(CC) -O1 -D_GNU_SOURCE -I$(RELEASE)/src/uapi -I$(RELEASE)/src/tools/lib/include \
	-isystem $(KSELFTEST) $(PACKAGE_CFLAGS) -pthread -o $@
RELEASE_LIBS = $(RELEASE)/tools/libktrace.so.1 -Wl,--as-needed $(PACKAGE_LIBS)

release: $(RELEASE_PROGRAMS)

$(RELEASE)/src/Makefile:
	@mkdir -p $(@D)
	@git -C $(TOP) archive $(RELEASE_COMMIT) | tar -x -C $(@D)

$(RELEASE)/tools/ktracectl: $(RELEASE)/src/Makefile
	$(say) MAKE release
	@$(MAKE) -s -C $(<D)/tools O=$(@D) CFLAGS=-O1 say=@:

# These are linked to the release's shared library, and the tests run them with today's.
$(RELEASE)/ktracectl-shared: $(RELEASE)/tools/ktracectl
	$(Q)$(RELEASE_CC) $(<D)/obj/ktracectl/*.o $(RELEASE_LIBS) -ljson-c

$(RELEASE)/example: $(RELEASE)/tools/ktracectl
	$(Q)$(RELEASE_CC) $(RELEASE)/src/Documentation/example.c $(RELEASE_LIBS)

$(RELEASE)/%_test: $(RELEASE)/tools/ktracectl $(HARNESS)
	$(Q)$(RELEASE_CC) $(RELEASE)/src/selftests/guest/$(@F).c $(RELEASE_LIBS)

$(RELEASE)/modules/%/ktrace.ko: $(RELEASE)/src/Makefile $(BUILD)/kernels/%/release
	+@$(TOOLCHAIN) $(MAKE) -s -C $(<D) -f tools/module.mk KDIR=$(BUILD)/kernels/$*/headers O=$(@D)

release-%: release $(RELEASE)/modules/%/ktrace.ko
	@:

else

release:
	@echo "This clone lacks the release, $(RELEASE_COMMIT): its tests will skip" >&2

release-%: release
	@:

endif

.PHONY: release
