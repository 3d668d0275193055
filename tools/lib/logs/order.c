// SPDX-License-Identifier: GPL-2.0-only
/*
 * At an oops or a panic, pstore saves the end of the log as one record, and counts the records of
 * a boot. A record that does not fit one entry has several parts, of which the first is the newest.
 */
#include <string.h>
#include <sys/stat.h>

#include "order.h"
#include "scan.h"

/* Firmware takes a while over each part. */
#define MAX_SECONDS_APART	20
/* The id of an EFI variable is its time, two digits of the part and three of the count. */
#define EFI_ID_SCALE		100000

#define file_at(files, i)	(&g_array_index(files, struct kt_log_file, i))

static void read_header(struct kt_log_file *log, const char *name)
{
	const char *id = strrchr(name, '-'), *at;
	char start[32] = "";
	uint64_t number;

	kt_file_read(log->file, start, sizeof(start) - 1, 0);
	at = start + strspn(start, G_CSET_a_2_z G_CSET_A_2_Z);
	if (!kt_scan(&at, "#") || !kt_scan_number(&at, &log->count) || !kt_scan(&at, " Part") ||
	    !kt_scan_number(&at, &log->part))
		log->count = 0;
	else if (id && kt_scan(&id, "-") && kt_scan_number(&id, &number) &&
		 number / EFI_ID_SCALE > 1000000000 && number / EFI_ID_SCALE < UINT32_MAX)
		log->written = (int64_t)(number / EFI_ID_SCALE);
}

static int by_time(const void *a, const void *b)
{
	const struct kt_log_file *one = a, *other = b;

	return (one->written > other->written) - (one->written < other->written) ?:
	       (int)one->given - (int)other->given;
}

static int by_part(const void *a, const void *b)
{
	const struct kt_log_file *one = a, *other = b;

	return (one->count > other->count) - (one->count < other->count) ?:
	       (one->part < other->part) - (one->part > other->part);
}

/* Does the file at @end belong to the boot of those from @start up to it? */
static bool goes_with(const GArray *files, unsigned int start, unsigned int end)
{
	const struct kt_log_file *next = file_at(files, end);

	for (unsigned int i = start; i < end; i++)
		if (!by_part(file_at(files, i), next))
			return false;
	return next[-1].count && next->count &&
	       next->written - next[-1].written <= MAX_SECONDS_APART;
}

GArray *kt_order_logs(const struct kt_input *input)
{
	GArray *files = g_array_new(false, false, sizeof(struct kt_log_file));

	for (unsigned int i = 0; i < input->files->len; i++) {
		struct kt_log_file log = { .file = kt_input_file(input, i), .given = i };
		struct stat status = { 0 };

		if (stat(input->names->pdata[i], &status))
			status.st_mtime = time(NULL);
		log.written = status.st_mtime;
		read_header(&log, input->names->pdata[i]);
		g_array_append_val(files, log);
	}
	g_array_sort(files, by_time);
	for (unsigned int start = 0, end; start < files->len; start = end) {
		for (end = start + 1; end < files->len && goes_with(files, start, end);)
			end++;
		qsort(file_at(files, start), end - start, sizeof(struct kt_log_file), by_part);
		file_at(files, start)->starts_boot = file_at(files, start)->count;
		for (unsigned int i = start + 1; i < end; i++)
			file_at(files, i)->overlaps = file_at(files, i)->count !=
						      file_at(files, start)->count;
	}
	return files;
}
