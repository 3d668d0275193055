/* SPDX-License-Identifier: GPL-2.0-only */
/* A buffer to format into. These run many times an event, so they are inline. */
#ifndef KTRACECTL_OUTPUT_H
#define KTRACECTL_OUTPUT_H

#include <stdint.h>
#include <string.h>
#include <glib.h>

struct output {
	char *data;
	size_t length;
	size_t capacity;
};

void output_grow(struct output *out, size_t more);

/* Make the output @size bytes longer, for the caller to fill. */
static inline char *output_extend(struct output *out, size_t size)
{
	if (G_UNLIKELY(out->capacity - out->length <= size))
		output_grow(out, size);
	out->length += size;
	return out->data + out->length - size;
}

static inline void put_bytes(struct output *out, const void *bytes, size_t size)
{
	memcpy(output_extend(out, size), bytes, size);
}

static inline void put(struct output *out, const char *text)
{
	put_bytes(out, text, strlen(text));
}

static inline void put_char(struct output *out, char c)
{
	*output_extend(out, 1) = c;
}

/* At least @width characters, padded on the left with @fill. */
void put_padded(struct output *out, uint64_t number, unsigned int width, char fill);
void put_signed(struct output *out, int64_t number);
void put_hex(struct output *out, uint64_t number);

static inline void put_unsigned(struct output *out, uint64_t number)
{
	put_padded(out, number, 0, 0);
}

/* The columns that escaped text takes in a terminal. */
size_t text_width(const char *text, size_t length);

/* Untrusted bytes, made harmless for a terminal or for the inside of a JSON string. */
void put_escaped(struct output *out, const char *text, size_t length);
void put_json_escaped(struct output *out, const char *text, size_t length);
/* As put_escaped(), for a message that has quotes and backslashes of its own. */
void put_prose(struct output *out, const char *text, size_t length);

#endif
