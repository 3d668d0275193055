// SPDX-License-Identifier: GPL-2.0-only
/* The items are kept as they are saved, so a dump and a folder share one reader. */
#include <string.h>

#include "epilogue.h"
#include "error.h"

#define MAGIC	"ktraceend\n"
#define VERSION	1

struct file_header {
	char magic[12];
	uint32_t version;
	uint64_t checksum;
};

enum { RECORD_LINE = 1, RECORD_BACKTRACE };

/* Then strings, each with its NUL: the line; or the note, which may be empty, and the frames. */
struct record {
	uint32_t type;
	uint32_t nr_strings;
	uint64_t number;	/* the line's time, or the CPU */
};

struct kt_epilogue {
	GString *records;
	size_t at;
	uint32_t lines;		/* given so far */
	GPtrArray *strings;	/* of the last record that was read */
};

struct kt_epilogue *kt_epilogue_new(void)
{
	struct kt_epilogue *epilogue = g_new0(struct kt_epilogue, 1);

	epilogue->records = g_string_new(NULL);
	epilogue->strings = g_ptr_array_new();
	return epilogue;
}

void kt_epilogue_free(struct kt_epilogue *epilogue)
{
	g_string_free(epilogue->records, true);
	g_ptr_array_unref(epilogue->strings);
	g_free(epilogue);
}

static void add(struct kt_epilogue *epilogue, uint32_t type, uint64_t number, const char *first,
		const char *const *rest)
{
	struct record record = { type, 1 + (rest ? g_strv_length((char **)rest) : 0), number };

	g_string_append_len(epilogue->records, (const char *)&record, sizeof(record));
	for (uint32_t i = 0; i < record.nr_strings; i++) {
		g_string_append(epilogue->records, i && rest ? rest[i - 1] : first);
		g_string_append_c(epilogue->records, '\0');
	}
}

void kt_epilogue_add_line(struct kt_epilogue *epilogue, uint64_t time, const char *text)
{
	add(epilogue, RECORD_LINE, time, text, NULL);
}

void kt_epilogue_add_backtrace(struct kt_epilogue *epilogue, uint32_t cpu,
			       const char *const *frames, const char *note)
{
	add(epilogue, RECORD_BACKTRACE, cpu, note ?: "", frames);
}

/* Returns false at the end, and before a record that is unsound. */
static bool read_record(struct kt_epilogue *epilogue, struct record *record)
{
	const GString *records = epilogue->records;
	size_t at = epilogue->at + sizeof(*record);

	if (at > records->len)
		return false;
	memcpy(record, records->str + epilogue->at, sizeof(*record));
	if (!record->nr_strings || (record->type != RECORD_LINE && record->type != RECORD_BACKTRACE))
		return false;
	g_ptr_array_set_size(epilogue->strings, 0);
	for (uint32_t i = 0; i < record->nr_strings; i++) {
		g_ptr_array_add(epilogue->strings, records->str + at);
		/* A GString has a NUL after its end. */
		at += strlen(records->str + at) + 1;
		if (at > records->len)
			return false;
	}
	epilogue->at = at;
	return true;
}

bool kt_epilogue_next(struct kt_epilogue *epilogue, struct ktrace_item *item)
{
	const char *const *strings;
	struct record record;

	if (!read_record(epilogue, &record))
		return false;
	strings = (const char *const *)epilogue->strings->pdata;
	if (record.type == RECORD_LINE)
		*item = (struct ktrace_item) {
			.type = KTRACE_ITEM_LOG,
			.log = { strings[0], record.number, epilogue->lines++ },
		};
	else
		*item = (struct ktrace_item) {
			.type = KTRACE_ITEM_BACKTRACE,
			.cpu = record.number,
			.backtrace = {
				strings + 1, record.nr_strings - 1, *strings[0] ? strings[0] : NULL
			},
		};
	return true;
}

GString *kt_epilogue_pack(const struct kt_epilogue *epilogue)
{
	const GString *records = epilogue->records;
	struct file_header header = { MAGIC, VERSION, ktrace_fold(records->str, 0, records->len) };

	if (!records->len)
		return NULL;
	return g_string_append_len(g_string_new_len((const char *)&header, sizeof(header)),
				   records->str, (gssize)records->len);
}

int kt_epilogue_unpack(struct kt_epilogue *epilogue, const void *file, size_t size)
{
	struct file_header header = { 0 };
	GString *records = epilogue->records;
	struct record record;
	bool sound;

	if (size >= sizeof(header))
		memcpy(&header, file, sizeof(header));
	if (memcmp(header.magic, MAGIC, sizeof(MAGIC)) != 0)
		return kt_fail(EBADMSG, "it is damaged");
	if (header.version != VERSION)
		return kt_fail(EPROTONOSUPPORT, "it has version %u; this tool reads %u",
			       header.version, VERSION);
	g_string_append_len(records, (const char *)file + sizeof(header),
			    (gssize)(size - sizeof(header)));
	while (read_record(epilogue, &record))
		;
	sound = epilogue->at == records->len &&
		header.checksum == ktrace_fold(records->str, 0, records->len);
	epilogue->at = 0;
	if (sound)
		return 0;
	g_string_truncate(records, 0);
	return kt_fail(EBADMSG, "it is damaged");
}
