/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The LTTng crash ABI: the first bytes of every ring image. */
#ifndef _UAPI_KTRACE_CRASH_ABI_H
#define _UAPI_KTRACE_CRASH_ABI_H

#include <linux/types.h>

#define KTRACE_MAGIC_LEN	16

/*
 * Programs hold each magic only XORed with 0xff, so that a scan of memory
 * finds rings and catalogs and not the programs that know of them.
 */
#define KTRACE_CRASH_MAGIC_INVERTED \
	"\xe8\x84\x0e\x88\x40\xe8\x84\x0e\x88\x40\xe8\x84\x0e\x88\x40\xe8"

/**
 * ktrace_write_magic() - spell out a magic
 * @to: receives %KTRACE_MAGIC_LEN bytes
 * @inverted: one of the *_MAGIC_INVERTED strings
 */
static inline void ktrace_write_magic(__u8 *to, const char *inverted)
{
	int i;

	/* Hide the string from the compiler, which would fold the XOR into it. */
	__asm__("" : "+r" (inverted));
	for (i = 0; i < KTRACE_MAGIC_LEN; i++)
		to[i] = inverted[i] ^ 0xff;
}

#define KTRACE_CRASH_ABI_LEN	256
#define KTRACE_CRASH_ENDIAN	0x1234

/**
 * enum ktrace_crash_layout - whose ring it is
 * @KTRACE_CRASH_LAYOUT_UST: a user-space tracer's; lttng-crash reads only these
 * @KTRACE_CRASH_LAYOUT_KERNEL: a kernel tracer's
 */
enum ktrace_crash_layout {
	KTRACE_CRASH_LAYOUT_UST,
	KTRACE_CRASH_LAYOUT_KERNEL,
};

/**
 * enum ktrace_mode - what a full ring does
 * @KTRACE_MODE_OVERWRITE: replace its oldest sub-buffer
 * @KTRACE_MODE_DISCARD: drop the new event
 */
enum ktrace_mode {
	KTRACE_MODE_OVERWRITE,
	KTRACE_MODE_DISCARD,
};

/**
 * struct ktrace_crash_abi - where a ring keeps its positions and packets
 * @magic: %KTRACE_CRASH_MAGIC_INVERTED, inverted
 * @mmap_length: size of the whole image
 * @endian: %KTRACE_CRASH_ENDIAN; all fields are in the writer's byte order
 * @major: ABI version; ktrace writes 0.0
 * @minor: ABI version
 * @word_size: the writer's word, in bytes
 * @layout_type: &enum ktrace_crash_layout
 * @offset: where each field is: arrays and positions from the start of the
 *	image, the others from the start of their element or packet
 * @length: size of each field, in bytes
 * @stride: size of an element of each array
 * @buf_size: @subbuf_size times @num_subbuf
 * @subbuf_size: a power of two
 * @num_subbuf: the writer's sub-buffers, a power of two
 * @mode: &enum ktrace_mode
 */
struct ktrace_crash_abi {
	__u8 magic[KTRACE_MAGIC_LEN];
	__u64 mmap_length;
	__u16 endian;
	__u16 major;
	__u16 minor;
	__u8 word_size;
	__u8 layout_type;
	struct {
		__u32 prod_offset;
		__u32 consumed_offset;
		__u32 commit_hot_array;
		__u32 commit_hot_seq;
		__u32 buf_wsb_array;
		__u32 buf_wsb_id;
		__u32 sb_array;
		__u32 sb_array_shmp_offset;
		__u32 sb_backend_p_offset;
		__u32 content_size;
		__u32 packet_size;
	} offset;
	struct {
		__u8 prod_offset;
		__u8 consumed_offset;
		__u8 commit_hot_seq;
		__u8 buf_wsb_id;
		__u8 sb_array_shmp_offset;
		__u8 sb_backend_p_offset;
		__u8 content_size;
		__u8 packet_size;
	} length;
	struct {
		__u32 commit_hot_array;
		__u32 buf_wsb_array;
		__u32 sb_array;
	} stride;
	__u64 buf_size;
	__u64 subbuf_size;
	__u64 num_subbuf;
	__u32 mode;
	/* private: */
	__u8 reserved[KTRACE_CRASH_ABI_LEN - 124];
};

#endif
