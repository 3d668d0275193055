// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <string.h>

#include "checks.h"
#include "history.h"
#include "linux/stopped.h"
#include "panic.h"
#include "scan.h"

/* The lines that explain a panic are among so many before it, and no older than this. */
#define LINES_BEFORE	200
#define JUST_BEFORE	(5 * KT_SECOND)

/* The last line before the panic that has @part; or NULL. */
static const char *line_with(struct kt_finding *finding, const char *part)
{
	const struct kt_inquiry *inquiry = finding->inquiry;
	size_t end = inquiry->panic_line ? inquiry->panic_line->head : 0;

	for (size_t row = end; row-- > end - MIN(end, LINES_BEFORE) &&
	     kt_log_time(inquiry->log, row) + JUST_BEFORE >= inquiry->end;) {
		if (!strstr(kt_log_text(inquiry->log, row), part))
			continue;
		finding->first_line = MIN(finding->first_line, row);
		return kt_log_text(inquiry->log, row);
	}
	return NULL;
}

static void quote_line_with(struct kt_finding *finding, const char *part)
{
	const char *line = line_with(finding, part);

	if (line)
		kt_because(finding, "%s", line);
}

/* The number is what wait() would give. */
static void judge_init(struct kt_finding *finding, const struct kt_scene *scene, const char *number)
{
	uint64_t status = g_ascii_strtoull(number, NULL, 16);
	const char *name = sigabbrev_np((int)(status & 0x7f)), *comm = scene->comm ?: "init";

	if (status & 0x7f) {
		kt_title(finding, "init-died", "Process 1 was killed by SIG%s", name ?: "RT");
		kt_say(finding, "%s died of signal %u in user space, and the kernel cannot go on without it.",
		       comm, (unsigned int)status & 0x7f);
		kt_blame_change(finding, "signal", "1", kt_text(finding->inquiry, "SIG%s", name ?: "RT"));
	} else {
		kt_title(finding, "init-died", "Process 1 exited with status %u",
			 (unsigned int)(status >> 8 & 0xff));
		kt_say(finding,
		       "%s ended of its own accord, and the kernel cannot go on without it.", comm);
	}
	if (status >> 8 == 127)
		kt_say(finding, "That is the status for a missing command or library.");
	quote_line_with(finding, "[1]: segfault at ");
	quote_line_with(finding, "[1] trap ");
	quote_line_with(finding, "[1] general protection");
	quote_line_with(finding, "[1]: unhandled exception");
	quote_line_with(finding, "systemd[1]: Caught");
	quote_line_with(finding, "I/O error");
}

static void judge_root(struct kt_finding *finding)
{
	const char *line =
		ktrace_table_text(kt_table_of(finding->inquiry, "machine"), 0, "command_line");
	const char *root = line ? g_strrstr(line, "root=") : NULL;

	kt_title(finding, "no-root", "No root file system");
	if (root)
		kt_say(finding, "The kernel could not mount %.*s.", (int)strcspn(root, " "), root);
	kt_say(finding, "%s", strstr(finding->inquiry->panic, "unknown-block(0,0)") ?
	       "It has no such device: the name is wrong, or the initramfs with the driver is missing or was not run." :
	       "It has the device, but no file system that it knows is on it.");
	quote_line_with(finding, "Cannot open root device");
	quote_line_with(finding, "Initramfs unpacking failed");
	quote_line_with(finding, "No filesystem could mount");
}

static void judge_canary(struct kt_finding *finding, struct kt_scene *scene, const char *place)
{
	struct kt_logged_frame frame;

	if (kt_parse_frame(place, &frame) && frame.symbol) {
		uint32_t named;

		frame.symbol[strcspn(frame.symbol, ".")] = '\0';
		kt_title(finding, "corruption", "Stack buffer overflow in %s%s%s%s", frame.symbol,
			 *frame.module ? " [" : "", frame.module, *frame.module ? "]" : "");
		named = kt_find_frame(scene, KT_NAMES(frame.symbol));
		if (named != UINT32_MAX)
			scene->culprit = named;
	} else {
		kt_title(finding, "corruption", "Stack buffer overflow%s", kt_in_culprit(scene));
	}
	g_free(frame.symbol);
	g_free(frame.module);
	kt_say(finding, "That function, or one that it called, wrote past a local array and smashed the stack's canary.");
	kt_describe_scene(finding, scene);
}

static void judge_other(struct kt_finding *finding, struct kt_scene *scene)
{
	const struct kt_inquiry *inquiry = finding->inquiry;
	const struct kt_complaint *before =
		kt_complaint_before(inquiry, inquiry->panic_line, UINT64_MAX / 2);
	size_t head = inquiry->panic_line ? inquiry->panic_line->head : 0;

	kt_title(finding, "panic", "Call of panic()%s", kt_in_culprit(scene));
	kt_say(finding, "The code chose to stop the machine, with \"%s\".", inquiry->panic);
	if (strstr(inquiry->panic, "EXT4-fs"))
		quote_line_with(finding, "EXT4-fs error");
	else if (head > (before ? before->end : 0) &&
		 kt_log_time(inquiry->log, head - 1) + KT_SECOND / 10 >= inquiry->end)
		kt_because(finding, "logged just before: %s", kt_log_text(inquiry->log, head - 1));
	kt_describe_scene(finding, scene);
}

void kt_judge_panic(struct kt_inquiry *inquiry)
{
	struct kt_scene *scene = kt_scene_of_panic(inquiry);
	const char *message = inquiry->panic;
	struct kt_finding *finding;

	if (!message || inquiry->is_sequel || inquiry->trouble || scene->fault != KT_NO_ROW)
		return;
	finding = kt_finding_new(inquiry, KT_RANK_FATAL);
	finding->complaint = inquiry->panic_line;
	finding->finding.next = "--log all";
	if (kt_scan(&message, "Attempted to kill init! exitcode=")) {
		judge_init(finding, scene, message);
	} else if (kt_scan(&message, "VFS: Unable to mount root fs")) {
		judge_root(finding);
	} else if (strstr(message, "init found") || kt_scan(&message, "Requested init ")) {
		kt_title(finding, "init-died", "Process 1 could not be started");
		kt_say(finding, "The root file system has no init program that can be run.");
		quote_line_with(finding, " (error -");
	} else if (kt_scan(&message, "stack-protector: Kernel stack is corrupted in: ")) {
		judge_canary(finding, scene, message);
	} else if (kt_scan(&message, "corrupted stack end detected")) {
		kt_judge_stack_overflow(finding, scene);
		kt_only_likely(finding);
		kt_because(finding, "the word at the far end of the task's stack has been overwritten");
		kt_describe_scene(finding, scene);
	} else {
		judge_other(finding, scene);
	}
}
