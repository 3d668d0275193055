// SPDX-License-Identifier: GPL-2.0-only
/* A system call's function is mostly named as programs know it, and these are the exceptions. */
#include "scan.h"
#include "syscalls.h"

#define ALL	KT_SYSCALL_ARGS

/* The words of struct pt_regs: di, si, dx, r10, r8, r9; and bx, cx, dx, si, di, bp. */
#define WORDS_64	0x0809070c0d0eULL
#define WORDS_32	0x040e0d0c0b05ULL

struct rename {
	const char *function, *name;
	const char *like;	/* NULL for the function's own */
	unsigned int nr_alike;
};

static const struct rename renames_64[] = {
	{ "newstat", "stat", NULL, ALL }, { "newfstat", "fstat", NULL, ALL },
	{ "newlstat", "lstat", NULL, ALL }, { "newuname", "uname", NULL, ALL },
	{ "sendfile64", "sendfile", NULL, ALL }, { "umount", "umount2", NULL, ALL },
	/* These exist for 32-bit programs alone. */
	{ .function = "stat" }, { .function = "fstat" }, { .function = "lstat" },
	{ .function = "uname" }, { .function = "olduname" }, {},
};

/* A 64-bit argument takes two registers, so only those before it are alike. */
static const struct rename renames_32[] = {
	{ "newstat", "stat", NULL, ALL },
	{ "newfstat", "fstat", NULL, ALL },
	{ "newlstat", "lstat", NULL, ALL },
	{ "newuname", "uname", NULL, ALL },
	{ "umount", "umount2", NULL, ALL },
	{ "oldumount", "umount", "umount", 1 },
	{ "stat", "oldstat", "newstat", ALL },
	{ "fstat", "oldfstat", "newfstat", ALL },
	{ "lstat", "oldlstat", "newlstat", ALL },
	{ "uname", "olduname", "newuname", ALL },
	{ "olduname", "oldolduname", "newuname", ALL },
	{ "llseek", "_llseek", "lseek", 1 },
	{ "old_getrlimit", "getrlimit", "getrlimit", ALL },
	{ "getrlimit", "ugetrlimit", NULL, ALL },
	{ "old_select", "select", NULL, 0 },
	{ "select", "_newselect", NULL, ALL },
	{ "old_readdir", "readdir", "getdents", ALL },
	{ "mmap_pgoff", "mmap2", "mmap", 5 },
	{ "ia32_mmap", "mmap", NULL, 0 },
	{ "ia32_clone", "clone", "clone", 3 },
	{ "ia32_stat64", "stat64", "newstat", ALL },
	{ "ia32_lstat64", "lstat64", "newlstat", ALL },
	{ "ia32_fstat64", "fstat64", "newfstat", ALL },
	{ "ia32_fstatat64", "fstatat64", "newfstatat", ALL },
	{ "ia32_pread64", "pread64", "pread64", 3 },
	{ "ia32_pwrite64", "pwrite64", "pwrite64", 3 },
	{ "ia32_truncate64", "truncate64", "truncate", 1 },
	{ "ia32_ftruncate64", "ftruncate64", "ftruncate", 1 },
	{ "ia32_readahead", "readahead", "readahead", 1 },
	{ "ia32_fadvise64", "fadvise64", "fadvise64", 1 },
	{ "ia32_fadvise64_64", "fadvise64_64", "fadvise64", 1 },
	{ "ia32_sync_file_range", "sync_file_range", "sync_file_range", 1 },
	{ "ia32_fallocate", "fallocate", "fallocate", 2 },
	{ "fanotify_mark", "fanotify_mark", NULL, 2 },
	{ "fcntl64", "fcntl64", "fcntl", ALL },
	{ "sendfile", "sendfile", "sendfile64", ALL },
	{ "statfs64", "statfs64", "statfs", 1 },
	{ "fstatfs64", "fstatfs64", "fstatfs", 1 },
	{ "time32", "time", "time", ALL },
	{ "time", "time", NULL, ALL },
	{ "utime", "utime", NULL, ALL },
	{ "io_pgetevents", "io_pgetevents", NULL, ALL },
	{},
};

/* Its address; 0 if there is none, or just a weak one that stands in for it. */
static uint64_t find_function(const struct kt_symtab *symtab, const char *prefix, const char *name,
			      const char *suffix)
{
	g_autofree char *whole = g_strconcat(prefix, name, suffix, NULL);
	const struct kt_ksym *symbol = kt_symtab_find(symtab, "", whole);

	return symbol && g_ascii_tolower(symbol->type) == 't' ? symbol->address : 0;
}

/* Do 32-bit programs get a compat function in its place? These two are for x32 alone. */
static bool has_compat(const struct kt_symtab *symtab, const char *name)
{
	return find_function(symtab, "__ia32_compat_sys_", name, "") &&
	       strcmp(name, "epoll_pwait") != 0 && strcmp(name, "sendfile64") != 0;
}

static void set_names(struct kt_syscall *call, const char *stem, size_t length, const char *suffix)
{
	g_autofree char *like = g_strndup(stem, length), *name = g_strconcat(like, suffix, NULL);

	call->name = g_intern_string(name);
	call->like = g_intern_string(like);
}

/*
 * The call with 16-bit ids or a 32-bit time has kept the plain name, and its successor has a
 * suffix. A kernel that is built without the old call has a weak function for it.
 */
static void name_32(const struct kt_symtab *symtab, const char *function, struct kt_syscall *call)
{
	static const char *const suffixes[][3] = {
		/* Of the old function, of the new one, and of the new call. */
		{ "16", "", "32" },
		{ "_time32", "", "_time64" },
		{ "_time32", "_time64", "_time64" },
		{ "32", "", "64" },
	};
	size_t length = strlen(function);

	set_names(call, function, length, "");
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		const char *old = suffixes[i][0], *new = suffixes[i][1];
		g_autofree char *older = g_strconcat("__ia32_sys_", function, old, NULL);

		if (g_str_has_suffix(function, old)) {
			set_names(call, function, length - strlen(old), "");
			return;
		}
		if (*new ? g_str_has_suffix(function, new) : !!kt_symtab_find(symtab, "", older)) {
			set_names(call, function, length - strlen(new), suffixes[i][2]);
			return;
		}
	}
}

bool kt_x86_syscall_of(const struct kt_symtab *symtab, const char *symbol, struct kt_syscall *call)
{
	const struct rename *rename = renames_32;

	*call = (struct kt_syscall){ .nr_alike = ALL, .word_size = sizeof(uint32_t),
				     .words = WORDS_32 };
	if (kt_scan(&symbol, "__x64_sys_")) {
		rename = renames_64;
		call->word_size = sizeof(uint64_t);
		call->words = WORDS_64;
		set_names(call, symbol, strlen(symbol), "");
	} else if (kt_scan(&symbol, "__ia32_compat_sys_") ||
		   (kt_scan(&symbol, "__ia32_sys_") && !has_compat(symtab, symbol))) {
		name_32(symtab, symbol, call);
	} else {
		return false;
	}
	/* As getuid and getuid32. */
	call->checks_abi = find_function(symtab, "__ia32_sys_", symbol, "16") &&
			   find_function(symtab, "__ia32_sys_", symbol, "") ==
			   find_function(symtab, "__x64_sys_", symbol, "");
	while (rename->function && strcmp(rename->function, symbol) != 0)
		rename++;
	if (rename->function) {
		call->name = rename->name;
		call->like = rename->like ?: rename->function;
		call->nr_alike = rename->nr_alike;
	}
	return call->name && !strchr(symbol, '.') && strcmp(symbol, "ni_syscall") != 0;
}
