// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "consumers.h"
#include "ending.h"
#include "history.h"
#include "linux/memory/uses.h"
#include "memory.h"
#include "scene.h"
#include "trends.h"
#include "values.h"

/* An OOM kill or a failed allocation that is older is only an earlier complaint. */
#define RECENT		(60 * KT_SECOND)
/* Memory is short with less than this part of it to spare, and plentiful with the next. */
#define SHORT_PART	20
#define AMPLE_PART	6

struct shortage {
	struct kt_inquiry *inquiry;
	struct kt_finding *finding;
	const struct kt_complaint *complaint;	/* or NULL */
	struct kt_victim victim;
	uint64_t total;
};

static uint64_t number_after(const struct shortage *shortage, const char *key)
{
	const char *text = kt_field(shortage->inquiry, shortage->complaint, key, "");

	return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* The line is "Killed process 7 (name) total-vm:9kB, anon-rss:5kB". */
static struct kt_victim find_victim(const struct shortage *shortage)
{
	const char *text = kt_field(shortage->inquiry, shortage->complaint, "Killed process ", "");
	const char *start = text ? strchr(text, '(') : NULL,
		   *end = start ? strstr(start, ") total-vm") : NULL;
	const struct ktrace_table *tasks = kt_table_of(shortage->inquiry, "task");
	struct kt_victim victim = { 0 };

	if (!end)
		return victim;
	victim.comm = kt_text(shortage->inquiry, "%.*s", (int)(end - start - 1), start + 1);
	victim.tid = g_ascii_strtoull(text, NULL, 10);
	victim.freed = number_after(shortage, " anon-rss:") * 1024;
	kt_for_each_row(row, tasks)
		if (kt_cell_or(tasks, row, "tid", 0) == victim.tid)
			victim.freed -= MIN(victim.freed, kt_cell_or(tasks, row, "anon_bytes", 0));
	return victim;
}

/* What could be had without a kill, at the moment of any kill. */
static uint64_t spare_bytes(const struct shortage *shortage)
{
	const struct ktrace_table *zones = kt_table_of(shortage->inquiry, "zone");
	const struct kt_state *state = shortage->inquiry->state;
	uint64_t spare = kt_bytes_of(state, KT_USE_FREE) + kt_bytes_of(state, KT_USE_CPU_FREE) +
			 kt_bytes_of(state, KT_USE_CACHE) +
			 kt_bytes_of(state, KT_USE_RECLAIMABLE) / 2;

	/* The kernel's own allocations cannot move, and so cannot use CMA. */
	if (!shortage->complaint ||
	    strstr(kt_line(shortage->inquiry, shortage->complaint, KT_HEADLINE), "MOVABLE"))
		spare += kt_bytes_of(state, KT_USE_CMA_FREE);
	kt_for_each_row(row, zones)
		spare -= MIN(spare, kt_cell_or(zones, row, "high_bytes", 0));
	return spare - MIN(spare, shortage->victim.freed);
}

static void tell_bystanders(const struct shortage *shortage)
{
	struct kt_inquiry *inquiry = shortage->inquiry;
	const struct kt_scene *scene =
		shortage->complaint ? kt_scene_of(inquiry, shortage->complaint) : NULL;
	const char *victim = shortage->victim.comm ?
				     kt_text(inquiry, ", and the OOM killer chose %s:%u",
					     shortage->victim.comm, shortage->victim.tid) :
				     "";

	if (inquiry->panic && g_str_has_prefix(inquiry->panic, "System is deadlocked"))
		victim = ", and no process was left that could be killed";
	if (scene && scene->comm)
		kt_say(shortage->finding, "%s:%u was the last to ask for more%s.", scene->comm,
		       scene->tid, victim);
}

static void tell_uses(const struct shortage *shortage)
{
	const struct ktrace_table *table = kt_table_of(shortage->inquiry, "memory");
	g_autoptr(GString) line = g_string_new(NULL);

	kt_for_each_row(row, table)
		if (kt_cell_or(table, row, "bytes", 0) > shortage->total / SHORT_PART)
			g_string_append_printf(line, "%s%s %s", line->len ? ", " : "",
					       ktrace_table_text(table, row, "use") ?: "?",
					       kt_size_text(shortage->inquiry,
							    kt_cell_or(table, row, "bytes", 0)));
	kt_because(shortage->finding, "%s: %s",
		   shortage->victim.freed ? "since the kill, the RAM is" : "the RAM is", line->str);
}

static void tell_leads(const struct shortage *shortage, const char *culprit)
{
	const struct ktrace_table *consumers = kt_table_of(shortage->inquiry, "consumer");
	const struct kt_scene *scene =
		shortage->complaint ? kt_scene_of(shortage->inquiry, shortage->complaint) : NULL;

	if (scene && strstr(kt_module_remark(scene), "out of tree"))
		kt_because(shortage->finding, "the path of the last request is %s%s",
			   kt_path_of(scene) ?: "unknown", kt_module_remark(scene));
	if (strstr(culprit, "kmalloc") || strstr(culprit, "no counter") ||
	    strstr(culprit, "per-CPU"))
		kt_name_suspects(shortage->finding);
	kt_for_each_row(row, consumers)
		if (!g_strcmp0(ktrace_table_text(consumers, row, "kind"), "dying") &&
		    kt_cell_or(consumers, row, "count", 0) >= 100)
			kt_because(shortage->finding, "%" PRIu64 " cgroups have been removed, but still have pages",
				   kt_cell_or(consumers, row, "count", 0));
}

static void judge_machine(const struct shortage *shortage, const char *state)
{
	struct kt_inquiry *inquiry = shortage->inquiry;
	struct kt_consumer two[2];

	kt_largest_consumers(inquiry, &shortage->victim, two);
	if (!shortage->total && kt_was_short_of_memory(inquiry, AMPLE_PART)) {
		kt_judge_sampled_memory(shortage->finding, state);
		kt_tell_memory_growth(shortage->finding);
		return;
	}
	if (!shortage->total || !two[0].title) {
		shortage->finding->is_unnamed = true;
		kt_title(shortage->finding, "oom", "%s", state);
		kt_say(shortage->finding, "There is nothing to tell what has used the memory up.");
		return;
	}
	shortage->finding->is_unnamed = !two[0].plain_title;
	if (two[0].plain_title)
		kt_title(shortage->finding, "oom", "%s; the largest part is in %s", state,
			 two[0].plain_title);
	else
		kt_title(shortage->finding, "oom", "%s; what has the memory is unknown", state);
	kt_say(shortage->finding, "%s of the %s are in %s.", kt_size_text(inquiry, two[0].bytes),
	       kt_size_text(inquiry, shortage->total), two[0].title);
	kt_say(shortage->finding, "%s", two[0].detail);
	tell_uses(shortage);
	if (two[1].title)
		kt_because(shortage->finding, "the next largest is %s, with %s", two[1].title,
			   kt_size_text(inquiry, two[1].bytes));
	tell_leads(shortage, two[0].title);
	if (strstr(two[0].title, "huge pages"))
		kt_blame_change(shortage->finding, "write", "nr_hugepages", NULL);
	kt_tell_memory_growth(shortage->finding);
}

/* The log has the lines of memory.stat, from the moment of the OOM. */
static uint64_t cgroup_stat(const struct shortage *shortage, const char *name)
{
	const struct kt_complaint *complaint = shortage->complaint;

	for (size_t row = complaint ? complaint->head : 0; complaint && row < complaint->end;
	     row++) {
		const char *line = kt_log_text(shortage->inquiry->log, row);

		if (g_str_has_prefix(line, name) && line[strlen(name)] == ' ')
			return g_ascii_strtoull(line + strlen(name), NULL, 10);
	}
	return 0;
}

static void judge_cgroup(const struct shortage *shortage, const char *path, uint64_t limit)
{
	struct kt_inquiry *inquiry = shortage->inquiry;
	struct kt_consumer user = kt_largest_processes(inquiry, &shortage->victim, path);
	uint64_t anon = cgroup_stat(shortage, "anon") ?: user.bytes,
		 shmem = cgroup_stat(shortage, "shmem");
	uint64_t kernel = cgroup_stat(shortage, "kernel") ?: cgroup_stat(shortage, "slab"),
		 sock = cgroup_stat(shortage, "sock");
	uint64_t dirty =
		cgroup_stat(shortage, "file_dirty") + cgroup_stat(shortage, "file_writeback");
	uint64_t most = MAX(MAX(anon, shmem), MAX(MAX(kernel, sock), dirty));

	if (most == shmem && most != anon)
		user = kt_consumer(KT_SHARED, kt_largest_mount(inquiry).detail, shmem);
	else if (most != anon)
		user = kt_consumer(most == kernel ? "the kernel's objects" :
				   most == sock ? "socket buffers" : "dirty pages", NULL, most);
	kt_title(shortage->finding, "oom", "A cgroup is at its memory limit");
	shortage->finding->identity = user.plain_title;
	kt_blame_cgroup_file(shortage->finding, path, shortage->complaint ? "memory.max" : "memory.high");
	kt_tell_growth(shortage->finding, "cgroup", path);
	kt_say(shortage->finding, "The limit of %s is %s%s%s%s%s.", path,
	       kt_size_text(inquiry, limit),
	       user.title ? ", and " : "", user.title ? kt_size_text(inquiry, user.bytes) : "",
	       user.title ? " of that are in " : "", user.title ?: "");
	if (user.detail)
		kt_say(shortage->finding, "%s", user.detail);
	if (shortage->total)
		kt_because(shortage->finding, "the machine has %s to spare, so nothing outside that cgroup is to blame",
			   kt_size_text(inquiry, spare_bytes(shortage)));
}

/* A zone that is named by the request, or else the one that has least to spare. */
static void judge_zone(const struct shortage *shortage)
{
	const struct ktrace_table *zones = kt_table_of(shortage->inquiry, "zone");
	const char *line = kt_line(shortage->inquiry, shortage->complaint, KT_HEADLINE);
	const char *wanted = strstr(line, "GFP_DMA32") ? "DMA32" :
			     strstr(line, "GFP_DMA")   ? "DMA" :
							 NULL;
	const char *nodes = kt_field(shortage->inquiry, shortage->complaint, "mems_allowed=", ", ");
	struct kt_consumer two[2];
	uint64_t least = UINT64_MAX;
	size_t found = KT_NO_ROW;

	kt_for_each_row(row, zones) {
		uint64_t part = kt_cell_or(zones, row, "free_bytes", 0) /
				(kt_cell_or(zones, row, "bytes", 0) / 1000 + 1);

		if (part < least &&
		    (!wanted || !g_strcmp0(ktrace_table_text(zones, row, "name"), wanted))) {
			least = part;
			found = row;
		}
	}
	if (wanted)
		kt_title(shortage->finding, "oom", "Out of memory in the zone %s only", wanted);
	else
		kt_title(shortage->finding, "oom", "Out of memory on one NUMA node only");
	kt_say(shortage->finding, "The zone %s of node %" PRIu64 " has %s free of %s, while the machine has %s to spare.",
	       ktrace_table_text(zones, found, "name") ?: "?", kt_cell_or(zones, found, "node", 0),
	       kt_size_text(shortage->inquiry, kt_cell_or(zones, found, "free_bytes", 0)),
	       kt_size_text(shortage->inquiry, kt_cell_or(zones, found, "bytes", 0)),
	       kt_size_text(shortage->inquiry, spare_bytes(shortage)));
	kt_say(shortage->finding, "The request was bound by %s%s%s.",
	       wanted ? "its GFP flags" : "a cpuset or a memory policy",
	       !wanted && nodes ? " to the nodes " : "", !wanted && nodes ? nodes : "");
	kt_largest_consumers(shortage->inquiry, &shortage->victim, two);
	if (two[0].title)
		kt_because(shortage->finding,
			   "the largest user of the whole machine is %s, with %s", two[0].title,
			   kt_size_text(shortage->inquiry, two[0].bytes));
}

static bool is_ample(const struct shortage *shortage)
{
	return shortage->total && spare_bytes(shortage) > shortage->total / AMPLE_PART;
}

/* Can the request have been bound to a part of the memory? */
static bool is_bound(const struct shortage *shortage)
{
	const struct ktrace_table *zones = kt_table_of(shortage->inquiry, "zone");
	uint64_t listed = 0;

	/* A log lists only the zones that the request could use. */
	kt_for_each_row(row, zones)
		listed += kt_cell_or(zones, row, "bytes", 0);
	return strstr(kt_line(shortage->inquiry, shortage->complaint, KT_HEADLINE), "GFP_DMA") ||
	       (kt_has_only_a_log(shortage->inquiry) && listed &&
		listed < shortage->total - shortage->total / AMPLE_PART) ||
	       (!shortage->victim.comm &&
		kt_cell_or(zones, 0, "node", 0) !=
			kt_cell_or(zones, ktrace_table_rows(zones) - 1, "node", 0));
}

static void judge_failure(const struct shortage *shortage)
{
	struct kt_inquiry *inquiry = shortage->inquiry;
	const char *line = kt_line(inquiry, shortage->complaint, KT_HEADLINE);
	struct kt_scene *scene = kt_scene_of(inquiry, shortage->complaint);
	uint64_t order = number_after(shortage, " order:");
	bool is_atomic = strstr(line, "GFP_ATOMIC") || strstr(line, "GFP_NOWAIT");

	if (!order && !is_atomic) {
		if (is_ample(shortage) && is_bound(shortage))
			judge_zone(shortage);
		else
			judge_machine(shortage, "An allocation failed");
		kt_describe_scene(shortage->finding, scene);
		return;
	}
	if (order && is_ample(shortage)) {
		kt_title(shortage->finding, "oom",
			 "Fragmentation: an allocation of order %" PRIu64 " failed%s", order,
			 kt_in_culprit(scene));
		kt_say(shortage->finding,
		       "There are %s to spare, but there was no free block of %" PRIu64
		       " pages in a row.",
		       kt_size_text(inquiry, spare_bytes(shortage)), (uint64_t)1 << order % 32);
	} else {
		kt_title(shortage->finding, "oom", "An %sallocation failed%s",
			 is_atomic ? "atomic " : "", kt_in_culprit(scene));
		kt_say(shortage->finding, "It asked for %" PRIu64 " page%s%s.",
		       (uint64_t)1 << order % 32, order ? "s in a row" : "",
		       is_atomic ?
			       " and could not wait for reclaim, and the reserves were used up" :
			       ", and memory is short");
	}
	if (shortage->total)
		tell_uses(shortage);
	kt_describe_scene(shortage->finding, scene);
}

static const char *cgroup_of(const struct shortage *shortage)
{
	return kt_field(shortage->inquiry, shortage->complaint, "Memory cgroup stats for ", ":");
}

/* While a victim's memory is still being freed, the kernel may kill a smaller one of its cgroup. */
static void go_back_to_first_kill(struct shortage *shortage)
{
	const struct kt_complaint *first = (const void *)shortage->inquiry->complaints->data;
	uint64_t window = shortage->inquiry->report->untimed ? KT_AFTERSHOCK_NS : KT_SECOND;
	struct shortage before = *shortage;

	while (before.complaint > first && cgroup_of(shortage)) {
		before.complaint--;
		if (before.complaint->class != KT_OOM ||
		    before.complaint->time + window < shortage->complaint->time ||
		    g_strcmp0(cgroup_of(&before), cgroup_of(shortage)) != 0 ||
		    number_after(&before, " anon-rss:") <= number_after(shortage, " anon-rss:"))
			return;
		shortage->complaint = before.complaint;
	}
}

static void judge_complaint(struct shortage *shortage)
{
	const char *cgroup = cgroup_of(shortage);
	const char *line = kt_line(shortage->inquiry, shortage->complaint, KT_HEADLINE);
	const char *constraint =
		kt_field(shortage->inquiry, shortage->complaint, "constraint=CONSTRAINT_", ",");

	if (strstr(line, "page allocation failure")) {
		judge_failure(shortage);
		return;
	}
	shortage->victim = find_victim(shortage);
	if (cgroup) {
		shortage->finding->finding.confidence = "certain";
		judge_cgroup(shortage, cgroup, number_after(shortage, ", limit ") * 1024);
	} else if ((constraint && strcmp(constraint, "NONE") != 0) ||
		   (is_ample(shortage) && is_bound(shortage))) {
		judge_zone(shortage);
	} else {
		judge_machine(shortage, "Out of memory");
	}
	tell_bystanders(shortage);
}

/* Returns its row if tasks stall in a cgroup that has reached a limit; or KT_NO_ROW. */
static size_t throttled_cgroup(const struct kt_inquiry *inquiry)
{
	const struct ktrace_table *cgroups = kt_table_of(inquiry, "cgroup");
	bool stalls = false;

	for (uint32_t node = 0; node < inquiry->chains->count; node++)
		stalls |= kt_node_is(inquiry->chains, node, "memory");
	kt_for_each_row(row, cgroups)
		if (stalls && kt_cell_or(cgroups, row, "bytes", 0) >
				      kt_cell_or(cgroups, row, "high_bytes", UINT64_MAX))
			return row;
	return KT_NO_ROW;
}

static const struct kt_complaint *last_complaint(const struct kt_inquiry *inquiry)
{
	if (inquiry->trouble && inquiry->trouble->class == KT_OOM)
		return inquiry->trouble;
	for (unsigned int i = inquiry->complaints->len; i--;) {
		const struct kt_complaint *one =
			&g_array_index(inquiry->complaints, struct kt_complaint, i);

		if (one->class == KT_OOM && one->time <= inquiry->end)
			return one->time + RECENT > inquiry->end ? one : NULL;
	}
	return NULL;
}

void kt_judge_memory(struct kt_inquiry *inquiry)
{
	const struct ktrace_table *cgroups = kt_table_of(inquiry, "cgroup");
	struct shortage shortage = {
		inquiry, NULL, last_complaint(inquiry), { 0 }, kt_bytes_of(inquiry->state, NULL)
	};
	bool is_fatal = shortage.complaint && shortage.complaint == inquiry->trouble;
	/* A log's figures are only of the moment of its complaint. */
	bool is_short = !shortage.total ? kt_was_short_of_memory(inquiry, SHORT_PART) :
			!inquiry->report->from_log && spare_bytes(&shortage) <
			(shortage.total - kt_bytes_of(inquiry->state, KT_USE_HUGETLB)) / SHORT_PART;
	size_t throttled = throttled_cgroup(inquiry);

	if (!shortage.complaint && !is_short && throttled == KT_NO_ROW)
		return;
	if (shortage.complaint && find_victim(&shortage).comm)
		go_back_to_first_kill(&shortage);
	shortage.finding = kt_finding_new(inquiry, is_fatal ? KT_RANK_FATAL :
					  inquiry->report->went_on ? KT_RANK_OLD : KT_RANK_LASTING);
	shortage.finding->complaint = shortage.complaint;
	shortage.finding->finding.next = "--section memory,consumers,cgroups,zones";
	/*
	 * Tasks that wait for memory are only its symptom, but any other hang is worse than a kill.
	 */
	shortage.finding->weight = is_short || throttled != KT_NO_ROW ? UINT64_MAX : 0;
	kt_only_likely(shortage.finding);
	if (shortage.complaint && (is_fatal || !is_short))
		judge_complaint(&shortage);
	else if (is_short)
		judge_machine(&shortage, "Memory is nearly used up");
	else
		judge_cgroup(&shortage, ktrace_table_text(cgroups, throttled, "path") ?: "?",
			     kt_cell_or(cgroups, throttled, "high_bytes", 0));
	if (!is_fatal && kt_ending_text(inquiry))
		kt_because(shortage.finding, "the machine went on, until %s",
			   kt_ending_text(inquiry));
}
