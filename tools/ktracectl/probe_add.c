// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "listing.h"
#include "probe.h"

/* An option that just sets a bit has it in its value. */
#define FLAG(bit)	(0x10000 | (bit))
#define OPTION(bit)	(0x20000 | (bit))

const struct option probe_options[] = {
	{ "name", required_argument, NULL, 'n' },
	{ "buffer", required_argument, NULL, 'b' },
	{ "filter", required_argument, NULL, 'f' },
	{ "max-active", required_argument, NULL, 'm' },
	{ "return", no_argument, NULL, FLAG(KTRACE_PROBE_RETURN) },
	{ "stack", no_argument, NULL, FLAG(KTRACE_PROBE_STACK) },
	{ "freeze", no_argument, NULL, FLAG(KTRACE_PROBE_FREEZE) },
	{ "pending", no_argument, NULL, FLAG(KTRACE_PROBE_PENDING) },
	{ "kprobe", no_argument, NULL, FLAG(KTRACE_PROBE_KPROBE) },
	{ "exact", no_argument, NULL, OPTION(KTRACE_SPEC_EXACT) },
	{ "all", no_argument, NULL, OPTION(KTRACE_SPEC_ALL) },
	{ "inlined", no_argument, NULL, OPTION(KTRACE_SPEC_INLINED) },
	{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
	{}
};

char *probe_option(struct ktrace_probe_spec *spec, int option, const char *value)
{
	uint64_t number;

	if (option & FLAG(0)) {
		spec->flags |= option & ~FLAG(0);
	} else if (option & OPTION(0)) {
		spec->options |= option & ~OPTION(0);
	} else if (option == 'n') {
		spec->name = value;
	} else if (option == 'b') {
		spec->buffer = value;
	} else if (option == 'f') {
		if (spec->filter)
			return g_strdup("--filter comes once: join the conditions with &&");
		spec->filter = value;
	} else if (option == 'm') {
		if (!read_number(value, KTRACE_MAX_ACTIVE, &number) || !number)
			return g_strdup_printf("--max-active takes a number from 1 to %d, not '%s'",
					       KTRACE_MAX_ACTIVE, value);
		spec->max_active = number;
	} else {
		return g_strdup("--dry-run is for the whole file: give it to 'probe load'");
	}
	return NULL;
}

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

int probe_carry_out(struct ktrace_plan *plan, bool dry_run)
{
	const struct ktrace_planned *probe;
	size_t i, added = 0;

	if (dry_run ? ktrace_plan_check(plan) : ktrace_plan_apply(plan))
		return fail_library();
	if (dry_run)
		print_plan(plan);
	for (i = 0; (probe = ktrace_plan_get(plan, i)); i++)
		added += !!probe->id;
	if (added && i > 1)
		note("added %zu probe%s", added, added == 1 ? "" : "s");
	warn_if_kprobes_disarmed();
	return EXIT_SUCCESS;
}

static int run_add(int argc, char **argv)
{
	struct ktrace_probe_spec spec = {};
	struct ktrace_location *location;
	struct ktrace_control *control;
	struct ktrace_plan *plan;
	char **words, *mistake;
	bool dry_run = false;
	int option, status;

	while ((option = next_option(argc, argv, "", probe_options)) != -1) {
		dry_run |= option == OPTION_DRY_RUN;
		mistake = option == OPTION_DRY_RUN ? NULL : probe_option(&spec, option, optarg);
		if (mistake)
			usage_error("%s", mistake);
	}
	words = operands(argc, argv, 1, argc, "the location");
	location = ktrace_location_parse(words[0]);
	if (!location)
		usage_error("%s", ktrace_error());
	spec.location = location;
	spec.fetches = (const char *const *)words + 1;

	control = ktrace_control_open();
	plan = control ? ktrace_plan_new(control) : NULL;
	status = !plan || ktrace_plan_add(plan, &spec) ? fail_library() :
							 probe_carry_out(plan, dry_run);
	ktrace_plan_free(plan);
	ktrace_control_close(control);
	ktrace_location_destroy(location);
	return status;
}

const struct command cmd_probe_add = {
	.name = "add",
	.summary = "place a probe, which records from then on",
	.help = "Usage: ktracectl probe add LOCATION [FETCH...] [OPTION...]\n"
		"\n"
		"LOCATION  [module:]symbol[+offset], 0xADDRESS, a glob, or tracepoint:NAME\n"
		"FETCH     [NAME=]VALUE[:TYPE]\n"
		"  VALUE   an argument's name, file->f_flags, $args, $argN, $retval, %REGISTER,\n"
		"          $stackN, $comm, @symbol, +OFFSET(VALUE), +uOFFSET(VALUE)\n"
		"  TYPE    u8..u64, s8..s64, x8..x64, char, string, ustring, symbol,\n"
		"          bWIDTH@OFFSET/SIZE, TYPE[N]\n"
		"\n"
		"  --name NAME      call it that, instead of after its place\n"
		"  --buffer NAME    record there, instead of in 'default'\n"
		"  --return         fire when the function returns, with its duration\n"
		"  --max-active N   calls that may await their return at one time (2048)\n"
		"  --stack          record the call chain\n"
		"  --filter EXPR    record only if this holds for the fetches, pid, tid, comm, cpu\n"
		"  --freeze         after an event, stop the buffer until 'ktracectl start'\n"
		"  --exact          refuse an offset inside an instruction, instead of moving it\n"
		"  --all            take every function of that name\n"
		"  --inlined        take every inlined copy too; needs DWARF\n"
		"  --pending        arm whenever the module is loaded\n"
		"  --kprobe         use a kprobe even at a function's entry\n"
		"  --dry-run        list what would be added, and change nothing\n"
		"\n"
		"Examples:\n"
		"  ktracectl probe add do_sys_open+0x10\n"
		"  ktracectl probe add do_sys_openat2 filename 'flags=how->flags:x32' --stack\n"
		"  ktracectl probe add vfs_read --return '$retval' count --filter 'retval < 0'\n"
		"  ktracectl probe add 'ext4:ext4_*_inode' --dry-run\n"
		"  ktracectl probe add tracepoint:sched_switch 'next->comm'\n",
	.run = run_add,
	.long_messages = true,
};
