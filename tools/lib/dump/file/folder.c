// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <string.h>
#include <sys/stat.h>

#include "folder.h"
#include "io.h"
#include "scan.h"

/* systemd moves pstore's records into a folder for each time and, in it, for each count. */
#define MAX_DEPTH	2
#define START_SIZE	4096

/* A serial console leaves some noise, a crash leaves NULs, and UTF-16 has one after each letter. */
bool kt_looks_like_text(const void *start, size_t size)
{
	size_t letters = 0, controls = 0;

	/* VMCOREINFO may fill the start of an ELF dump. */
	if (size >= SELFMAG && !memcmp(start, ELFMAG, SELFMAG))
		return false;
	for (const uint8_t *byte = start; byte < (const uint8_t *)start + size; byte++) {
		letters += g_ascii_isprint(*byte);
		controls += g_ascii_iscntrl(*byte) && !strchr("\a\b\t\n\f\r\033", *byte);
	}
	return letters > size / 4 && controls < letters / 16 + 1;
}

static void find(GPtrArray *paths, const char *folder, bool (*wanted)(const char *, const char *),
		 int depth)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	struct stat status;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (lstat(path, &status))
			continue;
		if (!S_ISDIR(status.st_mode) && wanted(name, path))
			g_ptr_array_add(paths, g_steal_pointer(&path));
		else if (S_ISDIR(status.st_mode) && depth && !name[strspn(name, G_CSET_DIGITS)])
			find(paths, path, wanted, depth - 1);
	}
}

static GPtrArray *find_first(const char *folder, bool (*const *kinds)(const char *, const char *),
			     int depth)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (; *kinds && !paths->len; kinds++, depth = 0)
		find(paths, folder, *kinds, depth);
	g_ptr_array_sort(paths, kt_compare_strings);
	return paths;
}

/* Checksums and notes of status have such names too. */
static bool is_dump(const char *name, const char *path)
{
	g_autoptr(GBytes) start = NULL;

	if (strstr(name, "dmesg") ||
	    !(g_str_has_prefix(name + (*name == 'k'), "dump") ||
	      g_str_has_prefix(name, "vmcore")) ||
	    g_str_has_suffix(name, "lock"))
		return false;
	start = kt_read_file(path, START_SIZE);
	return !start ||
	       !kt_looks_like_text(g_bytes_get_data(start, NULL), g_bytes_get_size(start));
}

/* When makedumpfile fails, kdump-tools leaves what it has beside a plain copy. */
static bool is_finished_dump(const char *name, const char *path)
{
	return !strstr(name, "-incomplete") && is_dump(name, path);
}

GPtrArray *kt_dumps_in(const char *folder)
{
	static bool (*const kinds[])(const char *, const char *) = { is_finished_dump,
								     is_dump, NULL };

	return find_first(folder, kinds, 0);
}

/* pstore adds ".enc.z" to a record that it could not decompress. */
static bool is_pstore_record(const char *name, const char *path)
{
	return g_str_has_prefix(name, "dmesg-") && !g_str_has_suffix(name, ".enc.z");
}

/* kexec-dmesg.log is that of the crash kernel. */
static bool is_dmesg(const char *name, const char *path)
{
	return g_str_has_prefix(name, "vmcore-dmesg") || g_str_has_prefix(name, "dmesg.");
}

static bool is_pstore_console(const char *name, const char *path)
{
	return g_str_has_prefix(name, "console-ramoops") || g_str_has_prefix(name, "console-pstore");
}

GPtrArray *kt_logs_in(const char *folder)
{
	static bool (*const kinds[])(const char *, const char *) = {
		is_pstore_record, is_dmesg, is_pstore_console, NULL,
	};

	return find_first(folder, kinds, MAX_DEPTH);
}
