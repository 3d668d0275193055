// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read the end of the kernel's log. Since 5.10 it is a ring of descriptors, a parallel one of
 * metadata, and one of text. Before, it was one buffer of records.
 */
#include <string.h>

#include "error.h"
#include "printk.h"

#define STATE_SHIFT	62
#define ID_MASK		((1ULL << STATE_SHIFT) - 1)
#define COMMITTED	1
#define FINALIZED	2
#define REUSABLE	3
/* The position of a record that has no block: an empty line, or text that was lost. */
#define NO_BLOCK	1
#define EMPTY_LINE	3
#define MAX_BITS	32
#define MAX_OLD_TEXT	1024

struct log {
	const struct kt_space *space;
	int err;	/* the first */
	uint64_t count_bits, descs, infos, head_id, tail_id, size_bits, data;
	uint64_t desc_size, state_var, begin, next, info_size, ts_nsec, text_len;
};

static uint64_t number(struct log *log, const char *key)
{
	uint64_t value = 0;

	log->err = log->err ?: kt_vmcoreinfo(log->space, key, &value);
	return value;
}

static uint64_t member(struct log *log, uint64_t base, const char *key, size_t size)
{
	uint64_t offset = number(log, key), value = 0;

	if (!log->err && !kt_space_read(log->space, base + offset, &value, size))
		log->err = kt_fail(EBADMSG, "its ring is not in the dump");
	return value;
}

static int open_log(struct log *log)
{
	uint64_t ring = member(log, 0, "SYMBOL(prb)", 8);
	uint64_t descs = ring + number(log, "OFFSET(printk_ringbuffer.desc_ring)");
	uint64_t text = ring + number(log, "OFFSET(printk_ringbuffer.text_data_ring)");
	uint64_t block = number(log, "OFFSET(prb_desc.text_blk_lpos)");

	log->count_bits = member(log, descs, "OFFSET(prb_desc_ring.count_bits)", 4);
	log->descs = member(log, descs, "OFFSET(prb_desc_ring.descs)", 8);
	log->infos = member(log, descs, "OFFSET(prb_desc_ring.infos)", 8);
	log->head_id = member(log, descs, "OFFSET(prb_desc_ring.head_id)", 8);
	log->tail_id = member(log, descs, "OFFSET(prb_desc_ring.tail_id)", 8);
	log->size_bits = member(log, text, "OFFSET(prb_data_ring.size_bits)", 4);
	log->data = member(log, text, "OFFSET(prb_data_ring.data)", 8);
	log->desc_size = number(log, "SIZE(prb_desc)");
	log->state_var = number(log, "OFFSET(prb_desc.state_var)");
	log->begin = block + number(log, "OFFSET(prb_data_blk_lpos.begin)");
	log->next = block + number(log, "OFFSET(prb_data_blk_lpos.next)");
	log->info_size = number(log, "SIZE(printk_info)");
	log->ts_nsec = number(log, "OFFSET(printk_info.ts_nsec)");
	log->text_len = number(log, "OFFSET(printk_info.text_len)");
	if (log->err)
		return log->err;
	if (!log->count_bits || log->count_bits > MAX_BITS || !log->size_bits ||
	    log->size_bits > MAX_BITS ||
	    ((log->head_id - log->tail_id) & ID_MASK) >> log->count_bits)
		return kt_fail(EBADMSG, "its ring is damaged");
	return 0;
}

/* A block is the record's id and then its text. Returns NULL if it is not that. */
static char *read_text(const struct log *log, uint64_t id, uint64_t begin, uint64_t next,
		       uint16_t length)
{
	uint64_t mask = (1ULL << log->size_bits) - 1, owner;
	char *text;

	if (begin & NO_BLOCK)
		return begin == EMPTY_LINE ? g_strdup("") : NULL;
	/* One that would straddle the end is put at the start. */
	if (begin >> log->size_bits != (next - 1) >> log->size_bits)
		begin = next & ~mask;
	if (next - begin > mask || next - begin < sizeof(owner) + length ||
	    !kt_space_word(log->space, log->data + (begin & mask), &owner) || owner != id)
		return NULL;
	text = g_malloc0(length + 1);
	if (kt_space_read(log->space, log->data + (begin & mask) + sizeof(owner), text, length))
		return text;
	g_free(text);
	return NULL;
}

static void give_lines(char *text, uint64_t time, kt_log_line_fn *line, void *context)
{
	while (text)
		line(context, time, strsep(&text, "\n"));
}

static bool read_record(const struct log *log, uint64_t id, kt_log_line_fn *line, void *context)
{
	uint64_t index = id & ((1ULL << log->count_bits) - 1), state, begin, next, time;
	uint64_t desc = log->descs + index * log->desc_size;
	uint64_t info = log->infos + index * log->info_size;
	const struct kt_space *space = log->space;
	char *text;
	uint16_t length;

	if (!kt_space_word(space, desc + log->state_var, &state) || (state & ID_MASK) != id)
		return false;
	state >>= STATE_SHIFT;
	if (state == REUSABLE)
		return true;
	if ((state != COMMITTED && state != FINALIZED) ||
	    !kt_space_word(space, desc + log->begin, &begin) ||
	    !kt_space_word(space, desc + log->next, &next) ||
	    !kt_space_word(space, info + log->ts_nsec, &time) ||
	    !kt_space_read(space, info + log->text_len, &length, sizeof(length)))
		return false;
	text = read_text(log, id, begin, next, length);
	if (!text)
		return false;
	give_lines(text, time, line, context);
	g_free(text);
	return true;
}

/* Returns 1 if the chain of records is broken. A record of no length says that the buffer wraps. */
static int find_old_records(struct log *log, GArray *records)
{
	uint64_t buffer = member(log, 0, "SYMBOL(log_buf)", 8);
	uint64_t size = member(log, 0, "SYMBOL(log_buf_len)", 4);
	uint64_t at = member(log, 0, "SYMBOL(log_first_idx)", 4);
	uint64_t end = member(log, 0, "SYMBOL(log_next_idx)", 4);
	uint64_t header = number(log, "SIZE(printk_log)"), len = number(log, "OFFSET(printk_log.len)");
	bool wrapped = false;

	while (!log->err && at != end) {
		uint64_t record = buffer + at;
		uint16_t length;

		if (at >= size ||
		    !kt_space_read(log->space, record + len, &length, sizeof(length)) ||
		    (length ? length < MAX(header, sizeof(uint64_t)) : wrapped))
			return 1;
		if (length)
			g_array_append_val(records, record);
		wrapped |= !length;
		at = length ? at + length : 0;
	}
	return log->err;
}

static int read_old_log(struct log *log, unsigned int most, kt_log_line_fn *line, void *context)
{
	g_autoptr(GArray) records = g_array_new(false, false, sizeof(uint64_t));
	uint64_t header = number(log, "SIZE(printk_log)");
	uint64_t ts_nsec = number(log, "OFFSET(printk_log.ts_nsec)");
	uint64_t text_len = number(log, "OFFSET(printk_log.text_len)");
	int lost = find_old_records(log, records);

	for (unsigned int i = records->len - MIN(records->len, most); i < records->len; i++) {
		uint64_t record = g_array_index(records, uint64_t, i), time;
		char text[MAX_OLD_TEXT + 1] = "";
		uint16_t length;

		if (kt_space_word(log->space, record + ts_nsec, &time) &&
		    kt_space_read(log->space, record + text_len, &length, sizeof(length)) &&
		    length <= MAX_OLD_TEXT &&
		    kt_space_read(log->space, record + header, text, length))
			give_lines(text, time, line, context);
		else
			lost++;
	}
	return lost;
}

int kt_printk_tail(const struct kt_space *space, unsigned int records, kt_log_line_fn *line,
		   void *context)
{
	struct log log = { .space = space };
	int err, lost = 0;
	uint64_t count;

	if (kt_vmcoreinfo_text(space, "SYMBOL(log_first_idx)"))
		return read_old_log(&log, records, line, context);
	err = open_log(&log);
	if (err)
		return err;
	count = MIN(((log.head_id - log.tail_id) & ID_MASK) + 1, records);
	while (count--)
		lost += !read_record(&log, (log.head_id - count) & ID_MASK, line, context);
	return lost;
}
