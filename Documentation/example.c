// SPDX-License-Identifier: GPL-2.0-only
/* Print the time, thread and probe of each event in a saved trace. */
#include <inttypes.h>
#include <stdio.h>
#include <libktrace/error.h>
#include <libktrace/trace.h>

int main(int argc, char **argv)
{
	struct ktrace_trace *trace;
	struct ktrace_item item;
	int more = -1;

	if (argc != 2) {
		fprintf(stderr, "usage: %s DIR\n", argv[0]);
		return 2;
	}
	trace = ktrace_trace_open_folder(argv[1], NULL);
	while (trace && (more = ktrace_trace_next(trace, &item)) > 0) {
		if (item.type == KTRACE_ITEM_EVENT)
			printf("%" PRIu64 " %" PRIu32 " %s\n", item.time, item.tid,
			       ktrace_event_probe(&item.event)->name);
		else if (item.type == KTRACE_ITEM_GAP)
			printf("%" PRIu64 " events are missing on CPU %" PRIu32 "\n", item.time,
			       item.cpu);
	}
	if (more < 0)
		fprintf(stderr, "%s\n", ktrace_error());
	ktrace_trace_close(trace);
	return more < 0;
}
