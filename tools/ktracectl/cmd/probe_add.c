// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <unistd.h>
#include <libktrace/words.h>

#include "commands.h"
#include "format/table.h"
#include "format/terminal.h"
#include "probe_add.h"
#include "probe_list.h"

static void print_plan(const struct ktrace_plan *plan)
{
	struct table *table = table_new("ACTION\tLOCATION\tADDRESS\tNAME OR REASON");
	const struct ktrace_planned *probe;
	size_t i;

	for (i = 0; (probe = ktrace_plan_get(plan, i)); i++) {
		char address[sizeof("0x") + 16] = "-";

		if (probe->address)
			g_snprintf(address, sizeof(address), "0x%" PRIx64, probe->address);
		table_row(table, "%s\t%s\t%s\t%s", probe->skipped ? "skip" : "add", probe->location,
			  address, probe->skipped ?: probe->name);
	}
	table_print(table);
}

/* What has become of a plan. */
struct outcome {
	size_t planned, added, indirect_calls;
};

static int carry_out(struct ktrace_plan *plan, bool dry_run, struct outcome *outcome)
{
	const struct ktrace_planned *probe;
	int err;

	busy("placing the probes");
	err = dry_run ? ktrace_plan_check(plan) : ktrace_plan_apply(plan);
	busy(NULL);
	if (err)
		return fail_library();
	if (dry_run)
		print_plan(plan);
	outcome->indirect_calls = 0;
	for (outcome->planned = 0; (probe = ktrace_plan_get(plan, outcome->planned));
	     outcome->planned++) {
		outcome->added += !!probe->id;
		outcome->indirect_calls += probe->is_indirect_call;
	}
	return EXIT_SUCCESS;
}

static int tell_outcome(const struct outcome *outcome)
{
	if (outcome->added && outcome->planned > 1)
		note("added %zu probe%s", outcome->added, outcome->added == 1 ? "" : "s");
	if (outcome->indirect_calls)
		note("the targets of indirect calls are recorded; repeat this command to follow any that are new");
	warn_if_kprobes_disarmed();
	return EXIT_SUCCESS;
}

int probe_carry_out(struct ktrace_plan *plan, bool dry_run)
{
	struct outcome outcome = { 0 };

	return carry_out(plan, dry_run, &outcome) ?: tell_outcome(&outcome);
}

static int add_once(const struct ktrace_probe_words *words, struct outcome *outcome)
{
	struct ktrace_control *control;
	struct ktrace_plan *plan;
	int status;

	busy("finding the places");
	control = ktrace_control_open();
	plan = control ? ktrace_plan_new(control) : NULL;
	status = !plan || ktrace_plan_add(plan, &words->spec) ?
		 fail_library() : carry_out(plan, words->dry_run, outcome);
	ktrace_plan_free(plan);
	ktrace_control_close(control);
	return status;
}

/*
 * Each further round of --depth follows the indirect calls that were made during a second's wait.
 */
static int run_add(int argc, char **argv)
{
	struct ktrace_probe_words words;
	struct outcome outcome = { 0 };
	size_t before = 0;
	int status;

	check_usage(ktrace_probe_words_parse(&words, argv));
	status = add_once(&words, &outcome);
	for (uint32_t round = 0; round < words.spec.depth && !status &&
	     outcome.indirect_calls && outcome.added > before; round++) {
		before = outcome.added;
		busy("watching where the indirect calls lead");
		sleep(1);
		status = add_once(&words, &outcome);
	}
	ktrace_location_destroy(words.location);
	return status ?: tell_outcome(&outcome);
}

const struct command cmd_probe_add = {
	.name = "add",
	.summary = "place a probe, which records from then on",
	.help = "Usage: ktracectl probe add LOCATION [FETCH...] [OPTION...]\n"
		"\n"
		"LOCATION  [module:]symbol[+offset], 0xADDRESS, a glob, syscall:NAME or\n"
		"          tracepoint:[SUBSYSTEM:]NAME\n"
		"FETCH     [NAME=]VALUE[:TYPE]\n"
		"  VALUE   an argument's or a field's name, $args, $fields, $argN, $retval, current,\n"
		"          $who, %REGISTER, $stackN, $comm, @symbol, +OFFSET(VALUE); with C's\n"
		"          members, casts and arithmetic\n"
		"  TYPE    u8..u64, s8..s64, x8..x64, be16..be64, char, string, ustring, symbol,\n"
		"          errno, signal, task_state, enum(NAME), ipv4, ipv6, mac, bytes[N],\n"
		"          text[N], path, %pd, %pD, bWIDTH@OFFSET/SIZE, TYPE[N]\n"
		"\n"
		"  --name NAME      call it that, instead of after its place\n"
		"  --buffer NAME    record there, instead of in 'default'\n"
		"  --return         fire when the function returns, with its duration\n"
		"  --calls          record each call's entry and exit, for --format tree and --errors\n"
		"  --depth N        with --calls, record what it calls too, N levels down\n"
		"  --under FUNCTION record only inside its calls, and record those too\n"
		"  --max-active N   use a kretprobe, with room for N calls at one time (2048)\n"
		"  --stack          record the call chain\n"
		"  --interrupted-stack\n"
		"                   the same; in an interrupt, only of the code that it stopped\n"
		"  --user-stack[=fp]\n"
		"                   record the task's frames in user space; =fp is cheaper, and\n"
		"                   needs programs that have frame pointers\n"
		"  --filter EXPR    record only if this holds for the values, pid, tid, uid, comm,\n"
		"                   cpu and context\n"
		"  --cgroup PATH    record only tasks in or under that cgroup\n"
		"  --tree PID       record only that process and its descendants\n"
		"  --sample N       of the hits that pass the filter, record one in N\n"
		"  --rate N         record at most N events in a second\n"
		"  --freeze         after an event, stop the buffer until 'ktracectl start'\n"
		"  --exact          refuse an offset inside an instruction, instead of moving it;\n"
		"                   and leave the function's clones alone\n"
		"  --all            take every function of that name\n"
		"  --inlined        take every inlined copy too; needs DWARF\n"
		"  --pending        arm whenever the module is loaded\n"
		"  --optional       skip it if this kernel lacks its place or its values\n"
		"  --kprobe         use a kprobe even at a function's entry or return\n"
		"  --dry-run        list what would be added, and change nothing\n"
		"\n"
		"Examples:\n"
		"  ktracectl probe add do_sys_open+0x10\n"
		"  ktracectl probe add do_sys_openat2 filename 'flags=how->flags:x32' --stack\n"
		"  ktracectl probe add vfs_read --return '$retval' count --filter 'retval < 0'\n"
		"  ktracectl probe add vfs_write file:path --filter 'count >= 4K'\n"
		"  ktracectl probe add syscall:openat --return --filter 'retval < 0'\n"
		"  ktracectl probe add tracepoint:skb:kfree_skb '$fields'\n"
		"  ktracectl probe add 'vfs_*' --calls --under syscall:mount\n"
		"  ktracectl probe add 'ext4:ext4_*_inode' --dry-run\n"
		"  ktracectl probe add tracepoint:sched_switch 'next->comm'\n",
	.run = run_add,
	.long_messages = true,
};
