// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "code.h"
#include "linux/complaints.h"
#include "logged.h"
#include "scan.h"
#include "shortage.h"

/* In "Tainted: G    W    6.1.0-1 #1", the release is the first word that starts with a digit. */
static const char *find_release(const char *line)
{
	const char *at = strstr(line, " Tainted: ") ?: strstr(line, " Not tainted ");

	if (kt_scan(&line, "Linux version "))
		return line;
	while (at && !g_ascii_isdigit(*++at))
		at = strchr(at, ' ');
	return at && at[strspn(at, G_CSET_DIGITS)] == '.' ? at : NULL;
}

static void add_modules(struct kt_state *state, const char *list)
{
	g_autofree char *loaded = g_strndup(list,
					    (strstr(list, " [last") ?: strchr(list, 0)) - list);
	struct ktrace_table *table = kt_state_table(state, "module");
	g_auto(GStrv) words = g_strsplit(loaded, " ", 0);

	for (char **word = words; *word; word++) {
		char *taints = strchrnul(*word, '(');
		bool out_of_tree = strchr(taints, 'O');

		*taints = '\0';
		if (!**word)
			continue;
		kt_table_add_row(table);
		kt_put_text(table, "name", *word);
		kt_put_flag(table, "out_of_tree", out_of_tree);
	}
}

static void read_machine(struct kt_state *state, const struct ktrace_table *log)
{
	struct ktrace_table *machine = kt_state_machine(state);
	const char *release = NULL, *modules = NULL, *command_line = NULL, *host = NULL;
	g_autofree char *word = NULL, *name = NULL;

	for (size_t row = 0; row < ktrace_table_rows(log); row++) {
		const char *line = kt_log_text(log, row);

		release = release ?: find_release(line);
		if (kt_scan(&line, "Modules linked in:"))
			modules = line;
		else if (kt_scan(&line, "Kernel command line: "))
			command_line = line;
		else if (kt_scan(&line, "systemd[1]: ") && strstr(line, "ostname") &&
			 strchr(line, '<'))
			host = strchr(line, '<') + 1;
	}
	word = release ? g_strndup(release, strcspn(release, " ")) : NULL;
	name = host ? g_strndup(host, strcspn(host, ">")) : NULL;
	if (!ktrace_table_text(machine, 0, "hostname"))
		kt_put_text(machine, "hostname", name);
	kt_put_flag(machine, "from_log", true);
	kt_put_text(machine, "release", word);
	kt_put_text(machine, "command_line", command_line);
	if (modules)
		add_modules(state, modules);
}

void kt_read_logged(struct kt_state *state)
{
	const struct ktrace_table *log = kt_state_table(state, "log");
	g_autoptr(GArray) complaints = kt_find_complaints(log, ktrace_table_rows(log));
	const struct kt_complaint *oops = kt_first_of_last_oopses(complaints, NULL);

	read_machine(state, log);
	if (oops)
		kt_read_logged_code(state, oops);
	for (unsigned int i = complaints->len; i--;) {
		if (g_array_index(complaints, struct kt_complaint, i).class != KT_OOM)
			continue;
		kt_read_logged_shortage(state, &g_array_index(complaints, struct kt_complaint, i));
		break;
	}
}

void kt_read_logged_panic(struct kt_state *state)
{
	const struct ktrace_table *log = kt_state_find(state, "log");
	g_autoptr(GArray) complaints = NULL;
	const struct kt_complaint *oops, *last;

	if (kt_state_find(state, "cpu") || kt_state_find(state, "fault") ||
	    kt_state_find(state, "memory"))
		return;
	complaints = kt_find_complaints(log, ktrace_table_rows(log));
	if (!complaints->len)
		return;
	oops = kt_first_of_last_oopses(complaints, NULL);
	if (oops)
		kt_read_logged_code(state, oops);
	/* The figures of a shortage that the machine outlived would pass for those of the end. */
	last = &g_array_index(complaints, struct kt_complaint, complaints->len - 1);
	if (complaints->len > 1 && last[-1].class == KT_OOM && last->class == KT_PANIC &&
	    strstr(kt_log_text(log, last->head), " memory"))
		kt_read_logged_shortage(state, last - 1);
}
