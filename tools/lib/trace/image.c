// SPDX-License-Identifier: GPL-2.0-only
/* Find things in a ring image by the offsets, lengths and strides of its header. */
#include <string.h>

#include "../error.h"
#include "image.h"

bool kt_is_magic(const void *bytes, const char *inverted)
{
	/* Byte by byte, so that the magic itself is never in our memory. */
	for (int i = 0; i < KTRACE_MAGIC_LEN; i++)
		if ((((const uint8_t *)bytes)[i] ^ (uint8_t)inverted[i]) != 0xff)
			return false;
	return true;
}

static uint8_t *image_bytes(const struct kt_image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset ? image->data + offset : NULL;
}

static void *word_address(const struct kt_image *image, struct kt_word word)
{
	if ((word.length != 4 && word.length != 8) || word.offset % word.length)
		return NULL;
	return image_bytes(image, word.offset, word.length);
}

uint64_t kt_image_read(const struct kt_image *image, struct kt_word word)
{
	void *at = word_address(image, word);

	if (!at)
		return UINT64_MAX;
	/* The image may be live; pairs with the release of the commit counters. */
	return word.length == 4 ? __atomic_load_n((uint32_t *)at, __ATOMIC_ACQUIRE) :
				  __atomic_load_n((uint64_t *)at, __ATOMIC_ACQUIRE);
}

void kt_image_write(struct kt_image *image, struct kt_word word, uint64_t value)
{
	void *at = word_address(image, word);

	if (at && word.length == 4)
		*(uint32_t *)at = value;
	else if (at)
		*(uint64_t *)at = value;
}

struct kt_word kt_image_produced(const struct kt_image *image)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;

	return (struct kt_word){ abi->offset.prod_offset, abi->length.prod_offset };
}

struct kt_word kt_image_consumed(const struct kt_image *image)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;

	return (struct kt_word){ abi->offset.consumed_offset, abi->length.consumed_offset };
}

static uint64_t slot_of(const struct ktrace_crash_abi *abi, uint64_t position)
{
	return position / abi->subbuf_size % abi->num_subbuf;
}

struct kt_word kt_image_commit(const struct kt_image *image, uint64_t position)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;

	return (struct kt_word) {
		slot_of(abi, position) * abi->stride.commit_hot_array +
			abi->offset.commit_hot_array + abi->offset.commit_hot_seq,
		abi->length.commit_hot_seq,
	};
}

struct kt_word kt_image_index(const struct kt_image *image, uint64_t position)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;

	return (struct kt_word) {
		slot_of(abi, position) * abi->stride.buf_wsb_array +
			abi->offset.buf_wsb_array + abi->offset.buf_wsb_id,
		abi->length.buf_wsb_id,
	};
}

uint64_t kt_image_commit_base(const struct kt_image *image, uint64_t position)
{
	return position / image->ring.abi.buf_size * image->ring.abi.subbuf_size;
}

uint8_t *kt_image_subbuf(const struct kt_image *image, uint64_t index)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;
	struct kt_word word = {
		index * abi->stride.sb_array +
			abi->offset.sb_array + abi->offset.sb_array_shmp_offset,
		abi->length.sb_array_shmp_offset,
	};
	uint64_t descriptor = kt_image_read(image, word);

	if (index > abi->num_subbuf || descriptor > image->size)
		return NULL;
	word.offset = descriptor + abi->offset.sb_backend_p_offset;
	word.length = abi->length.sb_backend_p_offset;
	return image_bytes(image, kt_image_read(image, word), abi->subbuf_size);
}

uint8_t *kt_image_slot(const struct kt_image *image, uint64_t position)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;
	uint64_t id = kt_image_read(image, kt_image_index(image, position));

	if (abi->mode == KTRACE_MODE_OVERWRITE)
		id &= (1ULL << 4 * abi->word_size) - 1;
	return kt_image_subbuf(image, id);
}

int kt_image_open(struct kt_image *image, void *data, uint64_t size)
{
	const struct ktrace_crash_abi *abi = &image->ring.abi;

	if (size < sizeof(image->ring) || !kt_is_magic(data, KTRACE_CRASH_MAGIC_INVERTED))
		return kt_fail(EBADMSG, "it does not start with a ring's header");
	image->data = data;
	image->size = size;
	memcpy(&image->ring, data, sizeof(image->ring));

	if (abi->endian != KTRACE_CRASH_ENDIAN || abi->word_size != sizeof(uint64_t))
		return kt_fail(EPROTONOSUPPORT, "it has another byte order or word size");
	if (abi->major || image->ring.image.version != KTRACE_RING_VERSION)
		return kt_fail(EPROTONOSUPPORT,
			       "it has crash ABI %u.%u and ring version %u; this tool reads 0.0 and %u",
			       abi->major, abi->minor, image->ring.image.version,
			       KTRACE_RING_VERSION);
	if (__builtin_popcountll(abi->subbuf_size) != 1 ||
	    __builtin_popcountll(abi->num_subbuf) != 1 ||
	    abi->subbuf_size <= sizeof(struct ktrace_packet) ||
	    abi->num_subbuf > size / abi->subbuf_size ||
	    abi->buf_size != abi->subbuf_size * abi->num_subbuf)
		return kt_fail(EBADMSG, "its sizes do not add up");
	if (!word_address(image, kt_image_produced(image)) ||
	    !word_address(image, kt_image_consumed(image)))
		return kt_fail(EBADMSG, "its positions lie outside it");
	return 0;
}
