// SPDX-License-Identifier: GPL-2.0-only
#include <linux/btf.h>
#include <string.h>

#include "error.h"
#include "image_search.h"

#define MAX_IMAGE	(256 << 20)
#define MAX_PATTERN	32
/* The tables are aligned to 8 bytes, and on arm64 before 4.20 to 256. */
#define MAX_PADDING	256
#define MAX_TOKEN_BYTES	4096
#define MAX_NAME_BYTES	(32 << 20)
/* kallsyms_relative_base is the address of a symbol at most so far before _stext. */
#define MAX_HEAD	(2 << 20)
#define MAX_TRIES	64
#define WORD		sizeof(uint64_t)

bool kt_image_bounds(const struct kt_space *space, uint64_t *start, uint64_t *end)
{
	/* That variable is in .data, which comes later. */
	return !kt_vmcoreinfo(space, "SYMBOL(_stext)", start) &&
	       !kt_vmcoreinfo(space, "SYMBOL(init_uts_ns)", end) && *start < *end &&
	       *end - *start <= MAX_IMAGE && *end < *end + MAX_IMAGE;
}

uint64_t kt_search_image(const struct kt_space *space, uint64_t from, const void *bytes,
			 size_t size)
{
	/* Each page follows the end of the one before it. */
	char window[MAX_PATTERN + KT_MIN_PAGE_SIZE] = { 0 };
	uint64_t start, end;

	if (!kt_image_bounds(space, &start, &end))
		return 0;
	from = MAX(from, start);
	for (uint64_t page = from - from % KT_MIN_PAGE_SIZE; page < end; page += KT_MIN_PAGE_SIZE) {
		size_t skip = page <= from ? MAX_PATTERN + from - page : MAX_PATTERN + 1 - size;
		const char *found;

		memcpy(window, window + KT_MIN_PAGE_SIZE, MAX_PATTERN);
		if (!kt_space_read(space, page, window + MAX_PATTERN, KT_MIN_PAGE_SIZE))
			memset(window, 0, sizeof(window));
		found = memmem(window + skip, sizeof(window) - skip, bytes, size);
		if (found && page + (found - window) - MAX_PATTERN >= from)
			return page + (found - window) - MAX_PATTERN;
	}
	return 0;
}

/* Each digit is the token of its own number, and the index that follows the tokens says where. */
static bool find_tokens(const struct kt_space *space, uint64_t digits,
			struct kt_kallsyms_places *at)
{
	uint16_t index['9' + 1];

	for (uint64_t place = digits & ~3ULL; place < digits + MAX_TOKEN_BYTES; place += 4) {
		int digit = '0';

		if (!kt_space_read(space, place, index, sizeof(index)) || index[0] || !index['0'])
			continue;
		while (digit < '9' && index[digit + 1] == index[digit] + 2)
			digit++;
		at->token_index = place;
		at->token_table = digits - index['0'];
		if (digit == '9')
			return true;
	}
	return false;
}

/* The first word from @address on, going by @step bytes, that is not padding. */
static uint64_t skip_padding(const struct kt_space *space, uint64_t address, int64_t step)
{
	uint32_t word = 0;

	for (int i = 0; i < MAX_PADDING / 4 && kt_space_read(space, address, &word, sizeof(word)) &&
	     !word; i++)
		address += step;
	return address;
}

/* Before the tokens lie the offsets, their base, their count, the names and some indexes. */
static bool find_names(const struct kt_space *space, uint64_t stext, struct kt_kallsyms_places *at)
{
	uint64_t place = at->token_table & ~(WORD - 1), base;
	uint32_t count;

	for (; at->token_table - place < MAX_NAME_BYTES && kt_space_word(space, place, &base);
	     place -= WORD) {
		if (stext - base > MAX_HEAD)
			continue;
		at->relative_base = place;
		at->num_syms = skip_padding(space, place + WORD, WORD);
		at->names = skip_padding(space, at->num_syms + WORD, WORD);
		if (!kt_space_read(space, at->num_syms, &count, sizeof(count)) ||
		    count > KT_MAX_KALLSYMS || count > at->token_table - at->names)
			continue;
		at->offsets = skip_padding(space, place - 4, -4) + 4 - 4ULL * count;
		return true;
	}
	return false;
}

int kt_search_kallsyms(const struct kt_space *space, struct kt_kallsyms_places *at)
{
	char digits[2 * 10] = { 0 };
	uint64_t stext, end, found = 0;

	for (size_t i = 0; i < sizeof(digits) / 2; i++)
		digits[2 * i] = (char)('0' + i);
	for (int i = 0; i < MAX_TRIES && kt_image_bounds(space, &stext, &end); i++) {
		found = kt_search_image(space, found + 1, digits, sizeof(digits));
		if (!found)
			break;
		if (find_tokens(space, found, at) && find_names(space, stext, at))
			return 0;
	}
	return kt_fail(ENODATA, "VMCOREINFO does not name kallsyms, and it is not found in the kernel's image");
}

/* BPF programs that are built in have BTF too, but far less. */
uint64_t kt_search_btf(const struct kt_space *space, uint64_t *size)
{
	struct btf_header header = { BTF_MAGIC, BTF_VERSION, 0, sizeof(header), 0, 0, 0, 0 };
	const struct btf_header start = header;
	uint64_t found = 0;

	for (int i = 0; i < MAX_TRIES; i++) {
		found = kt_search_image(space, found + 1, &start,
					offsetof(struct btf_header, type_len));
		if (!found || !kt_space_read(space, found, &header, sizeof(header)))
			break;
		*size = (uint64_t)header.hdr_len + header.str_off + header.str_len;
		if (header.str_off == header.type_len && header.type_len > 100000)
			return found;
	}
	return 0;
}
