// SPDX-License-Identifier: GPL-2.0-only
#include "frames.h"
#include "sanitizer.h"
#include "scan.h"

bool kt_is_caught_misuse(const struct kt_inquiry *inquiry, const struct kt_complaint *complaint)
{
	return g_str_has_prefix(kt_line(inquiry, complaint, KT_HEADLINE), "BUG: K") &&
	       strcmp(complaint->type->kind, "bug") != 0;
}

/* The first function that is no helper in the stack trace after the line that starts with @head. */
static const char *function_under(struct kt_inquiry *inquiry, const struct kt_complaint *complaint,
				  const char *head)
{
	struct kt_logged_frame frame;
	size_t row = complaint->head;
	struct kt_name name;

	while (row < complaint->end &&
	       g_ascii_strncasecmp(kt_log_text(inquiry->log, row), head, strlen(head)) != 0)
		row++;
	while (++row < complaint->end) {
		const char *line = kt_log_text(inquiry->log, row);

		kt_skip_spaces(&line);
		if (!kt_parse_frame(line, &frame) || !frame.symbol)
			break;
		kt_keep(inquiry, frame.symbol);
		kt_keep(inquiry, frame.module);
		name = (struct kt_name){ frame.symbol, frame.module, 0 };
		if (!kt_is_helper(frame.symbol))
			return kt_keep(inquiry, kt_name_text(&name, true));
	}
	return NULL;
}

void kt_tell_caught_misuse(struct kt_finding *finding, const struct kt_complaint *complaint)
{
	struct kt_inquiry *inquiry = finding->inquiry;
	const char *allocator = function_under(inquiry, complaint, "allocated by task ");
	const char *freer = function_under(inquiry, complaint, "freed by task ");
	const char *cache = kt_field(inquiry, complaint, "belongs to the cache ", " ") ?:
			    kt_field(inquiry, complaint, ", cache=", " ");

	kt_say(finding, "%s has caught it.", kt_field(inquiry, complaint, "BUG: ", ":"));
	if (allocator)
		kt_say(finding, "The %s%sobject was allocated by %s%s%s.", cache ?: "",
		       cache ? " " : "", allocator, freer ? ", and freed by " : "", freer ?: "");
	if (kt_field(inquiry, complaint, " at addr ", " "))
		kt_because(finding, "%s", kt_log_text(inquiry->log, complaint->head + 1));
}
