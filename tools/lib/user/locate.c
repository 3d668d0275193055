// SPDX-License-Identifier: GPL-2.0-only
/*
 * Find a recorded file on this machine. Its process may have ended, and may have had mounts of its
 * own. A path is only a place to look: what is there counts only if it is the same build.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "locate.h"
#include "nanoseconds.h"

/* These are the columns of /proc/PID/mountinfo. */
enum { MOUNT_ROOT = 3, MOUNT_POINT };

const char *kt_user_file_path(const struct ktrace_user_file *file)
{
	return strchr(file->text, ':') + 1;
}

static bool is_same_build(const struct ktrace_user_file *file, int fd)
{
	const void *id = NULL;
	struct stat status;
	bool same;
	Elf *elf;

	if (!file->build_id_size)
		return !fstat(fd, &status) && (uint64_t)status.st_size == file->file_size &&
		       (uint64_t)status.st_ctim.tv_sec * KT_SECOND + status.st_ctim.tv_nsec ==
		       file->ctime;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	same = dwelf_elf_gnu_build_id(elf, &id) == file->build_id_size &&
	       !memcmp(id, file->build_id, file->build_id_size);
	elf_end(elf);
	return same;
}

/*
 * The path is untrusted, and to open a device or to read a file of /proc or /sys can have effects.
 */
static int open_stored_file(const char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle);
	struct statfs file_system;
	struct stat status;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && !fstatfs(handle, &file_system) &&
	    (status.st_blocks || file_system.f_blocks))
		fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}

static int try_path(const struct ktrace_user_file *file, const char *path)
{
	int fd = open_stored_file(path);

	if (fd < 0 || is_same_build(file, fd))
		return fd;
	close(fd);
	return -1;
}

/* This also finds a file that has been replaced since the process started. */
static int try_mappings(const struct ktrace_user_file *file, uint32_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%u/map_files", pid);
	g_autofree char *name = g_path_get_basename(kt_user_file_path(file));
	g_autoptr(GDir) each = g_dir_open(folder, 0, NULL);
	const char *range;
	int fd = -1;

	while (fd < 0 && each && (range = g_dir_read_name(each))) {
		g_autofree char *link = g_build_filename(folder, range, NULL);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (target && strstr(target, name))
			fd = try_path(file, link);
	}
	return fd;
}

/*
 * Mounts of other types are not touched, as one of them may hang.
 * FUSE's have a subtype after a dot.
 */
static int try_mount(const struct ktrace_user_file *file, const char *process, const char *line)
{
	const char *path = kt_user_file_path(file), *type = strstr(line, " - ");
	g_auto(GStrv) columns = g_strsplit(line, " ", MOUNT_POINT + 2);
	g_autofree char *root = NULL, *point = NULL, *candidate = NULL;
	size_t length = path - 1 - file->text;

	if (!type || g_strv_length(columns) <= MOUNT_POINT || strcspn(type + 3, ". ") != length ||
	    strncmp(type + 3, file->text, length) != 0)
		return -1;
	root = g_strcompress(columns[MOUNT_ROOT]);
	if (!g_str_has_prefix(path, root))
		return -1;
	point = g_strcompress(columns[MOUNT_POINT]);
	candidate = g_build_filename("/proc", process, "root", point, path + strlen(root), NULL);
	return try_path(file, candidate);
}

/* Look through the mounts of a process, unless its namespace is among the @searched. */
static int try_mounts(const struct ktrace_user_file *file, const char *process,
		      GHashTable *searched)
{
	g_autofree char *link = g_build_filename("/proc", process, "ns/mnt", NULL);
	g_autofree char *table = g_build_filename("/proc", process, "mountinfo", NULL),
			*text = NULL;
	char *namespace = g_file_read_link(link, NULL);
	g_auto(GStrv) lines = NULL;
	int fd = -1;

	if (!namespace || !g_hash_table_add(searched, namespace) ||
	    !g_file_get_contents(table, &text, NULL, NULL))
		return -1;
	lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; fd < 0 && *line; line++)
		fd = try_mount(file, process, *line);
	return fd;
}

int kt_user_file_open(const struct ktrace_user_file *file, uint32_t pid)
{
	g_autoptr(GHashTable) searched = g_hash_table_new_full(g_str_hash, g_str_equal,
							       g_free, NULL);
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
	int fd = try_mounts(file, "self", searched);
	const char *name;

	if (fd < 0)
		fd = try_mappings(file, pid);
	/* A reader in a container or a chroot sees only the end of the path. */
	for (name = strchr(kt_user_file_path(file), '/'); fd < 0 && name;
	     name = strchr(name + 1, '/'))
		fd = try_path(file, name);
	while (fd < 0 && processes && (name = g_dir_read_name(processes)))
		if (g_ascii_isdigit(*name))
			fd = try_mounts(file, name, searched);
	return fd;
}
