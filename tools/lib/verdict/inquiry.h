/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the rules of a verdict share. To add a kind of trouble, write a function that makes
 * findings from the tables, and give it a line in verdict.c.
 */
#ifndef KT_VERDICT_INQUIRY_H
#define KT_VERDICT_INQUIRY_H

#include <libktrace/report.h>

#include "chains.h"
#include "linux/complaints.h"
#include "nanoseconds.h"

#define KT_NO_ROW	SIZE_MAX

/* The finding with the highest rank is the verdict. */
enum kt_rank {
	KT_RANK_OLD,		/* It is never the verdict. */
	KT_RANK_ENDING,		/* It only tells how the machine ended. */
	KT_RANK_LASTING,	/* It was still wrong at the end. */
	KT_RANK_RECENT,		/* The machine had only just outlived it. */
	KT_RANK_FATAL,
};

struct kt_finding {
	struct ktrace_finding finding;
	struct kt_inquiry *inquiry;
	enum kt_rank rank;
	uint64_t weight;			/* orders those of one rank */
	const struct kt_complaint *complaint;	/* that it is about; or NULL */
	size_t first_line;			/* of the log that explains it; or KT_NO_LINE */
	bool found_by_victim;			/* The code in its backtrace is not to blame. */
	bool on_panic_cpu;			/* Its registers and its backtrace matter. */
	bool has_frames;			/* Its complaint came with a backtrace. */
	bool is_unnamed;			/* Too little is known to give it a signature. */
	const char *identity;			/* tells it from others with its title; or NULL */
	GPtrArray *sentences, *evidence, *history;
	GPtrArray *tasks;			/* that it is about, the root first */
};

struct kt_inquiry {
	const struct ktrace_report *report;
	struct kt_state *state;			/* or NULL */
	const struct ktrace_table *log;
	const struct kt_chains *chains;
	const struct kt_recording *recording;	/* of the black box; or NULL */
	const char *probe;			/* that has frozen a buffer; or NULL */
	bool panicked;
	uint64_t end;				/* by the log's clock */

	/* kt_find_ending() sets these. */
	GArray *complaints;
	const char *panic;			/* its message; or NULL */
	bool is_sequel;				/* That only ends what was reported before. */
	const struct kt_complaint *panic_line;	/* or NULL */
	const struct kt_complaint *trouble;	/* that the end follows from; or NULL */
	const struct kt_complaint *last;	/* of those that came with it */

	bool is_explained;			/* A finding has the root of that trouble. */
	GPtrArray *findings;
	GPtrArray *owned;			/* for g_free() */
};

static inline void *kt_keep(struct kt_inquiry *inquiry, void *memory)
{
	g_ptr_array_add(inquiry->owned, memory);
	return memory;
}

/* Each of these strings lasts as long as the inquiry. */
#define kt_text(inquiry, ...) \
	((const char *)kt_keep(inquiry, g_strdup_printf(__VA_ARGS__)))
#define kt_duration(inquiry, ns) \
	((const char *)kt_keep(inquiry, ktrace_duration_text(ns)))

static inline const struct ktrace_table *kt_table_of(const struct kt_inquiry *inquiry,
						     const char *name)
{
	return kt_state_find(inquiry->state, name);
}

/* All tables are then from the log's lines, as with a persistent region too. */
static inline bool kt_has_only_a_log(const struct kt_inquiry *inquiry)
{
	return !kt_table_of(inquiry, "cpu");
}

#define kt_for_each_row(row, table) \
	for (size_t(row) = 0; (row) < ktrace_table_rows(table); (row)++)

/* The text of a complaint's line of that stage; or "". @complaint may be NULL. */
const char *kt_line(const struct kt_inquiry *inquiry, const struct kt_complaint *complaint,
		    enum kt_stage stage);
/* What follows @key in @complaint, up to any of @ends; or NULL. */
const char *kt_field(struct kt_inquiry *inquiry, const struct kt_complaint *complaint,
		     const char *key, const char *ends);
/* The complaint before @complaint, if that came at most @ns earlier; or NULL. */
const struct kt_complaint *kt_complaint_before(const struct kt_inquiry *inquiry,
					       const struct kt_complaint *complaint, uint64_t ns);

/* The first row of the table "address" about @address that is of @kind, or with NULL of any. */
size_t kt_explanation(const struct kt_inquiry *inquiry, uint64_t address, const char *kind);
/* A cell of that row; or NULL. */
const char *kt_explained(const struct kt_inquiry *inquiry, uint64_t address, const char *kind,
			 const char *column);
bool kt_is_freed(const struct kt_inquiry *inquiry, uint64_t address);

/* A time between two lines of the log, which may have no times. */
static inline const char *kt_log_span(struct kt_inquiry *inquiry, uint64_t ns)
{
	return inquiry->report->untimed ? "some time" : kt_duration(inquiry, ns);
}

/* Has the log another boot after this one, with no shutdown between? */
static inline bool kt_was_restarted(const struct kt_inquiry *inquiry)
{
	return kt_cell_or(kt_table_of(inquiry, "machine"), 0, "restarted", false);
}

GPtrArray *kt_findings_new(void);
void kt_inquiry_clear(struct kt_inquiry *inquiry);

/* It starts as "certain", with no title. */
struct kt_finding *kt_finding_new(struct kt_inquiry *inquiry, enum kt_rank rank);
/* A title has no address, no path, and no number that differs from one boot to the next. */
void kt_title(struct kt_finding *finding, const char *kind, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Add a sentence. After the third, they count as evidence. */
void kt_say(struct kt_finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Put @sentence before the others. */
void kt_say_first(struct kt_finding *finding, const char *sentence);
void kt_because(struct kt_finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Add a line on how it came about, unless it has that line. */
void kt_came_about(struct kt_finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline void kt_only_likely(struct kt_finding *finding)
{
	finding->finding.confidence = "likely";
}

#endif
