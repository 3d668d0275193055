/* SPDX-License-Identifier: GPL-2.0-only */
/* All that depends on the processor: one table for each architecture. */
#ifndef KT_ARCH_H
#define KT_ARCH_H

#include <glib.h>
#include <ktrace/extension.h>
#include <libktrace/info.h>

#include "kernel/object.h"
#include "kernel/virtual.h"
#include "operation.h"

#define KT_MAX_INSTRUCTION	15
/* A stack of 16 KiB has room for no more. */
#define KT_MAX_BACKTRACE	2048

/* The note of a backtrace that has no frames for that reason. */
#define KT_IN_USER_MODE		"it was in user mode"

struct kt_instruction {
	uint64_t target;	/* of a direct call or jump, or 0 */
	unsigned int size;
	bool padding;
	char text[192];
};

/* @found gets every value that could refer to an address that is looked for. */
struct kt_reference_search {
	void (*found)(void *context, uint64_t from, uint64_t to);
	void *context;
	/* These start as zeros. */
	uint64_t low, high;
	uint8_t endings[1 << 16];	/* low bits that a reference can lead to */
};

/* Search @bytes, which lie at @address; data is aligned. Most of what is found is chance. */
typedef void kt_reference_scan(const struct kt_reference_search *search, const uint8_t *bytes,
			       size_t size, uint64_t address);

/* In writable data only whole pointers count. Its random words would pass for offsets. */
static inline void kt_search_pointers(const struct kt_reference_search *search,
				      const uint8_t *bytes, size_t size, uint64_t address)
{
	const uint64_t *words = (const void *)bytes;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (words[i] - search->low < search->high - search->low)
			search->found(search->context, address + i * sizeof(*words), words[i]);
}

/* What a function starts with. */
enum kt_site {
	KT_SITE_NONE,
	KT_SITE_IDLE,		/* ftrace's nop */
	KT_SITE_UNSURE,		/* what ftrace or a kprobe may have put there */
};

/* Where the calling convention puts a function's values. */
struct kt_call_layout {
	bool result_in_memory;		/* its address is what is returned, */
	bool result_is_lost;		/* or else is in no register by then */
	uint64_t by_address;		/* bit N: parameter N is the address of a copy */
	unsigned int nr_words;		/* up to the last that is taken */
	/* The first word of each parameter, as KTRACE_SRC_ARGUMENT counts them. */
	unsigned int words[KTRACE_MAX_ARG_WORDS];
};

#define KT_SYSCALL_ARGS	6

/* A system call of one ABI. Its strings last for ever. */
struct kt_syscall {
	const char *name;		/* as programs know it */
	const char *like;		/* the native function whose arguments it has */
	unsigned int nr_alike;		/* and how many of the first */
	unsigned int word_size;
	bool checks_abi;		/* its function serves another ABI, under another name */
	uint64_t words;			/* for KTRACE_EXT_SYSCALL */
};

/* For placing probes. */
struct kt_code_ops {
	/* The offset in struct pt_regs of a register, and its size; or -1. */
	int (*find_register)(const char *name, size_t length, unsigned int *size);
	int (*stack_register)(void);
	/* That of the upper half of a result of two words. */
	int (*second_result_register)(void);
	/* Is @symbol the function of a system call? */
	bool (*syscall_of)(const struct kt_symtab *symtab, const char *symbol,
			   struct kt_syscall *call);
	void (*lay_out_call)(const struct btf *btf, const struct btf_type *prototype,
			     struct kt_call_layout *layout);
	/* "di, si, ...": all of them, or just those of the arguments. For g_free(). */
	char *(*register_names)(bool arguments);
	/* Bytes of landing pad that start @code, after which a function's entry is. */
	unsigned int (*landing_pad)(const uint8_t *code, size_t size);
	enum kt_site (*ftrace_site)(const uint8_t *code, size_t size);
	bool (*decode)(const uint8_t *code, size_t size, uint64_t address,
		       struct kt_instruction *instruction);
	/* The state of the frame at @address, in a kernel with frame pointers. */
	enum ktrace_frame (*frame_at)(const struct kt_space *space, const struct kt_symtab *symtab,
				      uint64_t address);
	/* Is it what the __pfx_ before a function is filled with? NULL if there is none. */
	bool (*is_filler)(uint8_t byte);
	void (*look_for)(struct kt_reference_search *search, uint64_t address);
	kt_reference_scan *search_code, *search_tables;
};

struct kt_frame {
	uint64_t address;
	bool exact;		/* not a return address */
	uint64_t sp;
	uint64_t registers;	/* the pt_regs that an interrupt or a trap saved of it; or 0 */
};

struct kt_register {
	const char *name;
	size_t offset;		/* in struct pt_regs */
};

/* For backtraces. */
struct kt_unwind_ops {
	/* The bytes of an NT_PRSTATUS note, and where in it a struct pt_regs starts. */
	size_t prstatus_size, prstatus_registers;
	/* Those that an oops shows. A NULL name ends them. */
	const struct kt_register *registers;
	/*
	 * Returns an unwinder, which @kernel must outlive. @modules has a struct
	 * ktrace_module_info for each text. If the kernel's tables cannot be used, a note
	 * says so and each backtrace ends at its first frame.
	 */
	void *(*open)(struct kt_kernel *kernel, const GArray *modules);
	void (*close)(void *unwinder);
	/*
	 * Append a CPU's frames, innermost first.
	 * Returns NULL if they are whole and sure, or else a note for g_free().
	 */
	char *(*unwind)(void *unwinder, const void *prstatus, uint32_t cpu, GArray *frames);
	/* Likewise for the task_struct of one that is on no CPU. */
	char *(*unwind_task)(void *unwinder, struct kt_object task, GArray *frames);
};

struct kt_arch {
	const char *name;		/* as uname -m */
	const char *vmcoreinfo_key;	/* that only its kernels have */
	struct kt_paging paging;
	const struct kt_code_ops *code;
	const struct kt_operation_ops *operations;
	const struct kt_unwind_ops *unwind;
};

#endif
