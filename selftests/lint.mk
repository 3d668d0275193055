# SPDX-License-Identifier: GPL-2.0-only
#
# make lint. Each check is also a target: make -C selftests lint-shell.

# files PATTERN...: those that git has or would add
files = $(wildcard $(addprefix $(TOP)/,$(shell git -C $(TOP) ls-files -co --exclude-standard \
	$(foreach pattern,$(1),'$(pattern)'))))

LINT := $(BUILD)/lint
TIDY_STAMPS = $(patsubst $(TOP)/%,$(LINT)/tidy/%.ok,$(call files,tools/*.c))

lint:
	@$(MAKE) -k lint-style lint-includes lint-shell lint-docs lint-warnings lint-tidy \
		$(addprefix lint-module-,$(sort $(KERNELS) 6.12-arm64))
	@echo "lint: clean"

lint-style: $(LINT)/style.ok
	@! grep -L SPDX-License-Identifier $(call files,*.c *.h *.sh *.awk *.py *.mk *Makefile *Kbuild) | \
		sed 's/$$/: no SPDX line/' | grep .
	@# With --file, checkpatch passes over long lines. As in the kernel, a string is not broken.
	@! for file in $(call files,*.c *.h); do expand $$file | grep -Hn --label=$$file '.\{101\}'; done | \
		grep -v '"[,;) :\]*$$' | sed 's/$$/: over 100 columns/' | grep .

# This checks the files that have changed, or all if the rules have.
$(LINT)/style.ok: $(call files,*.c *.h) $(TOP)/.checkpatch.conf typedefs.txt | $(HARNESS)
	@cd $(TOP) && echo $(patsubst $(TOP)/%,%,$(filter %.c %.h,$(if $(filter-out %.c %.h,$?),$^,$?))) | \
		xargs -n 40 $(BUILD)/linux/scripts/checkpatch.pl --file
	@mkdir -p $(@D) && touch $@

lint-includes:
	@./includes.sh

lint-shell:
	@cd $(TOP) && shellcheck -x -f gcc $(call files,*.sh .ci/run selftests/vm/init)

lint-docs:
	@for page in $(call files,*.rst); do \
		rst2html --report=warning --exit-status=warning $$page > /dev/null || exit; \
	done

lint-warnings:
	@$(MAKE) -s -C $(TOP)/tools O=$(LINT)/tools WERROR=1

lint-tidy: $(TIDY_STAMPS)

$(LINT)/tidy/%.ok: $(TOP)/% $(TOP)/.clang-tidy $(call files,tools/*.h uapi/*.h)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(KT_CPPFLAGS) -iquote $(TOP)/tools/ktracectl -std=gnu11 \
		2> $@.log || { cat $@.log; exit 1; }
	@touch $@

# Debian's sparse is older than the kernels, so only what it says of our files counts.
lint-module-%: $(BUILD)/kernels/%/release
	@mkdir -p $(LINT)
	+@$(KBUILD) O=$(LINT)/$* KBUILD_ARGS="W=1 C=2 KCFLAGS=-Werror" > $(LINT)/$*.log 2>&1 || \
		{ cat $(LINT)/$*.log; exit 1; }
	@! grep -E '(kmod|uapi)/[^ ]*: *(warning|error)' $(LINT)/$*.log

.PHONY: lint lint-style lint-includes lint-shell lint-docs lint-warnings lint-tidy
