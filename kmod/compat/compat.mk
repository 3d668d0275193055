# SPDX-License-Identifier: GPL-2.0-only
#
# Find out what the kernel has. Vendors backport interfaces, so its version does not tell.
# If have/NAME.c compiles, have.h defines HAVE_NAME.

required := $(if $(CONFIG_ARM64),DYNAMIC_FTRACE_WITH_ARGS,X86_64 KPROBES_ON_FTRACE) \
	KPROBES KRETPROBES TRACEPOINTS KALLSYMS NET CRC32 \
	$(if $(CONFIG_UNWINDER_GUESS),UNWINDER_ORC)
lacking = $(strip $(foreach name,$(required),$(if $(CONFIG_$(name)),,CONFIG_$(name))))

have-tests := $(wildcard $(src)/kmod/compat/have/*.c)
have-results := $(patsubst %.c,kmod/compat/have/%.result,$(notdir $(have-tests)))
targets += $(have-results)
clean-files += $(have-results) kmod/compat/have.h

# The compiler's messages go into the result's .log.
quiet_cmd_have = TEST    $@
      cmd_have = if $(CC) $(c_flags) -fsyntax-only $< 2> $@.log; then \
			echo HAVE_$* | tr a-z A-Z | sed 's/.*/$(pound)define & 1/'; \
		 fi > $@; rm -f $(depfile)

$(obj)/kmod/compat/have/%.result: $(src)/kmod/compat/have/%.c $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,have)

$(obj)/kmod/compat/have.h: $(addprefix $(obj)/,$(have-results))
	$(if $(lacking),$(error ktrace needs $(lacking), which kernel $(KERNELRELEASE) lacks))
	$(if $(shell cat $(@D)/have/baseline.result),,$(error ktrace needs Linux 6.1 or later, \
		or its backports; $(KERNELRELEASE) is too old. See $(@D)/have/baseline.result.log))
	$(Q)cat $^ > $@

$(addprefix $(obj)/,$(ktrace-y)): $(obj)/kmod/compat/have.h
