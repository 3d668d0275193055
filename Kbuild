# SPDX-License-Identifier: GPL-2.0-only
obj-m := ktrace.o

ktrace-y := $(addprefix kmod/, \
	main.o buffer.o catalog.o clock.o device.o image.o netlink.o panic.o text.o \
	ring/layout.o ring/ring.o \
	probe/attach.o probe/entry.o probe/fetch.o probe/filter.o probe/hit.o \
	probe/judge.o probe/probe.o unwind/stack.o)
ktrace-$(CONFIG_UNWINDER_ORC) += kmod/unwind/orc.o

ccflags-y := -I$(src)/uapi -I$(src)/kmod

# The handlers must not be traceable themselves.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
