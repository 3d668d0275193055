// SPDX-License-Identifier: GPL-2.0-only
#include <linux/magic.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cgroup.h"
#include "namespaces.h"
#include "scan.h"

/*
 * Paths in a cgroup namespace start at its own root, which no mount has to show. Returns a new
 * mount of that root, which is attached nowhere; or -1.
 */
static int mount_own_root(void)
{
	int context = (int)syscall(SYS_fsopen, "cgroup2", FSOPEN_CLOEXEC), root = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

static bool find_under(const char *root, const char *path, uint64_t *id)
{
	g_autofree char *whole = g_strchomp(g_strconcat(root, path, NULL));
	struct statfs system;
	struct stat folder;

	if (statfs(whole, &system) || system.f_type != CGROUP2_SUPER_MAGIC ||
	    stat(whole, &folder) ||
	    !S_ISDIR(folder.st_mode))
		return false;
	*id = folder.st_ino;
	return true;
}

/* Outside a namespace, a new mount would reset the options of the whole hierarchy. */
static bool find_by_cgroup_path(const char *path, uint64_t *id)
{
	int own = kt_cgroup_namespace() ? mount_own_root() : -1;
	g_autofree char *root = g_strdup_printf("/proc/self/fd/%d/", own);
	bool found;

	/* The second is where systemd mounts version 2 beside version 1. */
	if (own < 0)
		return find_under("/sys/fs/cgroup/", path, id) ||
		       find_under("/sys/fs/cgroup/unified/", path, id);
	found = find_under(root, path, id);
	close(own);
	return found;
}

int kt_cgroup_id(const char *path, uint64_t *id)
{
	kt_accept(&path, "0::");
	if (*path && (find_under("", path, id) || find_by_cgroup_path(path, id)))
		return 0;
	return kt_fail(ENOENT, "'%s' is no cgroup of version 2, here or under /sys/fs/cgroup",
		       path);
}
