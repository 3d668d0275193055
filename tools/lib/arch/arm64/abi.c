// SPDX-License-Identifier: GPL-2.0-only
/* AAPCS64, without the floating point that the kernel never passes; and the system calls. */
#include "abi.h"
#include "scan.h"

#define REGISTER_WORDS	8
#define MAX_DEPTH	32
#define ALL		KT_SYSCALL_ARGS
/* x0 to x5, for 32-bit programs too. */
#define SYSCALL_WORDS	0x050403020100ULL

static unsigned int words_of(const struct btf *btf, uint32_t id)
{
	return (MAX(btf__resolve_size(btf, id), 0) + 7) / 8;
}

/* Is it an __int128, or wrapped around one? btf__align_of() never gives more than 8. */
static bool is_quad(const struct btf *btf, uint32_t id)
{
	for (int depth = 0; depth < MAX_DEPTH && btf__resolve_size(btf, id) == 16; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

		if (!type || btf_is_int(type))
			return type;
		id = btf_is_array(type) ? btf_array(type)->type : 0;
		for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++)
			if (btf__resolve_size(btf, btf_members(type)[i].type) == 16)
				id = btf_members(type)[i].type;
	}
	return false;
}

void kt_arm64_lay_out_call(const struct btf *btf, const struct btf_type *prototype,
			   struct kt_call_layout *layout)
{
	unsigned int next = 0;

	/* The address of a large result comes in x8, and the function need not keep it. */
	*layout = (struct kt_call_layout){ .result_is_lost = words_of(btf, prototype->type) > 2 };
	for (int i = 0; i < MIN(btf_vlen(prototype), KTRACE_MAX_ARG_WORDS); i++) {
		uint32_t id = btf_params(prototype)[i].type;
		unsigned int words = words_of(btf, id);

		if (words > 2) {
			layout->by_address |= 1ULL << i;
			words = 1;
		} else if (is_quad(btf, id)) {
			next += next % 2;
		}
		/* A value is never split, and no later one takes the register that it left. */
		if (next < REGISTER_WORDS && next + words > REGISTER_WORDS)
			next = REGISTER_WORDS;
		layout->words[i] = next;
		next += words;
	}
	layout->nr_words = next;
}

/* A 64-bit argument of a 32-bit program takes two registers, so only those before it are alike. */
static const struct rename {
	const char *function, *name, *like;
	unsigned int nr_alike;
} renames[] = {
	{ "newstat", "stat", "newstat", ALL },
	{ "newfstat", "fstat", "newfstat", ALL },
	{ "newlstat", "lstat", "newlstat", ALL },
	{ "newuname", "uname", "newuname", ALL },
	{ "sendfile64", "sendfile", "sendfile64", ALL },
	{ "umount", "umount2", "umount", ALL },
	{ "fadvise64_64", "fadvise64", "fadvise64_64", ALL },
	{ "arm64_personality", "personality", "arm64_personality", ALL },
	{ "aarch32_statfs64", "statfs64", "statfs", 1 },
	{ "aarch32_fstatfs64", "fstatfs64", "fstatfs", 1 },
	{ "aarch32_mmap2", "mmap2", "mmap", 5 },
	{ "aarch32_pread64", "pread64", "pread64", 3 },
	{ "aarch32_pwrite64", "pwrite64", "pwrite64", 3 },
	{ "aarch32_truncate64", "truncate64", "truncate", 1 },
	{ "aarch32_ftruncate64", "ftruncate64", "ftruncate", 1 },
	{ "aarch32_readahead", "readahead", "readahead", 1 },
	{ "aarch32_fadvise64_64", "arm_fadvise64_64", "fadvise64_64", 1 },
	{ "aarch32_sync_file_range2", "arm_sync_file_range", "sync_file_range", 1 },
	{ "aarch32_fallocate", "fallocate", "fallocate", 2 },
	{},
};

/* A 32-bit program's call that has no compat function goes to the native one, by its name. */
bool kt_arm64_syscall_of(const struct kt_symtab *symtab, const char *symbol,
			 struct kt_syscall *call)
{
	const struct rename *rename = renames;

	*call = (struct kt_syscall){
		.nr_alike = ALL, .word_size = sizeof(uint64_t), .words = SYSCALL_WORDS,
	};
	if (kt_scan(&symbol, "__arm64_compat_sys_"))
		call->word_size = sizeof(uint32_t);
	else if (!kt_scan(&symbol, "__arm64_sys_"))
		return false;
	while (rename->function && strcmp(rename->function, symbol) != 0)
		rename++;
	call->name = rename->name ?: g_intern_string(symbol);
	call->like = rename->like ?: call->name;
	if (rename->function)
		call->nr_alike = rename->nr_alike;
	if (call->word_size < sizeof(uint64_t) && !strcmp(symbol, "fanotify_mark"))
		call->nr_alike = 2;
	return !strchr(symbol, '.') && strcmp(symbol, "ni_syscall") != 0;
}
