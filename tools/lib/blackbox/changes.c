// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "changes.h"
#include "nanoseconds.h"
#include "values.h"

/* A probe of this name records the error of the one without it. */
#define FAILED		"_failed"
#define MAX_VALUE	100

/* In a deed, %o stands for the object, %v for the value, and %{NAME} for another of the event's. */
static const struct form {
	const char *probe, *kind;
	const char *object, *value;	/* the names of the event's values */
	const char *deed;
} forms[] = {
	{ "sysctl_write", "write", "path", "value", "wrote \"%v\" to %o" },
	{ "sysfs_write", "write", "path", "value", "wrote \"%v\" to %o" },
	{ "cgroup_write", "write", "path", "value", "wrote \"%v\" to %o" },
	{ "sysctl_write_private", "write", "path", NULL, "wrote to %o" },
	{ "sysfs_write_private", "write", "path", NULL, "wrote to %o" },
	{ "cgroup_write_private", "write", "path", NULL, "wrote to %o" },
	{ "module_load", "load", "name", NULL, "loaded the module %o" },
	{ "module_free", "unload", "name", NULL, "unloaded the module %o" },
	{ "live_patch", "patch", "name", NULL, "enabled the live patch %o" },
	{ "bpf_load", "bpf", "name", "type", "loaded the BPF program \"%o\", of %v" },
	{ "mount", "mount", "path", "source", "mounted %v at %o" },
	{ "mount_move", "mount", "path", "source", "attached %v at %o" },
	{ "mount_change", "mount", "path", NULL, "changed the options of the mount %o" },
	{ "umount", "umount", "path", NULL, "unmounted %o" },
	{ "fs_freeze", "freeze", "device", NULL, "froze the file system on %o" },
	{ "fs_thaw", "thaw", "device", NULL, "thawed the file system on %o" },
	{ "dm_suspend", "suspend", "name", NULL, "suspended /dev/mapper/%o" },
	{ "dm_resume", "resume", "name", NULL, "resumed /dev/mapper/%o" },
	{ "swap_on", "swapon", "path", NULL, "began to swap to %o" },
	{ "swap_off", "swapoff", "path", NULL, "turned off the swap space %o" },
	{ "disk_add", "plug", "name", NULL, "added the disk %o" },
	{ "disk_remove", "unplug", "name", NULL, "removed the disk %o" },
	{ "pci_add", "plug", "name", NULL, "added the PCI device %o" },
	{ "pci_remove", "unplug", "name", NULL, "removed the PCI device %o" },
	{ "device_online", "plug", "name", NULL, "brought %o online" },
	{ "device_offline", "unplug", "name", NULL, "took %o offline" },
	{ "link_up", "link", "name", NULL, "set the link %o up" },
	{ "link_down", "link", "name", NULL, "set the link %o down" },
	{ "carrier_on", "link", "name", NULL, "found a carrier on %o" },
	{ "carrier_off", "link", "name", NULL, "lost the carrier of %o" },
	{ "rt_policy", "policy", "to", "policy", "gave %{to_comm}:%o the policy %v %{priority}" },
	{ "task_signal", "signal", "to", "sig", "sent %v to %{to_comm}:%o" },
	{ "oom_victim", "kill", "victim", NULL,
	  "asked for memory, and the OOM killer ended %{victim_comm}:%o" },
	{ "sysrq", "sysrq", "key", NULL, "wrote \"%o\" to /proc/sysrq-trigger" },
};

void kt_changes_init(struct kt_changes *changes)
{
	*changes = (struct kt_changes){
		g_array_new(false, false, sizeof(struct kt_change)), g_hash_table_new(NULL, NULL),
		g_string_chunk_new(4096),
	};
}

void kt_changes_clear(struct kt_changes *changes)
{
	g_array_unref(changes->all);
	g_hash_table_destroy(changes->last);
	g_string_chunk_free(changes->strings);
}

static const char *keep(struct kt_changes *changes, const char *text)
{
	return text ? g_string_chunk_insert_const(changes->strings, text) : NULL;
}

static const char *policy_name(uint64_t policy)
{
	return policy == SCHED_FIFO ? "SCHED_FIFO" : policy == SCHED_RR ? "SCHED_RR" : "SCHED_DEADLINE";
}

static const char *text_of(struct kt_changes *changes, const struct ktrace_item *item,
			   const char *name)
{
	g_autofree char *text = name ? kt_event_text(item, name) : NULL;

	if (text && !strcmp(name, "policy"))
		return policy_name(kt_event_number(item, name, 0));
	if (text && !strcmp(name, "value") && strlen(g_strchomp(text)) > MAX_VALUE)
		memcpy(text + MAX_VALUE - strlen("..."), "...", sizeof("..."));
	return keep(changes, text);
}

static const char *fill_in(struct kt_changes *changes, const struct ktrace_item *item,
			   const struct kt_change *change, const char *form)
{
	g_autoptr(GString) deed = g_string_new(NULL);

	for (; *form; form++) {
		g_autofree char *name = NULL;

		if (*form != '%') {
			g_string_append_c(deed, *form);
		} else if (*++form == '{') {
			name = g_strndup(form + 1, strcspn(form + 1, "}"));
			g_string_append(deed, text_of(changes, item, name) ?: "?");
			form += strlen(name) + 1;
		} else {
			g_string_append(deed, *form == 'o' ? change->object : change->value ?: "?");
		}
	}
	return keep(changes, deed->str);
}

static void *key_in_buffer(const struct ktrace_item *item)
{
	return GSIZE_TO_POINTER((item->event.probe->buffer + 1ULL) << 32 | item->tid);
}

static struct kt_change *last_by_key(const struct kt_changes *changes, void *key)
{
	void *index;

	return g_hash_table_lookup_extended(changes->last, key, NULL, &index) ?
	       kt_change_at(changes, GPOINTER_TO_UINT(index)) : NULL;
}

struct kt_change *kt_last_change_of(const struct kt_changes *changes, uint32_t tid)
{
	return last_by_key(changes, GUINT_TO_POINTER(tid));
}

/*
 * A call may have made changes of other kinds meanwhile, so the buffer must match. If the event of
 * its entry was overwritten, the task's last is a far older one. The two probes read the clock in
 * either order, and the CPU may be taken away between them.
 */
static void note_failure(struct kt_changes *changes, const struct ktrace_item *item)
{
	uint64_t entered = item->time - kt_event_number(item, "duration_ns", 0);
	struct kt_change *change = last_by_key(changes, key_in_buffer(item));

	if (change && change->time + KT_SECOND / 10 >= entered)
		change->error = text_of(changes, item, "retval") ?: "an error";
}

/* The OOM killer runs in whichever task has asked for memory, and that task has sent nothing. */
static bool is_oom_killers_signal(const struct kt_changes *changes, const struct ktrace_item *item)
{
	const struct kt_change *last = kt_last_change_of(changes, item->tid);

	return last && !strcmp(last->kind, "kill") && kt_event_number(item, "by_kernel", 0) &&
	       kt_event_number(item, "sig", 0) == SIGKILL && item->time < last->time + KT_SECOND;
}

bool kt_changes_add(struct kt_changes *changes, const struct ktrace_item *item)
{
	const struct ktrace_probe_info *probe = item->event.probe;
	const struct form *form = forms;
	struct kt_change change;

	if (g_str_has_suffix(probe->name, FAILED)) {
		note_failure(changes, item);
		return true;
	}
	while (strcmp(form->probe, probe->name) != 0)
		if (++form == forms + G_N_ELEMENTS(forms))
			return false;
	change = (struct kt_change){
		.time = item->time, .kind = form->kind, .tid = item->tid, .buffer = probe->buffer,
		.object = text_of(changes, item, form->object) ?: "?",
		.value = text_of(changes, item, form->value),
		.comm = keep(changes, item->comm),
		.parent = text_of(changes, item, "parent"),
		.grandparent = text_of(changes, item, "grandparent"),
		.cgroup = text_of(changes, item, "cgroup"),
		.by_interrupt = item->event.origin.context != KTRACE_CONTEXT_TASK,
	};
	if (is_oom_killers_signal(changes, item))
		return true;
	change.deed = fill_in(changes, item, &change, form->deed);
	if (!change.by_interrupt) {
		void *index = GUINT_TO_POINTER(changes->all->len);

		g_hash_table_insert(changes->last, GUINT_TO_POINTER(item->tid), index);
		g_hash_table_insert(changes->last, key_in_buffer(item), index);
	}
	g_array_append_val(changes->all, change);
	return true;
}

/* The idle task is the parent of the first process, and of kthreadd. */
static bool is_worth_naming(const char *parent)
{
	return parent && !g_str_has_prefix(parent, "swapper");
}

char *kt_change_text(const struct kt_change *change)
{
	g_autoptr(GString) lineage = g_string_new(NULL);
	GString *text = g_string_new(NULL);

	if (is_worth_naming(change->parent))
		g_string_append_printf(lineage, ", from %s", change->parent);
	if (is_worth_naming(change->grandparent))
		g_string_append_printf(lineage, " from %s", change->grandparent);
	if (change->cgroup && *change->cgroup)
		g_string_append_printf(lineage, ", in %s", change->cgroup);
	if (change->by_interrupt)
		g_string_append(text, "an interrupt");
	else
		g_string_append_printf(text, "%s:%u", change->comm, change->tid);
	if (!change->by_interrupt && lineage->len)
		g_string_append_printf(text, " (%s)", lineage->str + 1 + (*lineage->str == ','));
	g_string_append_printf(text, " %s", change->deed);
	if (change->error)
		g_string_append_printf(text, ", which failed with %s", change->error);
	return g_string_free(text, false);
}

struct ktrace_table *kt_changes_table(const struct kt_changes *changes, uint64_t end)
{
	struct ktrace_table *table = kt_table_new("change");

	for (unsigned int i = changes->all->len; i--;) {
		const struct kt_change *change = kt_change_at(changes, i);
		g_autofree char *text = kt_change_text(change);

		kt_table_add_row(table);
		kt_put(table, "age_ns", KTRACE_COLUMN_DURATION, end - MIN(change->time, end));
		kt_put_text(table, "text", text);
		kt_put_text(table, "kind", change->kind);
		kt_put_text(table, "object", change->object);
		kt_put_text(table, "value", change->value);
		kt_put_text(table, "error", change->error);
		if (!change->by_interrupt) {
			kt_put_number(table, "tid", change->tid);
			kt_put_text(table, "comm", change->comm);
			kt_put_text(table, "parent", change->parent);
			kt_put_text(table, "grandparent", change->grandparent);
			kt_put_text(table, "cgroup", change->cgroup);
		}
	}
	return table;
}
