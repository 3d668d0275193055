// SPDX-License-Identifier: GPL-2.0-only
/* The items are kept as they are saved, so a dump and a folder share one reader. */
#include <string.h>

#include "crash_report.h"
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

struct kt_crash_report {
	GString *records;
	size_t at;
	uint32_t lines;		/* given so far */
	GPtrArray *strings;	/* of the last record that was read */
};

struct kt_crash_report *kt_crash_report_new(void)
{
	struct kt_crash_report *report = g_new0(struct kt_crash_report, 1);

	report->records = g_string_new(NULL);
	report->strings = g_ptr_array_new();
	return report;
}

void kt_crash_report_free(struct kt_crash_report *report)
{
	g_string_free(report->records, true);
	g_ptr_array_unref(report->strings);
	g_free(report);
}

static void add(struct kt_crash_report *report, uint32_t type, uint64_t number, const char *first,
		const char *const *rest)
{
	struct record record = { type, 1 + (rest ? g_strv_length((char **)rest) : 0), number };

	g_string_append_len(report->records, (const char *)&record, sizeof(record));
	for (uint32_t i = 0; i < record.nr_strings; i++) {
		g_string_append(report->records, i && rest ? rest[i - 1] : first);
		g_string_append_c(report->records, '\0');
	}
}

void kt_crash_report_add_line(struct kt_crash_report *report, uint64_t time, const char *text)
{
	add(report, RECORD_LINE, time, text, NULL);
}

void kt_crash_report_add_backtrace(struct kt_crash_report *report, uint32_t cpu,
				   const char *const *frames, const char *note)
{
	add(report, RECORD_BACKTRACE, cpu, note ?: "", frames);
}

/* Returns false at the end, and before a record that is unsound. */
static bool read_record(struct kt_crash_report *report, struct record *record)
{
	const GString *records = report->records;
	size_t at = report->at + sizeof(*record);

	if (at > records->len)
		return false;
	memcpy(record, records->str + report->at, sizeof(*record));
	if (!record->nr_strings ||
	    (record->type != RECORD_LINE && record->type != RECORD_BACKTRACE))
		return false;
	g_ptr_array_set_size(report->strings, 0);
	for (uint32_t i = 0; i < record->nr_strings; i++) {
		g_ptr_array_add(report->strings, records->str + at);
		/* A GString has a NUL after its end. */
		at += strlen(records->str + at) + 1;
		if (at > records->len)
			return false;
	}
	report->at = at;
	return true;
}

bool kt_crash_report_next(struct kt_crash_report *report, struct ktrace_item *item)
{
	const char *const *strings;
	struct record record;

	if (!read_record(report, &record))
		return false;
	strings = (const char *const *)report->strings->pdata;
	if (record.type == RECORD_LINE)
		*item = (struct ktrace_item) {
			.type = KTRACE_ITEM_LOG,
			.log = { strings[0], record.number, report->lines++ },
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

void kt_crash_report_rewind(struct kt_crash_report *report)
{
	report->at = 0;
	report->lines = 0;
}

bool kt_crash_report_is_empty(const struct kt_crash_report *report)
{
	return !report->records->len;
}

GString *kt_crash_report_pack(const struct kt_crash_report *report)
{
	const GString *records = report->records;
	struct file_header header = { MAGIC, VERSION, ktrace_fold(records->str, 0, records->len) };

	if (!records->len)
		return NULL;
	return g_string_append_len(g_string_new_len((const char *)&header, sizeof(header)),
				   records->str, (gssize)records->len);
}

int kt_crash_report_unpack(struct kt_crash_report *report, const void *file, size_t size)
{
	struct file_header header = { 0 };
	GString *records = report->records;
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
	while (read_record(report, &record))
		;
	sound = report->at == records->len &&
		header.checksum == ktrace_fold(records->str, 0, records->len);
	report->at = 0;
	if (sound)
		return 0;
	g_string_truncate(records, 0);
	return kt_fail(EBADMSG, "it is damaged");
}
