/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_IMAGE_H
#define KT_IMAGE_H

#include "source.h"

/* An untrusted ring image, seen through its crash ABI header. */
struct kt_image {
	uint8_t *data;
	uint64_t size;
	bool swapped;			/* it is big-endian */
	struct ktrace_ring ring;	/* a checked copy of its start, with abi in our order */
};

/* A number in an image. One that lies outside reads as all ones, and is never written. */
struct kt_word {
	uint64_t offset;
	uint8_t length;
};

bool kt_is_magic(const void *bytes, const char *inverted);

/* Any tracer's image; only ring.abi means something. */
int kt_image_open_abi(struct kt_image *image, void *data, uint64_t size);
/* One of ktrace's. */
int kt_image_open(struct kt_image *image, void *data, uint64_t size);

uint64_t kt_image_read(const struct kt_image *image, struct kt_word word);
void kt_image_write(struct kt_image *image, struct kt_word word, uint64_t value);

/* Where the writer's positions wrap. */
uint64_t kt_image_word_mask(const struct kt_image *image);

struct kt_word kt_image_produced(const struct kt_image *image);
struct kt_word kt_image_consumed(const struct kt_image *image);
struct kt_word kt_image_commit(const struct kt_image *image, uint64_t position);
struct kt_word kt_image_index(const struct kt_image *image, uint64_t position);

/* The number of the packet at @position. */
uint64_t kt_image_sequence(const struct kt_image *image, uint64_t position);

/* The slot's commit counter when nothing of the packet at @position is committed. */
uint64_t kt_image_commit_base(const struct kt_image *image, uint64_t position);
/* Bytes of that packet; more than a sub-buffer has if the counter is of another lap. */
uint64_t kt_image_committed(const struct kt_image *image, uint64_t position);

/* These return NULL unless the whole sub-buffer is in the image. */
uint8_t *kt_image_subbuf(const struct kt_image *image, uint64_t index);
uint8_t *kt_image_slot(const struct kt_image *image, uint64_t position);

/* Give @trace a stream of the image's packets. Takes @data, for g_free(), even on failure. */
int kt_trace_add_image(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		       uint32_t cpu, void *data, uint64_t size);

/* Give it a stream with nothing but a gap, for a ring that the last error was about. */
void kt_trace_add_lost(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		       uint32_t cpu);

#endif
