// SPDX-License-Identifier: GPL-2.0-only
/* The names of x86's 32-bit system calls do not depend on the kernel's options. */
#include "arch/x86/syscalls.h"
#include "harness.h"

/* Each has the function of an old call, that of its successor, and the successor's name. */
static const char *const calls[][3] = {
	{ "__ia32_sys_clock_gettime32", "__ia32_sys_clock_gettime", "clock_gettime64" },
	{ "__ia32_sys_futex_time32", "__ia32_sys_futex", "futex_time64" },
	{ "__ia32_sys_getuid16", "__ia32_sys_getuid", "getuid32" },
};

static const char *name_of_successor(size_t i, char type_of_old)
{
	struct kt_ksym *symbols = g_new(struct kt_ksym, 2);
	struct kt_symtab *symtab;
	struct kt_syscall call;
	bool is_call;

	symbols[0] = (struct kt_ksym){ 0x1000, calls[i][0], "", .type = type_of_old };
	symbols[1] = (struct kt_ksym){ 0x2000, calls[i][1], "", .type = 'T' };
	symtab = kt_symtab_new(symbols, 2, NULL);
	is_call = kt_x86_syscall_of(symtab, calls[i][1], &call);
	kt_symtab_free(symtab);
	return is_call ? call.name : "";
}

TEST(a_successor_keeps_its_suffix_without_the_old_call)
{
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
		EXPECT_STREQ(calls[i][2], name_of_successor(i, 'T'));
		EXPECT_STREQ(calls[i][2], name_of_successor(i, 'W'));
	}
}

TEST_HARNESS_MAIN
