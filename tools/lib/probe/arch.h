/* SPDX-License-Identifier: GPL-2.0-only */
/* All that placing a probe needs to know of the processor. */
#ifndef KT_PROBE_ARCH_H
#define KT_PROBE_ARCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KT_MAX_INSTRUCTION	15

struct kt_instruction {
	uint64_t target;	/* of a direct call or jump, or 0 */
	unsigned int size;
	bool padding;
	char text[192];
};

/* The offset in struct pt_regs of a register, and its size, or -1. */
int kt_arch_register(const char *name, size_t length, unsigned int *size);
int kt_arch_stack_register(void);
/* "di, si, ...": all of them, or just those of the arguments. For g_free(). */
char *kt_arch_register_names(bool arguments);

/* Bytes of landing pad that start @code, after which a function's entry is. */
unsigned int kt_arch_landing_pad(const uint8_t *code, size_t size);
bool kt_arch_decode(const uint8_t *code, size_t size, uint64_t address,
		    struct kt_instruction *instruction);

/* Is it what the space between functions is filled with? */
bool kt_arch_is_filler(uint8_t byte);

/* @found gets every value that could refer to an address that is looked for. */
struct kt_reference_search {
	void (*found)(void *context, uint64_t from, uint64_t to);
	void *context;
	/* These start as zeros. */
	uint64_t low, high;
	uint8_t endings[1 << 16];	/* low bits that a reference can lead to */
};

void kt_arch_look_for(struct kt_reference_search *search, uint64_t address);

/* Search @bytes, which lie at @address; data is aligned. Most of what is found is chance. */
typedef void kt_reference_scan(const struct kt_reference_search *search, const uint8_t *bytes,
			       size_t size, uint64_t address);
kt_reference_scan kt_arch_search_code, kt_arch_search_data;

#endif
