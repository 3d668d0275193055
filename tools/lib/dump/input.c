// SPDX-License-Identifier: GPL-2.0-only
/* Find and open the files of a dump. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../error.h"
#include "../trace/io.h"
#include "input.h"

/* The first block of a kdump-compressed file, as a 64-bit machine writes it. */
struct kdump_header {
	char signature[8];
	uint32_t version;
	uint8_t machine_and_time[412];
	uint32_t status;
	uint32_t block_size;
};

/* Its second block, from version 6. libkdumpfile does not tell what is here. */
struct kdump_sub_header {
	uint8_t unused[12];
	uint32_t split;
	uint8_t unused_too[64];
	uint64_t start_page, end_page, nr_pages;
};

static int add_file(struct kt_input *input, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	struct stat status;
	int fd, err;

	/* With O_NONBLOCK, a FIFO that nobody writes to is empty and not a hang. */
	fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return kt_fail_errno("cannot read %s", name);
	if (fstat(fd, &status) || (!is_stdin && fcntl(fd, F_SETFL, 0)))
		err = kt_fail_errno("cannot read %s", name);
	else if (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		err = kt_unpack(&fd, name, &input->size);
	else
		err = kt_fail(ESPIPE, "%s is not a regular file or a pipe", name);
	g_array_append_val(input->fds, fd);
	input->name = input->name ?: g_strdup(name);
	return err;
}

/* kdump-tools writes dump.DATE or vmcore.DATE, and dmesg.DATE. Others write vmcore-dmesg.txt. */
static int is_dump_name(const struct dirent *entry)
{
	return (g_str_has_prefix(entry->d_name, "dump") ||
		g_str_has_prefix(entry->d_name, "vmcore")) && !strstr(entry->d_name, "dmesg");
}

static int add_folder(struct kt_input *input, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_dump_name, alphasort), err = 0;

	if (count < 0)
		return kt_fail_errno("cannot read %s", folder);
	for (int i = 0; i < count; i++) {
		g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);

		err = err ?: add_file(input, path);
		free(entries[i]);
	}
	free(entries);
	if (!count)
		return kt_fail(ENOENT, "%s is not a crash folder: it has no dump* or vmcore*",
			       folder);
	return err;
}

static bool read_split(int fd, struct kdump_header *header, struct kdump_sub_header *sub)
{
	return kt_read_at(fd, header, sizeof(*header), 0) == sizeof(*header) &&
	       !memcmp(header->signature, "KDUMP   ", sizeof(header->signature)) &&
	       header->version >= 6 &&
	       kt_read_at(fd, sub, sizeof(*sub), header->block_size) == sizeof(*sub) && sub->split;
}

static int compare_starts(const void *a, const void *b)
{
	const struct kdump_sub_header *one = a, *other = b;

	return (one->start_page > other->start_page) - (one->start_page < other->start_page);
}

static void note_missing(struct kt_input *input, uint64_t from, uint64_t to)
{
	input->partial |= from < to;
	if (from < to)
		kt_note("a part of the split dump is missing: pages %" PRIu64 " to %" PRIu64, from,
			to - 1);
}

/* makedumpfile leaves some parts of a small dump empty, and those mislead libkdumpfile. */
static void drop_empty_parts(struct kt_input *input, GArray *parts)
{
	for (unsigned int i = parts->len; i-- && parts->len > 1;) {
		struct kdump_sub_header *sub = &g_array_index(parts, struct kdump_sub_header, i);

		if (sub->start_page < sub->end_page)
			continue;
		close(g_array_index(input->fds, int, i));
		g_array_remove_index(input->fds, i);
		g_array_remove_index(parts, i);
	}
}

static int check_parts(struct kt_input *input)
{
	g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct kdump_sub_header));
	struct kdump_header header, first;
	struct kdump_sub_header sub;
	uint64_t next = 0;

	for (unsigned int i = 0; i < input->fds->len; i++) {
		if (!read_split(g_array_index(input->fds, int, i), &header, &sub))
			break;
		if (!i)
			first = header;
		if (memcmp(&first, &header, offsetof(struct kdump_header, status)) != 0)
			break;
		g_array_append_val(parts, sub);
	}
	if (!parts->len && input->fds->len == 1)
		return 0;
	if (parts->len != input->fds->len)
		return kt_fail(EINVAL, "%s and the rest are not parts of one split dump; name one",
			       input->name);

	drop_empty_parts(input, parts);
	g_array_sort(parts, compare_starts);
	for (unsigned int i = 0; i < parts->len; i++) {
		sub = g_array_index(parts, struct kdump_sub_header, i);
		if (sub.start_page < next)
			return kt_fail(EINVAL, "a part of the split dump is given twice");
		note_missing(input, next, sub.start_page);
		next = sub.end_page;
	}
	note_missing(input, next, sub.nr_pages);
	return 0;
}

int kt_input_open(struct kt_input *input, const char *const *paths)
{
	int err = *paths ? 0 : kt_fail(EINVAL, "no dump is named");

	input->fds = g_array_new(false, false, sizeof(int));
	for (; *paths && !err; paths++)
		err = g_file_test(*paths, G_FILE_TEST_IS_DIR) ? add_folder(input, *paths) :
								add_file(input, *paths);
	return err ?: check_parts(input);
}

void kt_input_close(struct kt_input *input)
{
	for (unsigned int i = 0; i < input->fds->len; i++)
		close(g_array_index(input->fds, int, i));
	g_array_unref(input->fds);
	g_free(input->name);
}
