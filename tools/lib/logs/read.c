// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "boot.h"
#include "error.h"
#include "linux/logged/logged.h"
#include "order.h"
#include "read.h"

/* A longer line is cut. An entry of the journal in JSON has a few KiB. */
#define CHUNK		(256 << 10)
#define MAX_HOSTS	10000
#define ANY_BOOT	UINT64_MAX

struct reader {
	struct kt_line_parser parser;
	GHashTable *open;		/* the latest boot of each host */
	struct kt_boot *current;	/* that of the last line */
	struct kt_boot *chosen;
	uint64_t wanted;		/* the number of a boot, or ANY_BOOT */
	uint64_t nr_boots, nr_troubled;
	bool overlaps;			/* Lines are passed over up to one that is new. */
	bool is_pstore;
};

static bool is_better(const struct reader *reader, const struct kt_boot *boot)
{
	const struct kt_boot *chosen = reader->chosen;

	if (reader->wanted != ANY_BOOT || !chosen)
		return reader->wanted == ANY_BOOT || reader->wanted == boot->number;
	return kt_boot_rank(boot) != kt_boot_rank(chosen) ?
	       kt_boot_rank(boot) > kt_boot_rank(chosen) : boot->number > chosen->number;
}

static void close_boot(struct reader *reader, struct kt_boot *boot, bool is_followed)
{
	/* pstore has only the boots that had trouble, and not how each ended. */
	boot->is_followed = is_followed && !reader->is_pstore;
	g_hash_table_remove(reader->open, boot->last.host);
	if (reader->current == boot)
		reader->current = NULL;
	reader->nr_troubled += kt_boot_rank(boot) >= KT_BOOT_TROUBLED;
	if (boot->is_kernels && is_better(reader, boot)) {
		g_clear_pointer(&reader->chosen, kt_boot_free);
		reader->chosen = boot;
	} else {
		kt_boot_free(boot);
	}
}

/* A title above a log may quote its trouble, but has none of the lines that follow that. */
static bool is_title(const struct kt_boot *boot)
{
	return !boot->last.has_time && !boot->last.date && boot->lines->len < 10;
}

static struct kt_boot *boot_of(struct reader *reader, const struct kt_saved_line *line)
{
	struct kt_boot *boot = *line->host ? g_hash_table_lookup(reader->open, line->host) :
					     reader->current;

	/* Until the first of the kernel's lines, syslog's others could not be told from them. */
	if (!boot && reader->current && !*reader->current->last.host &&
	    !reader->current->last.has_time) {
		reader->nr_boots -= reader->current->is_kernels;
		reader->current->is_kernels = false;
		close_boot(reader, reader->current, false);
	}
	if (boot && kt_boot_ends_before(boot, line)) {
		if (is_title(boot)) {
			reader->nr_boots -= boot->is_kernels;
			*boot = (struct kt_boot){ .lines = boot->lines, .last = boot->last };
		}
		close_boot(reader, boot, true);
		boot = NULL;
	}
	if (!boot && g_hash_table_contains(reader->open, line->host))
		close_boot(reader, g_hash_table_lookup(reader->open, line->host), false);
	if (!boot && g_hash_table_size(reader->open) < MAX_HOSTS) {
		boot = kt_boot_new(line);
		g_hash_table_insert(reader->open, boot->last.host, boot);
	}
	return boot;
}

static void take_line(struct reader *reader, char *text, size_t size)
{
	struct kt_saved_line line;
	struct kt_boot *boot;
	bool was_kernels;

	kt_parse_saved_line(&reader->parser, text, size, &line);
	if (line.starts_boot && reader->current)
		close_boot(reader, reader->current, true);
	if (!line.text || (reader->is_pstore && !line.has_time && strstr(line.text, " Part")))
		return;
	if (reader->overlaps && reader->current && line.has_time &&
	    line.time <= reader->current->last.time)
		return;
	reader->overlaps = false;
	boot = boot_of(reader, &line);
	if (!boot)
		return;
	was_kernels = boot->is_kernels;
	kt_boot_add(boot, &line);
	if (boot->is_kernels && !was_kernels)
		boot->number = reader->nr_boots++;
	reader->current = boot;
}

static int read_file(struct reader *reader, const struct kt_file *file, const char *name)
{
	g_autoptr(GString) buffer = g_string_sized_new(CHUNK);
	char *chunk = buffer->str;
	bool in_long_line = false;

	for (uint64_t at = 0; at < file->size;) {
		ssize_t size = kt_file_read(file, chunk, CHUNK, at);
		char *start = chunk, *end;

		if (size <= 0)
			return size ? kt_fail_errno("cannot read %s", name) : 0;
		for (end = chunk; (end = memchr(end, '\r', chunk + size - end));)
			*end = '\n';
		for (; (end = memchr(start, '\n', chunk + size - start)); start = end + 1) {
			if (!in_long_line)
				take_line(reader, start, end - start);
			in_long_line = false;
		}
		if (start == chunk) {
			if (!in_long_line)
				take_line(reader, chunk, size);
			in_long_line = true;
			start += size;
		}
		at += start - chunk;
		kt_progress("reading", at, file->size);
	}
	return 0;
}

static int read_all(struct reader *reader, const struct kt_input *input)
{
	g_autoptr(GArray) files = kt_order_logs(input);
	g_autoptr(GList) left = NULL;
	int err = 0;

	reader->open = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned int i = 0; !err && i < files->len; i++) {
		const struct kt_log_file *log = &g_array_index(files, struct kt_log_file, i);

		if (log->starts_boot && reader->current)
			close_boot(reader, reader->current, true);
		reader->parser = (struct kt_line_parser){ .written = log->written };
		reader->overlaps = log->overlaps;
		reader->is_pstore = log->count;
		err = read_file(reader, log->file, input->names->pdata[log->given]);
		kt_line_parser_clear(&reader->parser);
		if (reader->is_pstore && reader->current)
			reader->current->saved = log->written;
	}
	kt_progress(NULL, 0, 0);
	left = g_hash_table_get_values(reader->open);
	for (const GList *boot = left; boot; boot = boot->next)
		close_boot(reader, boot->data, false);
	g_hash_table_destroy(reader->open);
	return err;
}

struct kt_state *kt_read_saved_log(const struct kt_input *input, int boot)
{
	struct reader reader = { .wanted = ANY_BOOT };
	struct kt_state *state = NULL;
	int err = read_all(&reader, input);

	if (!err && !reader.chosen)
		err = kt_fail(ENOMSG, "%s is not a crash dump, and none of its lines is of a kernel's log",
			      input->name);
	else if (!err && boot >= 0 && (uint64_t)boot >= reader.nr_boots)
		err = kt_fail(ENOENT, "there is no boot -%d: the oldest is -%" PRIu64, boot,
			      reader.nr_boots - 1);
	if (!err && boot >= 0) {
		kt_boot_free(reader.chosen);
		reader = (struct reader){ .wanted = reader.nr_boots - 1 - boot };
		err = read_all(&reader, input);
	}
	if (!err && reader.chosen) {
		state = kt_boot_state(reader.chosen);
		if (reader.nr_boots > 1)
			kt_state_lacks(state, "the other boots: this is boot %" PRId64 " of %" PRIu64 ", of which %" PRIu64 " had trouble; --boot chooses one",
				       (int64_t)(reader.chosen->number + 1 - reader.nr_boots),
				       reader.nr_boots, reader.nr_troubled);
		kt_read_logged(state);
	}
	g_clear_pointer(&reader.chosen, kt_boot_free);
	return state;
}
