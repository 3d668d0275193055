# SPDX-License-Identifier: GPL-2.0-only
#
# ring_test       interrupts the ring at each ordered access, under the sanitizers
# ring_trap_test  interrupts the optimised code at each x86 instruction
# mutants         shows that ring_test fails when a step of the protocol is broken

TOP := ../../..
O ?= $(TOP)/.build/host/ring
KSELFTEST ?= $(TOP)/.build/linux/tools/testing/selftests
RING ?= $(TOP)/kmod/ring
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

# Aliasing is as in the kernel. Not every test uses the harness's arguments.
FLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter -fno-strict-aliasing \
	 -pthread -D_GNU_SOURCE -Iinclude -I$(TOP)/uapi -I$(RING) -isystem $(KSELFTEST)
SOURCES := $(wildcard *.c) $(RING)/ring.c $(RING)/layout.c
HEADERS := $(wildcard *.h ../harness.h include/*/*.h $(RING)/*.h $(TOP)/uapi/ktrace/*.h)

all: $(O)/ring_test $(O)/ring_trap_test

mutants:
	KSELFTEST=$(abspath $(KSELFTEST)) ./mutate.sh

$(O)/ring_test: $(SOURCES) $(HEADERS) Makefile | $(O)
	$(CC) $(FLAGS) $(SANITIZE) -DSHIM_STEPS -o $@ $(SOURCES)

$(O)/ring_trap_test: $(SOURCES) $(HEADERS) Makefile | $(O)
	$(CC) $(FLAGS) -o $@ $(SOURCES)

$(O):
	mkdir -p $@

.PHONY: all mutants
