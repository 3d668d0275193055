/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's complaints in the table "log": oopses, warnings, stalls and panics. */
#ifndef KT_LINUX_COMPLAINTS_H
#define KT_LINUX_COMPLAINTS_H

#include "arch/arch.h"
#include "complaint_types.h"
#include "table.h"

#define KT_NO_LINE		SIZE_MAX
/* An oops so soon after another is taken for its consequence. */
#define KT_AFTERSHOCK_NS	5000000000ULL
#define KT_UNTIMED_LINE_NS	20000000ULL

/* All numbers of lines are rows of the log. */
struct kt_complaint {
	const struct kt_complaint_type *type;	/* that of its first line */
	enum kt_class class;			/* that of its last */
	uint64_t time;
	size_t lines[KT_DIE + 1];		/* by stage; or KT_NO_LINE */
	size_t head;				/* the first of those */
	size_t first, end;			/* with any "cut here", and the backtrace */
};

/* Returns each struct kt_complaint among the log's first @nr_lines lines. */
GArray *kt_find_complaints(const struct ktrace_table *log, size_t nr_lines);
/* One that panics before its backtrace has that of the panic. Returns the panic, or @complaint. */
const struct kt_complaint *kt_traced_by(const struct ktrace_table *log, const GArray *complaints,
					const struct kt_complaint *complaint);

/*
 * An oops often brings on others, so it is the first of the last few that counts. @is_last, if
 * given, says whether none followed. Returns NULL if there is no oops.
 */
const struct kt_complaint *kt_first_of_last_oopses(const GArray *complaints, bool *is_last);

static inline const char *kt_log_text(const struct ktrace_table *log, size_t row)
{
	return row < ktrace_table_rows(log) ? ktrace_table_text(log, row, "text") ?: "" : "";
}

/* In a log with no times, a line counts as a short while. So what is near is still recent. */
static inline uint64_t kt_log_time(const struct ktrace_table *log, size_t row)
{
	return kt_cell_or(log, row, "log_ts", row * KT_UNTIMED_LINE_NS);
}

/* What follows @key in the first of a complaint's lines that has it; or NULL. */
const char *kt_complaint_field(const struct ktrace_table *log, const struct kt_complaint *complaint,
			       const char *key);

struct kt_logged_frame {
	char *symbol;		/* NULL if the log has only the address */
	char *module;		/* "" for vmlinux */
	uint64_t offset;	/* or that address */
	uint64_t size;		/* of the function */
	bool exact;
};

/* Returns each struct kt_logged_frame that the kernel was sure of, innermost first. */
GArray *kt_logged_frames(const struct ktrace_table *log, const struct kt_complaint *complaint);
/* Parse "symbol+0x1/0x2 [module]". The caller frees its strings. */
bool kt_parse_frame(const char *text, struct kt_logged_frame *frame);
/* Has the CPU tried to run code at an address where nothing is mapped? */
bool kt_ran_unmapped_code(const struct ktrace_table *log, const struct kt_complaint *complaint);
/* That of its registers; or NULL. */
const struct kt_arch *kt_logged_arch(const struct ktrace_table *log,
				     const struct kt_complaint *complaint);
/* @name is as a fetch has it, such as "di" or "x0". */
bool kt_logged_register(const struct ktrace_table *log, const struct kt_complaint *complaint,
			const char *name, uint64_t *value);
/* The address whose access has faulted. */
bool kt_logged_address(const struct ktrace_table *log, const struct kt_complaint *complaint,
		       uint64_t *address);

struct kt_logged_task {
	uint32_t cpu, tid;
	char comm[32];
};

bool kt_logged_task(const struct ktrace_table *log, const struct kt_complaint *complaint,
		    struct kt_logged_task *task);
/* The CPU of the last oops or panic; or UINT64_MAX. With @panicked false, only a panic counts. */
uint64_t kt_logged_panic_cpu(const struct ktrace_table *log, bool panicked);

#endif
