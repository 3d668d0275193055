// SPDX-License-Identifier: GPL-2.0-only
/* Check a probe's fetches when it is added, and carry them out when it is hit. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch.h"
#include "compat/compat.h"
#include "error.h"
#include "fetch.h"
#include "modules.h"

/* Most strings end within one such read. It never crosses a page. */
#define STRING_CHUNK	128

static bool is_string(const struct ktrace_fetch *fetch)
{
	return fetch->type == KTRACE_TYPE_STRING;
}

/* Its least size in a record: that with empty strings. */
static size_t fetch_size(const struct ktrace_fetch *fetch)
{
	size_t count = fetch->count ?: 1;

	return is_string(fetch) ? 2 * count : !!fetch->nr_derefs + fetch->size * count;
}

/* The offset among a hit's words of a plain fetch, or -1 for any other. */
int fetch_plain_word(const struct probe *probe, unsigned int index)
{
	const struct ktrace_fetch *fetch = &probe->entry->fetches[index];

	return fetch->nr_derefs || fetch->bit_width ? -1 : probe->words[index];
}

/* @word is the fetch's in probe->words. */
static u64 source_value(const struct ktrace_fetch *fetch, int word, const void *words,
			struct pt_regs *regs)
{
	if (word >= 0)
		return *(const u64 *)(words + word);
	switch (fetch->source) {
	case KTRACE_SRC_REGISTER:
		return regs_get_register(regs, fetch->operand) &
		       (arch_is_selector(fetch->operand) ? U16_MAX : U64_MAX);
	case KTRACE_SRC_ARGUMENT:
		return regs_get_kernel_argument(regs, fetch->operand);
	case KTRACE_SRC_COMM:
		return (unsigned long)current->comm;
	case KTRACE_SRC_TID:
		return current->pid;
	case KTRACE_SRC_PID:
		return current->tgid;
	case KTRACE_SRC_CPU:
		return raw_smp_processor_id();
	default:
		return fetch->operand;
	}
}

static u64 take_bits(const struct ktrace_fetch *fetch, u64 value)
{
	if (!fetch->bit_width)
		return value;
	value <<= 64 - fetch->bit_offset - fetch->bit_width;
	if (fetch->type == KTRACE_TYPE_SIGNED)
		return (s64)value >> (64 - fetch->bit_width);
	return value >> (64 - fetch->bit_width);
}

/* The value of a fetch that reads no memory. Bits beyond its size are left in. */
u64 fetch_direct(const struct probe *probe, unsigned int index, const void *words,
		 struct pt_regs *regs)
{
	const struct ktrace_fetch *fetch = &probe->entry->fetches[index];

	return take_bits(fetch, source_value(fetch, probe->words[index], words, regs));
}

static bool read_memory(void *to, unsigned long address, size_t size, bool user)
{
	if (user || address < TASK_SIZE_MAX)
		return !copy_from_user_nofault(to, (const void __user *)address, size);
	return !copy_from_kernel_nofault(to, (const void *)address, size);
}

/* Follow the pointers of @fetch, from its source in @address to where its value is. */
static bool locate(const struct ktrace_fetch *fetch, unsigned long *address)
{
	unsigned int i;

	*address += fetch->offsets[0];
	for (i = 1; i < fetch->nr_derefs; i++) {
		if (!read_memory(address, *address, sizeof(*address), fetch->user & BIT(i - 1)))
			return false;
		*address += fetch->offsets[i];
	}
	return true;
}

/* Read at most @limit characters, and one byte more to see if that was all. */
static enum ktrace_value_state read_string(char *to, unsigned long address, bool user,
					   size_t limit, size_t *length)
{
	size_t step, found;

	for (*length = 0; *length <= limit; *length += step) {
		step = min3(limit + 1 - *length, (size_t)STRING_CHUNK,
			    PAGE_SIZE - offset_in_page(address + *length));
		if (!read_memory(to + *length, address + *length, step, user)) {
			*length = 0;
			return KTRACE_VALUE_FAULT;
		}
		found = strnlen(to + *length, step);
		if (found < step) {
			*length += found;
			return KTRACE_VALUE_OK;
		}
	}
	*length = limit;
	return KTRACE_VALUE_CUT;
}

static u8 *fetch_strings(const struct ktrace_fetch *fetch, u8 *to, bool located,
			 unsigned long address, size_t *room)
{
	bool user = fetch->user & BIT(fetch->nr_derefs - 1);
	size_t longest = fetch->max_length ?: KTRACE_MAX_STRING;
	unsigned int i;

	for (i = 0; i < (fetch->count ?: 1); i++) {
		enum ktrace_value_state state = KTRACE_VALUE_FAULT;
		size_t limit = min(longest, *room), length = 0;
		unsigned long string = address;

		if (located && !fetch->count)
			state = read_string(to + 1, string, user, limit, &length);
		else if (located && read_memory(&string, address + i * sizeof(string),
						sizeof(string), user))
			state = read_string(to + 1, string, fetch->user & BIT(fetch->nr_derefs),
					    limit, &length);
		/* A character array that is full needs no NUL. */
		if (state == KTRACE_VALUE_CUT && fetch->max_length && length == longest)
			state = KTRACE_VALUE_OK;
		to[0] = state;
		to[1 + length] = 0;
		to += 2 + length;
		*room -= length;
	}
	return to;
}

/* The payload has a word to spare, so an integer is stored whole, low bytes first. */
static u8 *put_integer(u8 *to, u64 value, size_t size)
{
	put_unaligned_le64(value, to);
	return to + size;
}

static u8 *fetch_integers(const struct ktrace_fetch *fetch, u8 *to, bool located,
			  unsigned long address)
{
	size_t size = fetch->size * (fetch->count ?: 1);

	if (located &&
	    read_memory(to + 1, address, size, fetch->user & BIT(fetch->nr_derefs - 1))) {
		to[0] = KTRACE_VALUE_OK;
		if (fetch->bit_width)
			put_integer(to + 1, take_bits(fetch, get_unaligned_le64(to + 1)), size);
	} else {
		to[0] = KTRACE_VALUE_FAULT;
		memset(to + 1, 0, size);
	}
	return to + 1 + size;
}

/* Append all values to the payload in @scratch. Its size does not count the hidden ones. */
void fetch_all(const struct probe *probe, const void *words, struct pt_regs *regs,
	       struct scratch *scratch)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	u8 *to = scratch->payload + scratch->size;
	size_t room = probe->string_room;
	unsigned long value;
	unsigned int i;
	bool located;

	for (i = 0; i < entry->nr_fetches; i++) {
		const struct ktrace_fetch *fetch = &entry->fetches[i];

		scratch->offsets[i] = to - scratch->payload;
		value = source_value(fetch, probe->words[i], words, regs);
		if (!fetch->nr_derefs) {
			to = put_integer(to, take_bits(fetch, value), fetch->size);
		} else {
			located = locate(fetch, &value);
			to = is_string(fetch) ? fetch_strings(fetch, to, located, value, &room) :
						fetch_integers(fetch, to, located, value);
		}
		if (!fetch->hidden)
			scratch->size = to - scratch->payload;
	}
}

static bool source_valid(const struct ktrace_fetch *fetch, const struct attach_ops *ops)
{
	if (fetch->source >= BITS_PER_TYPE(ops->sources) || !(ops->sources & BIT(fetch->source)))
		return false;
	if (fetch->source == KTRACE_SRC_REGISTER)
		return fetch->operand <= MAX_REG_OFFSET && IS_ALIGNED(fetch->operand, sizeof(long));
	return fetch->source != KTRACE_SRC_ARGUMENT || fetch->operand < KTRACE_MAX_ARGS;
}

/* What ktrace_fetch_check() leaves out, as no reader depends on it. */
static bool bits_valid(const struct ktrace_fetch *fetch)
{
	return fetch->hidden <= 1 && !fetch->reserved && !(fetch->count && fetch->bit_width) &&
	       fetch->bit_offset + fetch->bit_width <= fetch->size * 8 &&
	       (fetch->type != KTRACE_TYPE_SYMBOL || fetch->size == sizeof(u64));
}

static int fetch_check(const struct probe *probe, unsigned int index,
		       struct netlink_ext_ack *extack)
{
	const struct ktrace_fetch *fetches = probe->entry->fetches, *fetch = &fetches[index];
	const char *fault = ktrace_fetch_check(fetches, index);
	unsigned int i;

	if (fault) {
		extack->_msg = fault;
		return -EINVAL;
	}
	if (!source_valid(fetch, probe->first_ops))
		return refuse(extack, -EINVAL, "this kind of probe has no such source to fetch");
	if (!bits_valid(fetch))
		return refuse(extack, -EINVAL, "a fetch has an impossible type");
	for (i = 0; i < index; i++)
		if (!strcmp(fetches[i].name, fetch->name))
			return refuse(extack, -EINVAL, "two fetches have the same name");
	return 0;
}

static int compile_plain(struct probe *probe)
{
	unsigned int i, count = probe->nr_recorded;
	struct plain_store *store;

	probe->plain_stores = kcalloc(count, sizeof(*store), GFP_KERNEL);
	if (!probe->plain_stores)
		return -ENOMEM;
	probe->plain_end = probe->plain_stores + count;
	for (i = 0; i < count; i++) {
		const struct ktrace_fetch *fetch = &probe->entry->fetches[i];

		probe->plain_size += fetch->size;
		store = &probe->plain_stores[count - 1 - i];
		store->word = fetch_plain_word(probe, i);
		store->at = probe->plain_size;
		store->shift = 64 - 8 * fetch->size;
		/* The payload starts 4 bytes into a word, with a comm or without. */
		store->rotate = (sizeof(u32) + probe->plain_size) * 8 % 64;
	}
	return 0;
}

/* A payload may take @room bytes. */
int fetch_compile(struct probe *probe, size_t room, struct netlink_ext_ack *extack)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	bool addresses = probe->entry->flags & KTRACE_PROBE_STACK;
	size_t size = addresses ? STACK_MAX_SIZE : 0;
	unsigned int i;
	int err;

	probe->plain = !addresses && !probe->actions;
	for (i = 0; i < entry->nr_fetches; i++) {
		const struct ktrace_fetch *fetch = &entry->fetches[i];

		err = fetch_check(probe, i, extack);
		if (err)
			return err;
		probe->words[i] = probe->first_ops->word(fetch);
		size += fetch_size(fetch);
		addresses |= fetch->type == KTRACE_TYPE_SYMBOL;
		if (fetch->source == KTRACE_SRC_ARGUMENT)
			probe->nr_args = max_t(u8, probe->nr_args, fetch->operand + 1);
		if (!fetch->hidden) {
			probe->nr_recorded++;
			probe->plain &= fetch_plain_word(probe, i) >= 0;
		}
	}

	/* PAYLOAD_TIMED takes the duration for granted. */
	if (probe_is_timed(probe))
		probe->plain &= probe->nr_recorded && entry->fetches[0].size == sizeof(u64) &&
				entry->fetches[0].source == KTRACE_SRC_DURATION;

	/* See put_integer() for the word that is kept spare. */
	room = min(room, KTRACE_MAX_PAYLOAD - sizeof(u64));
	if (size > room)
		return refuse(extack, -E2BIG, "the event would not fit a sub-buffer, or 16K");
	probe->string_room = room - size;
	if (addresses)
		modules_keep_history();
	return probe->plain ? compile_plain(probe) : 0;
}
