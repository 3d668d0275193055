// SPDX-License-Identifier: GPL-2.0-only
/* Numbers and untrusted text, formatted by hand: printf() would take most of show's time. */
#include <stdbool.h>

#include "output.h"

#define DECADE(d)	d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"

static const char pairs[] = DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
			    DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");
static const char hex_digits[] = "0123456789abcdef";

void output_grow(struct output *out, size_t more)
{
	out->capacity = 2 * (out->length + more + 1);
	out->data = g_realloc(out->data, out->capacity);
}

static unsigned int count_digits(uint64_t number)
{
	unsigned int digits = 1;

	for (uint64_t power = 10; digits < 20 && number >= power; power *= 10)
		digits++;
	return digits;
}

void put_padded(struct output *out, uint64_t number, unsigned int width, char fill)
{
	size_t size = count_digits(number);
	char *start, *at;

	size = MAX(size, width);
	start = output_extend(out, size);
	for (at = start + size; number >= 100; number /= 100) {
		at -= 2;
		memcpy(at, pairs + number % 100 * 2, 2);
	}
	*--at = pairs[number * 2 + 1];
	if (number >= 10)
		*--at = pairs[number * 2];
	if (at > start)
		memset(start, fill, at - start);
}

void put_signed(struct output *out, int64_t number)
{
	if (number < 0)
		put_char(out, '-');
	put_unsigned(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static void put_nibbles(struct output *out, const char *prefix, uint64_t number, int count)
{
	char *at;

	put(out, prefix);
	for (at = output_extend(out, count); count--; number >>= 4)
		at[count] = hex_digits[number & 0xf];
}

void put_hex(struct output *out, uint64_t number)
{
	put_nibbles(out, "0x", number, (67 - __builtin_clzll(number | 1)) / 4);
}

size_t text_width(const char *text, size_t length)
{
	const char *end = text + length;
	size_t width = 0;

	for (; text < end && !(*text & 0x80); text++)
		width++;
	for (; text < end; text = g_utf8_next_char(text)) {
		gunichar c = g_utf8_get_char(text);

		width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
	}
	return width;
}

static size_t count_plain(const char *text, size_t length)
{
	size_t i = 0;

	while (i < length && text[i] >= ' ' && text[i] <= '~' && text[i] != '"' && text[i] != '\\')
		i++;
	return i;
}

/* Not controls, nor what reorders text or breaks a line. */
static bool is_harmless(gunichar c)
{
	return g_unichar_isprint(c) && g_unichar_type(c) != G_UNICODE_LINE_SEPARATOR &&
	       g_unichar_type(c) != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void put_json_character(struct output *out, gunichar c)
{
	if (c > 0xffff) {
		put_nibbles(out, "\\u", 0xd800 + ((c - 0x10000) >> 10), 4);
		c = 0xdc00 + (c & 0x3ff);
	}
	put_nibbles(out, "\\u", c, 4);
}

/* Returns how many bytes of @text it took. */
static size_t put_special(struct output *out, const char *text, size_t length, bool json)
{
	static const char named[] = "\"\\\n\r\t", names[] = "\"\\nrt";
	const char *name = memchr(named, *text, sizeof(named) - 1);
	gunichar c = *text ? g_utf8_get_char_validated(text, (gssize)length) : 0;
	bool valid = g_unichar_validate(c);
	size_t size = valid ? (size_t)g_unichar_to_utf8(c, NULL) : 1;

	if (name) {
		put_char(out, '\\');
		put_char(out, names[name - named]);
	} else if (valid && is_harmless(c)) {
		put_bytes(out, text, size);
	} else if (valid && json) {
		put_json_character(out, c);
	} else {
		/* JSON has no way to hold such a byte, so there the escape itself is text. */
		for (size_t i = 0; i < size; i++)
			put_nibbles(out, json ? "\\\\x" : "\\x", (uint8_t)text[i], 2);
	}
	return size;
}

static void escape(struct output *out, const char *text, size_t length, bool json)
{
	while (length) {
		size_t taken = count_plain(text, length);

		if (taken)
			put_bytes(out, text, taken);
		else
			taken = put_special(out, text, length, json);
		text += taken;
		length -= taken;
	}
}

void put_escaped(struct output *out, const char *text, size_t length)
{
	escape(out, text, length, false);
}

void put_prose(struct output *out, const char *text, size_t length)
{
	while (length) {
		size_t taken = 1;

		if (g_ascii_isprint(*text))
			put_char(out, *text);
		else
			taken = put_special(out, text, length, false);
		text += taken;
		length -= taken;
	}
}

void put_json_escaped(struct output *out, const char *text, size_t length)
{
	escape(out, text, length, true);
}
