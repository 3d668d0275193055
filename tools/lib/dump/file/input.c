// SPDX-License-Identifier: GPL-2.0-only
/* Find and open the files of a dump. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"
#include "input.h"
#include "kdump.h"
#include "unpack.h"

static int add_part(struct kt_input *input, int fd, const char *name)
{
	struct kt_kdump file;
	int found = kt_kdump_open(&file, fd, name, input->size);

	if (found > 0)
		g_array_append_val(input->parts, file);
	return MIN(found, 0);
}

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
	input->partial |= err > 0;
	return err < 0 ? err : add_part(input, fd, name);
}

/* kdump-tools writes dump.DATE or vmcore.DATE, and dmesg.DATE. Others write vmcore-dmesg.txt. */
static int is_dump_name(const struct dirent *entry)
{
	return !strstr(entry->d_name, "dmesg") && (g_str_has_prefix(entry->d_name, "dump") ||
						   g_str_has_prefix(entry->d_name, "vmcore"));
}

/* When makedumpfile fails, kdump-tools leaves what it has beside a plain copy. */
static int is_finished_dump_name(const struct dirent *entry)
{
	return !strstr(entry->d_name, "-incomplete") && is_dump_name(entry);
}

static int add_folder(struct kt_input *input, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_finished_dump_name, alphasort), err = 0;

	if (!count) {
		free(entries);
		count = scandir(folder, &entries, is_dump_name, alphasort);
	}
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

bool kt_may_be_dump(const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_dump_name, NULL);

	if (count < 0)
		return errno == ENOTDIR || !strcmp(path, "-");
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return count;
}

static int compare_starts(const void *a, const void *b)
{
	const struct kt_kdump *one = a, *other = b;

	return (one->start > other->start) - (one->start < other->start);
}

static void note_missing(struct kt_input *input, uint64_t from, uint64_t to)
{
	input->partial |= from < to;
	if (from < to)
		kt_note("a part of the split dump is missing: pages %" PRIu64 " to %" PRIu64, from,
			to - 1);
}

static const struct kt_kdump *part(const struct kt_input *input, unsigned int index)
{
	return &g_array_index(input->parts, struct kt_kdump, index);
}

/* makedumpfile leaves some parts of a small dump empty, and those may seem to overlap another. */
static void drop_empty_parts(struct kt_input *input)
{
	for (unsigned int i = input->parts->len; i-- && input->parts->len > 1;) {
		if (part(input, i)->start < part(input, i)->end)
			continue;
		close(part(input, i)->fd);
		g_array_remove_index(input->fds, i);
		g_array_remove_index(input->parts, i);
	}
}

static bool parts_belong_together(const struct kt_input *input)
{
	for (unsigned int i = 0; i < input->parts->len; i++) {
		const struct kt_kdump *first = part(input, 0), *file = part(input, i);

		if (!file->split || file->page_size != first->page_size ||
		    memcmp(file->identity, first->identity, sizeof(file->identity)) != 0)
			return false;
	}
	return input->parts->len == input->fds->len;
}

static int check_parts(struct kt_input *input)
{
	uint64_t next = 0;

	if (input->fds->len > 1 && !parts_belong_together(input))
		return kt_fail(EINVAL, "%s and the rest are not parts of one split dump; name one",
			       input->name);
	if (!input->parts->len)
		return 0;
	drop_empty_parts(input);
	g_array_sort(input->parts, compare_starts);
	for (unsigned int i = 0; i < input->parts->len; i++) {
		if (part(input, i)->start < next)
			return kt_fail(EINVAL, "a part of the split dump is given twice");
		note_missing(input, next, part(input, i)->start);
		next = part(input, i)->end;
	}
	note_missing(input, next, part(input, 0)->nr_pages);
	return 0;
}

int kt_input_open(struct kt_input *input, const char *const *paths)
{
	int err = *paths ? 0 : kt_fail(EINVAL, "no dump is named");

	input->fds = g_array_new(false, false, sizeof(int));
	input->parts = g_array_new(false, false, sizeof(struct kt_kdump));
	g_array_set_clear_func(input->parts, kt_kdump_clear);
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
	g_array_unref(input->parts);
	g_free(input->name);
}
