# SPDX-License-Identifier: GPL-2.0-only
#
# Build a module against KDIR, from the top of the tree, in the folder O.
# Before 6.13 kbuild writes beside the sources, so it is given links to them.
# SOURCES are copied there as links, and KBUILD_ARGS go to kbuild.

SOURCES ?= Kbuild kmod uapi

# A variable from our command line would reach kbuild, where O means another thing.
MAKEOVERRIDES :=
unexport O

modules:
	@mkdir -p $(O)
	@find $(O) -xtype l -delete
	@cp -rsn $(abspath $(SOURCES)) $(O)
	@$(MAKE) -C $(KDIR) M=$(abspath $(O)) $(KBUILD_ARGS) modules

.PHONY: modules
