// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "sieve.h"

void kt_sieve_init(struct kt_sieve *sieve)
{
	*sieve = (struct kt_sieve) {
		.since = ktrace_now(), .scope = -1,
		.members = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
}

void kt_sieve_clear(struct kt_sieve *sieve)
{
	if (sieve->scope >= 0)
		close(sieve->scope);
	g_hash_table_destroy(sieve->members);
}

int kt_sieve_only_command(struct kt_sieve *sieve, uint32_t pid)
{
	sieve->scope = kt_device_open();
	if (sieve->scope < 0)
		return kt_errno();
	if (ioctl(sieve->scope, KTRACE_IOC_SCOPE, (unsigned long)pid))
		return kt_fail_errno("cannot keep track of the command");
	return 0;
}

/* A pid may have been used again. */
void kt_sieve_start_round(struct kt_sieve *sieve)
{
	g_hash_table_remove_all(sieve->members);
	sieve->records = 0;
	sieve->own = 0;
}

static bool is_of_command(struct kt_sieve *sieve, uint32_t pid, uint64_t time)
{
	struct ktrace_scope_request *asked = g_hash_table_lookup(sieve->members,
								 GUINT_TO_POINTER(pid));

	if (!asked) {
		asked = g_new(struct ktrace_scope_request, 1);
		*asked = (struct ktrace_scope_request){ .pid = pid };
		ioctl(sieve->scope, KTRACE_IOC_IN_SCOPE, asked);
		g_hash_table_insert(sieve->members, GUINT_TO_POINTER(pid), asked);
	}
	return asked->since && time >= asked->since;
}

static bool is_tracepoint(const struct ktrace_probe_info *probe, const char *prefix)
{
	return probe->flags & KTRACE_PROBE_TRACEPOINT && g_str_has_prefix(probe->symbol, prefix);
}

static bool is_mark(const struct ktrace_probe_info *probe)
{
	return probe->flags & KTRACE_PROBE_TRACEPOINT && !strcmp(probe->symbol, "mark");
}

bool kt_sieve_keeps(void *context, const struct kt_cursor *record)
{
	struct ktrace_origin origin = kt_cursor_origin(record);
	struct kt_sieve *sieve = context;

	sieve->records++;
	if (sieve->scope >= 0)
		return is_mark(kt_cursor_probe(record)) ?
			       record->time >= sieve->since :
			       is_of_command(sieve, origin.pid, record->time);
	/* A switch or a wake-up is another task's event too. */
	if (origin.pid != sieve->own_pid || origin.context || record->time < sieve->since ||
	    is_tracepoint(kt_cursor_probe(record), "sched_") || is_mark(kt_cursor_probe(record)))
		return true;
	sieve->own++;
	return false;
}
