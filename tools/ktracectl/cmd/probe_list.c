// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>

#include "commands.h"
#include "format/members.h"
#include "listing.h"
#include "probe_list.h"

#define NAME_IN(names, index)	((index) < G_N_ELEMENTS(names) ? (names)[index] : "unknown")

#ifdef __aarch64__
#define BREAKPOINT	"brk"
#else
#define BREAKPOINT	"int3"
#endif

static const char *const states[] = {
	[KTRACE_STATE_DISABLED] = "disabled", [KTRACE_STATE_ARMED] = "armed",
	[KTRACE_STATE_PENDING] = "pending", [KTRACE_STATE_GONE] = "gone",
	[KTRACE_STATE_FAILED] = "failed", [KTRACE_STATE_DELETED] = "deleted",
};

static const char *const attachments[] = {
	[KTRACE_ATTACH_NONE] = "none", [KTRACE_ATTACH_FTRACE] = "ftrace",
	[KTRACE_ATTACH_KPROBE_FTRACE] = "kprobe-ftrace", [KTRACE_ATTACH_JUMP] = "jump",
	[KTRACE_ATTACH_INT3] = BREAKPOINT, [KTRACE_ATTACH_TRACEPOINT] = "tracepoint",
	[KTRACE_ATTACH_PERF] = "perf", [KTRACE_ATTACH_FPROBE] = "fprobe",
};

static const struct {
	uint32_t flag;
	const char *name;
} flags[] = {
	{ KTRACE_PROBE_RETURN, "return" }, { KTRACE_PROBE_STACK, "stack" },
	{ KTRACE_PROBE_FREEZE, "freeze" }, { KTRACE_PROBE_PENDING, "pending" },
	{ KTRACE_PROBE_KPROBE, "kprobe" }, { KTRACE_PROBE_INTERRUPTED, "interrupted" },
	{ KTRACE_PROBE_USER_STACK, "user_stack" }, { KTRACE_PROBE_USER_FP, "fp" },
};

/* The module has armed it, but the switch in debugfs has taken its kprobe out of the code. */
bool probe_is_disarmed(const struct ktrace_probe_info *probe)
{
	return probe->state == KTRACE_STATE_ARMED && probe->attach == KTRACE_ATTACH_NONE;
}

void warn_of_disarmed_kprobes(void)
{
	note("warning: kprobes are disarmed, so only probes attached by ftrace or to a tracepoint fire; write 1 to "
	     KPROBES_SWITCH);
}

/* For when no probe shows it. */
void warn_if_kprobes_disarmed(void)
{
	char *value = NULL;

	if (g_file_get_contents(KPROBES_SWITCH, &value, NULL, NULL) && *value == '0')
		warn_of_disarmed_kprobes();
	g_free(value);
}

/* Calls still reach the entry of such a function, and no place after it. */
static void warn_if_live_patched(const struct ktrace_probe_info *probe)
{
	g_autofree char *pattern = g_strdup_printf("/sys/kernel/livepatch/*/%s/%s,*",
						   *probe->module ? probe->module : "vmlinux",
						   probe->symbol);
	glob_t found = { 0 };

	if (probe->state != KTRACE_STATE_ARMED ||
	    (probe->attach != KTRACE_ATTACH_INT3 && probe->attach != KTRACE_ATTACH_JUMP))
		return;
	if (!glob(pattern, 0, NULL, &found))
		note("%s cannot fire, as a live patch has replaced %s; see %s", probe->name,
		     probe->symbol, found.gl_pathv[0]);
	globfree(&found);
}

void warn_if_probe_failed(const struct ktrace_probe_info *probe)
{
	warn_if_live_patched(probe);
	if (probe->error == ELOOP && probe->state != KTRACE_STATE_DELETED)
		note("%s was disabled: it is a breakpoint that NMIs hit, which can crash the kernel; probe the function's entry or another offset",
		     probe->name);
	else if (probe->state == KTRACE_STATE_FAILED)
		note("%s could not be placed when %s was loaded: %s", probe->name, probe->module,
		     probe->error == ENOENT ? "there is no such symbol" :
		     probe->error == EILSEQ ? "the offset is inside an instruction" :
		     probe->error == EINVAL ? "the kernel allows no probe there" :
		     probe->error == ENODEV ? "kprobes were disarmed" :
		     g_strerror(probe->error));
}

static const char *state_of(const struct ktrace_probe_info *probe)
{
	return probe_is_disarmed(probe) ? "disarmed" : NAME_IN(states, probe->state);
}

static char *location_of(const struct ktrace_probe_info *probe)
{
	const char *colon = *probe->module ? ":" : "";

	if (probe->flags & KTRACE_PROBE_TRACEPOINT)
		return g_strdup_printf("tracepoint:%s%s%s", probe->module, colon, probe->symbol);
	return g_strdup_printf("%s%s%s+0x%x", probe->module, colon, probe->symbol, probe->offset);
}

static const char *buffer_of(const struct overview *overview,
			     const struct ktrace_probe_info *probe)
{
	const struct ktrace_buffer_info *buffer;

	buffer = ktrace_inventory_buffer(overview->inventory, probe->buffer);
	return buffer ? buffer->name : "";
}

static const char *under_of(const struct overview *overview, const struct ktrace_probe_info *probe)
{
	const struct ktrace_probe_info *outer = ktrace_inventory_probe(overview->inventory,
								       probe->under_id);

	if (!probe->under_id)
		return "";
	return outer && outer->state != KTRACE_STATE_DELETED ? outer->name : "(deleted)";
}

static void print_json(const struct overview *overview, const struct ktrace_probe_info *probe,
		       const char *location)
{
	struct output line = json_line();
	size_t i;

	json_string(&line, "name", probe->name);
	json_number(&line, "id", probe->id);
	json_string(&line, "location", location);
	json_address(&line, "address", probe->address);
	json_string(&line, "buffer", buffer_of(overview, probe));
	json_string(&line, "state", state_of(probe));
	if (probe->error)
		json_string(&line, "error", probe->error == ELOOP ?
				"its breakpoint is hit in NMIs" : g_strerror(probe->error));
	json_string(&line, "attach", NAME_IN(attachments, probe->attach));
	for (i = 0; i < G_N_ELEMENTS(flags); i++)
		json_bool(&line, flags[i].name, probe->flags & flags[i].flag);
	json_bool(&line, "calls", probe->call);
	json_string(&line, "under", under_of(overview, probe));
	json_number(&line, "rate", probe->rate);
	json_number(&line, "sample", probe->sample);
	json_number(&line, "tree", probe->tree);
	json_string(&line, "cgroup", probe->cgroup);
	json_string(&line, "fetch", probe->fetch_text);
	json_string(&line, "filter", probe->filter_text);
	put_counters_members(&line, probe->counters, probe->dropped);
	json_print(&line);
}

static void add_row(struct table *table, const struct overview *overview,
		    const struct ktrace_probe_info *probe, const char *location)
{
	GString *rest = g_string_new(probe->fetch_text);
	size_t i;

	for (i = 0; i < G_N_ELEMENTS(flags); i++)
		if (probe->flags & flags[i].flag)
			g_string_append_printf(rest, " --%s", flags[i].name);
	if (probe->call)
		g_string_append(rest, " --calls");
	if (probe->under_id)
		g_string_append_printf(rest, " --under %s", under_of(overview, probe));
	if (probe->rate)
		g_string_append_printf(rest, " --rate %u", probe->rate);
	if (probe->sample)
		g_string_append_printf(rest, " --sample %u", probe->sample);
	if (probe->tree)
		g_string_append_printf(rest, " --tree %u", probe->tree);
	if (*probe->cgroup)
		g_string_append_printf(rest, " --cgroup %s", probe->cgroup);
	if (*probe->filter_text)
		g_string_append_printf(rest, " --filter '%s'", probe->filter_text);
	table_row(table,
		  "%s\t%s\t%s\t%s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s",
		  probe->name, location, buffer_of(overview, probe), state_of(probe),
		  NAME_IN(attachments, probe->attach), probe->counters[KTRACE_COUNTER_HITS],
		  probe->counters[KTRACE_COUNTER_RECORDED],
		  probe->counters[KTRACE_COUNTER_FILTERED], probe->dropped, g_strchug(rest->str));
	g_string_free(rest, true);
}

static int run_list(int argc, char **argv)
{
	bool json = listing_options(argc, argv);
	const struct ktrace_probe_info *probe;
	struct overview overview;
	struct table *table = NULL;
	bool disarmed = false;

	operands(argc, argv, 0, 0, NULL);
	if (overview_get(&overview))
		return fail_library();
	if (!json)
		table = table_new("PROBE\tLOCATION\tBUFFER\tSTATE\tATTACH\t>HITS\t>RECORDED\t>FILTERED\t>DROPPED\tFETCH");
	ktrace_for_each_probe(probe, overview.inventory) {
		char *location;

		if (probe->state == KTRACE_STATE_DELETED)
			continue;
		location = location_of(probe);
		if (table)
			add_row(table, &overview, probe, location);
		else
			print_json(&overview, probe, location);
		g_free(location);
		warn_if_probe_failed(probe);
		disarmed |= probe_is_disarmed(probe);
	}
	if (table)
		table_print(table);
	if (disarmed)
		warn_of_disarmed_kprobes();
	overview_free(&overview);
	return EXIT_SUCCESS;
}

const struct command cmd_probe_list = {
	.name = "list",
	.summary = "show the probes, their real places and their counts",
	.help = "Usage: ktracectl probe list [OPTION]\n"
		"\n"
		LISTING_HELP
		"\n"
		"Example:\n"
		"  ktracectl probe list --format json | jq 'select(.dropped > 0)'\n",
	.run = run_list,
};
