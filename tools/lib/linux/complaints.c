// SPDX-License-Identifier: GPL-2.0-only
#include "arch/arm64/arm64.h"
#include "arch/x86/x86.h"
#include "complaints.h"
#include "scan.h"
#include "stopped.h"

#define CUT_HERE	"------------[ cut here ]"
#define END_OF_TRACE	"---[ end "
/* A slow console can hold up one complaint's lines for so long. */
#define MAX_PAUSE_NS	2000000000ULL
/* On x86, a function starts with endbr64 and the call for ftrace. */
#define FENTRY_END	9
#define MAX_FRAME_SIZE	4096
/* The message of a WARN may have so many lines. */
#define MAX_MESSAGE	8
#define MAX_FRAMES	2048
#define SYMBOL_CHARACTERS	G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$"

static bool has_trace(const struct ktrace_table *log, const struct kt_complaint *complaint)
{
	return kt_complaint_field(log, complaint, "Call Trace:") ||
	       kt_complaint_field(log, complaint, "Call trace:");
}

/* Does a line of @type carry on with @complaint, which lasts up to that line? */
static bool continues(const struct ktrace_table *log, const struct kt_complaint *complaint,
		      const struct kt_complaint_type *type)
{
	if (type->class == KT_OOM || complaint->class == KT_OOM)
		return type->class == complaint->class && type->stage == KT_DIE &&
		       complaint->lines[KT_DIE] == KT_NO_LINE;
	for (int stage = type->stage; stage <= KT_DIE; stage++)
		if (complaint->lines[stage] != KT_NO_LINE)
			return false;
	return type->class <= KT_OOPS && complaint->class <= KT_OOPS && !has_trace(log, complaint);
}

const struct kt_complaint *kt_traced_by(const struct ktrace_table *log, const GArray *complaints,
					const struct kt_complaint *complaint)
{
	const struct kt_complaint *next = complaint + 1;

	return next < &g_array_index(complaints, struct kt_complaint, complaints->len) &&
	       complaint->class <= KT_OOPS && next->class == KT_PANIC &&
	       next->first == complaint->end && !has_trace(log, complaint) ? next : complaint;
}

static struct kt_complaint open_complaint(const struct ktrace_table *log, size_t row,
					  const struct kt_complaint_type *type, size_t cut)
{
	return (struct kt_complaint){
		.type = type, .time = kt_log_time(log, row), .head = row,
		.lines = { KT_NO_LINE, KT_NO_LINE, KT_NO_LINE },
		.first = cut != KT_NO_LINE && row - cut <= MAX_MESSAGE ? cut : row,
	};
}

GArray *kt_find_complaints(const struct ktrace_table *log, size_t nr_lines)
{
	GArray *all = g_array_new(false, false, sizeof(struct kt_complaint));
	struct kt_complaint *open = NULL;
	size_t cut = KT_NO_LINE;

	for (size_t row = 0; row < nr_lines; row++) {
		const char *line = kt_log_text(log, row);
		const struct kt_complaint_type *type = kt_complaint_type_of(line);

		if (open && kt_log_time(log, row) > kt_log_time(log, row - 1) + MAX_PAUSE_NS)
			open = NULL;
		/* Before 5.0, SysRq crashes the kernel by an oops. */
		if (type && type->class == KT_OOPS && open && !strcmp(open->type->name, "SysRq"))
			type = NULL;
		if (g_str_has_prefix(line, CUT_HERE))
			cut = row;
		if (type && !(open && continues(log, open, type))) {
			struct kt_complaint fresh = open_complaint(log, row, type, cut);

			if (open)
				open->end = fresh.first;
			g_array_append_val(all, fresh);
			open = &g_array_index(all, struct kt_complaint, all->len - 1);
		}
		if (type) {
			open->lines[type->stage] = row;
			open->class = type->class;
			cut = KT_NO_LINE;
		}
		if (open)
			open->end = row + 1;
		if (g_str_has_prefix(line, END_OF_TRACE))
			open = NULL;
	}
	return all;
}

const struct kt_complaint *kt_first_of_last_oopses(const GArray *complaints, bool *is_last)
{
	const struct kt_complaint *first = NULL;

	for (unsigned int i = complaints->len; i--;) {
		const struct kt_complaint *one = &g_array_index(complaints, struct kt_complaint, i);

		if (first && one->time + KT_AFTERSHOCK_NS < first->time)
			break;
		if (one->class != KT_OOPS)
			continue;
		if (is_last)
			*is_last = !first;
		first = one;
	}
	return first;
}

const char *kt_complaint_field(const struct ktrace_table *log, const struct kt_complaint *complaint,
			       const char *key)
{
	for (size_t row = complaint->first; row < complaint->end; row++) {
		const char *found = strstr(kt_log_text(log, row), key);

		if (found)
			return found + strlen(key);
	}
	return NULL;
}

bool kt_parse_frame(const char *text, struct kt_logged_frame *frame)
{
	size_t length = strspn(text, SYMBOL_CHARACTERS);
	const char *rest = text + length;

	*frame = (struct kt_logged_frame){ 0 };
	if (kt_has_hex_prefix(text))
		return kt_scan_number(&text, &frame->offset);
	if (!length || !kt_scan(&rest, "+") || !kt_scan_number(&rest, &frame->offset) ||
	    !kt_scan(&rest, "/") || !kt_scan_number(&rest, &frame->size))
		return false;
	frame->symbol = g_strndup(text, length);
	frame->module = kt_scan(&rest, " [") ? g_strndup(rest, strcspn(rest, " ]")) : g_strdup("");
	return true;
}

static void clear_frame(void *frame)
{
	g_free(((struct kt_logged_frame *)frame)->symbol);
	g_free(((struct kt_logged_frame *)frame)->module);
}

/* arm64 repeats the frame of the fault at the start of the backtrace. */
static void add_frame(GArray *frames, const char *text, bool exact)
{
	const struct kt_logged_frame *first = (const void *)frames->data;
	struct kt_logged_frame frame;

	if (frames->len >= MAX_FRAMES || !kt_parse_frame(text, &frame))
		return;
	frame.exact = exact;
	if (frames->len == 1 && first->exact && first->offset == frame.offset &&
	    !g_strcmp0(first->symbol, frame.symbol))
		clear_frame(&frame);
	else
		g_array_append_val(frames, frame);
}

/* Before 4.10, and on other architectures, addresses in brackets come before the name. */
static const char *skip_addresses(const char *line)
{
	const char *end;

	while ((end = strpbrk(line += strspn(line, " ("), "]>")) && strchr("[<", *line))
		line = end + strspn(end, "]>");
	return line + (*line == '.');
}

/* A watchdog may print the backtrace of its own interrupt, and then that of the CPU. */
static void skip_own_interrupt(GArray *frames)
{
	for (unsigned int i = 0; i < frames->len; i++) {
		if (!kt_is_one_of(g_array_index(frames, struct kt_logged_frame, i).symbol,
				  KT_NAMES("asm_sysvec_apic_timer_interrupt", "apic_timer_interrupt",
					   "el1h_64_irq", "el1_irq", "el0t_64_irq", "end_repeat_nmi")))
			continue;
		g_array_remove_range(frames, 0, i + 1);
		return;
	}
}

/* A function that has made no frame is missing its caller, unless that is the next frame. */
static void add_caller(GArray *frames, const char *text)
{
	struct kt_logged_frame frame;
	bool is_new;

	if (!text || !kt_parse_frame(text, &frame))
		return;
	is_new = frame.symbol;
	for (unsigned int i = 0; i < MIN(frames->len, 2); i++)
		is_new &= g_strcmp0(g_array_index(frames, struct kt_logged_frame, i).symbol,
				    frame.symbol) != 0;
	if (is_new)
		g_array_insert_val(frames, 1, frame);
	else
		clear_frame(&frame);
}

/* The start of a function on the stack is a pointer to it, and no return address. */
static bool is_function_start(const char *frame)
{
	return strstr(frame, "+0x0/") || g_str_has_prefix(frame, "__pfx_");
}

static bool runs_softirqs(const char *frame)
{
	return g_str_has_prefix(frame, "handle_softirqs+") || g_str_has_prefix(frame, "__do_softirq+");
}

/*
 * Do the bytes before the fault end in "pop %rbp", or show that the function has made neither
 * a frame nor room on the stack since its start?
 */
static bool code_has_no_frame(const char *code, uint64_t offset)
{
	const char *fault = code ? strchr(code, '<') : NULL;
	size_t length = offset * strlen("00 ");
	const char *start;

	if (fault && fault - code >= 3 && g_str_has_prefix(fault - 3, "5d "))
		return true;
	if (!fault || offset > (size_t)(fault - code) / strlen("00 "))
		return false;
	start = fault - length;
	/* These are "mov %rsp, %rbp" and the two forms of "sub $N, %rsp". */
	return !memmem(start, length, "48 89 e5", 8) && !memmem(start, length, "48 83 ec", 8) &&
	       !memmem(start, length, "48 81 ec", 8);
}

/* With frame pointers, x86's unwinder passes over the caller of such a function. */
static bool has_no_frame(const struct ktrace_table *log, const struct kt_complaint *complaint,
			 const struct kt_logged_frame *frame)
{
	static const char *const assembly[] = {
		"memcpy*", "__memcpy*", "memset*", "__memset*", "memmove", "__memmove", "rep_*",
		"copy_user_*", "__get_user_*", "__put_user_*", "clear_page*", "copy_page*", NULL,
	};
	uint64_t sp, bp;

	return complaint->class <= KT_OOPS && frame->exact &&
	       (frame->offset <= FENTRY_END || kt_is_one_of(frame->symbol, assembly) ||
		code_has_no_frame(kt_complaint_field(log, complaint, "Code: "), frame->offset)) &&
	       kt_logged_register(log, complaint, "sp", &sp) &&
	       kt_logged_register(log, complaint, "bp", &bp) && bp > sp && bp - sp < MAX_FRAME_SIZE;
}

/*
 * Then, and after a call to where no code is, the caller is the first word beyond the frames of
 * the exception. x86 marks it as a guess. If ORC stops there, it marks the rest likewise.
 */
static void add_guesses(GArray *frames, const struct ktrace_table *log,
			const struct kt_complaint *complaint)
{
	const char *own = g_array_index(frames, struct kt_logged_frame, 0).symbol;
	const char *caller = NULL, *softirq = NULL;
	bool has_stopped = frames->len == 1;

	for (size_t row = complaint->head; row < complaint->end; row++) {
		const char *line = kt_log_text(log, row);

		if (!kt_accept(&line, "? ")) {
			if (strstr(line, "+0x") && !strchr(line, ':'))
				break;
		} else if (g_str_has_prefix(line, "asm_exc_") ||
			   g_str_has_prefix(line, "page_fault+") ||
			   g_str_has_prefix(line, "general_protection+")) {
			caller = NULL;
		} else if (own && g_str_has_prefix(line, own) && line[strlen(own)] == '+') {
			continue;
		} else if (!caller && !is_function_start(line)) {
			caller = line;
		} else if (runs_softirqs(line)) {
			softirq = line;
		}
	}
	add_caller(frames, caller);
	if (has_stopped && softirq)
		add_frame(frames, softirq, false);
}

/*
 * ORC stops at a retpoline, so the kernel marks all of its callers as guesses.
 * The nearest are sound.
 */
static void add_callers_of_retpoline(GArray *frames, const struct ktrace_table *log,
				     const struct kt_complaint *complaint)
{
	bool on_task_stack = false, in_hardirq = false;

	for (size_t row = complaint->head; row < complaint->end && frames->len < 3; row++) {
		const char *line = kt_log_text(log, row);

		on_task_stack |= strstr(line, "<TASK>") != NULL;
		in_hardirq |= strstr(line, "<IRQ>") != NULL;
		/* The interrupt that prints the complaint does not count. */
		if (!on_task_stack &&
		    (strstr(line, "watchdog_timer_fn") || strstr(line, "rcu_sched_clock_irq")))
			in_hardirq = false;
		if (!kt_accept(&line, "? "))
			continue;
		/* The task was then only interrupted, and its frames are not the callers. */
		if (on_task_stack ? in_hardirq : runs_softirqs(line))
			return;
		if (on_task_stack && !is_function_start(line) &&
		    !kt_is_one_of(line, KT_NAMES("asm_*", "__x86_*")))
			add_frame(frames, line, false);
	}
}

GArray *kt_logged_frames(const struct ktrace_table *log, const struct kt_complaint *complaint)
{
	static const char *const places[] = { "RIP: 0010:", "pc : ", "EIP is at ", "PC is at " };
	GArray *frames = g_array_new(false, false, sizeof(struct kt_logged_frame));
	bool in_trace = false;

	g_array_set_clear_func(frames, clear_frame);
	for (size_t row = complaint->head; row < complaint->end; row++) {
		const char *line = kt_log_text(log, row);
		bool exact = false;

		kt_skip_spaces(&line);
		for (size_t i = 0; !exact && i < G_N_ELEMENTS(places); i++)
			exact = kt_scan(&line, places[i]);
		/* The name of the stack that it goes on to may come before a frame. */
		if (*line == '<' && strstr(line, "> ") && strstr(line, "+0x"))
			line = strstr(line, "> ") + 1;
		if (!g_ascii_strcasecmp(line, "Call Trace:")) {
			if (in_trace)
				break;
			in_trace = true;
		} else if (in_trace &&
			   (kt_scan(&line, "</TASK>") || kt_scan(&line, "RIP: 0033:"))) {
			break;
		} else if (exact || in_trace) {
			add_frame(frames, skip_addresses(line), exact);
		}
	}
	if (frames->len && g_array_index(frames, struct kt_logged_frame, 0).exact)
		add_caller(frames, kt_complaint_field(log, complaint, "lr : "));
	if (frames->len && (!g_array_index(frames, struct kt_logged_frame, 0).symbol ||
			    has_no_frame(log, complaint, (const void *)frames->data)))
		add_guesses(frames, log, complaint);
	if (complaint->class == KT_RCU_STALL ||
	    (complaint->class == KT_LOCKUP && frames->len &&
	     !g_array_index(frames, struct kt_logged_frame, 0).exact))
		skip_own_interrupt(frames);
	if ((complaint->class == KT_RCU_STALL || complaint->class == KT_LOCKUP) &&
	    frames->len == 1 &&
	    kt_is_one_of(g_array_index(frames, struct kt_logged_frame, 0).symbol,
			 KT_NAMES("__x86_indirect_thunk_*")))
		add_callers_of_retpoline(frames, log, complaint);
	return frames;
}

bool kt_ran_unmapped_code(const struct ktrace_table *log, const struct kt_complaint *complaint)
{
	return (kt_complaint_field(log, complaint, " instruction fetch") &&
		kt_complaint_field(log, complaint, "not-present page")) ||
	       (kt_complaint_field(log, complaint, ": IABT ") &&
		kt_complaint_field(log, complaint, " translation fault"));
}

const struct kt_arch *kt_logged_arch(const struct ktrace_table *log,
				     const struct kt_complaint *complaint)
{
	return kt_complaint_field(log, complaint, "RIP: 0010:") ? &kt_x86_64 :
	       kt_complaint_field(log, complaint, "pstate: ") ? &kt_arm64 : NULL;
}

bool kt_logged_register(const struct ktrace_table *log, const struct kt_complaint *complaint,
			const char *name, uint64_t *value)
{
	g_autofree char *upper = g_ascii_strup(name, -1);
	g_autofree char *x86 = *name == 'r' ?
				       g_strdup_printf("R%s%s: ", name[2] ? "" : "0", name + 1) :
				       g_strdup_printf("R%s: ", upper);
	g_autofree char *arm64 = g_strdup_printf("%-3s: ", name);
	const char *text = kt_complaint_field(log, complaint, x86) ?:
			   kt_complaint_field(log, complaint, arm64);
	char *end;

	if (!text)
		return false;
	kt_scan(&text, "0018:");
	*value = g_ascii_strtoull(text, &end, 16);
	return end - text == 2 * sizeof(*value);
}

bool kt_logged_address(const struct ktrace_table *log, const struct kt_complaint *complaint,
		       uint64_t *address)
{
	for (int stage = KT_HEADLINE; stage <= KT_DIE; stage++) {
		const char *line = kt_log_text(log, complaint->lines[stage]);
		const char *text = strstr(line, " address");
		char *end;

		/* Before 5.2, x86 has "NULL pointer dereference at 0000000000000008". */
		if (!text && g_str_has_prefix(line, "BUG: unable to handle "))
			text = strstr(line, " at ");
		if (!text)
			continue;
		text += 1 + strcspn(text + 1, ": ");
		text += strspn(text, ": ");
		if (kt_scan(&text, "(null)")) {
			*address = 0;
			return true;
		}
		*address = g_ascii_strtoull(text, &end, 16);
		if (end > text)
			return true;
	}
	return false;
}

/* The line is "CPU: 1 UID: 0 PID: 7 Comm: a name Kdump: loaded Tainted: G". */
bool kt_logged_task(const struct ktrace_table *log, const struct kt_complaint *complaint,
		    struct kt_logged_task *task)
{
	static const char *const ends[] = { " Kdump: ", " Tainted: ", " Not tainted" };

	for (size_t row = complaint->head; row < complaint->end; row++) {
		const char *line = kt_log_text(log, row), *tid = strstr(line, " PID: ");
		const char *comm = strstr(line, " Comm: "), *end = NULL;

		if (!tid || !comm || !kt_scan(&line, "CPU: "))
			continue;
		comm += strlen(" Comm: ");
		for (size_t i = 0; !end && i < G_N_ELEMENTS(ends); i++)
			end = strstr(comm, ends[i]);
		task->cpu = g_ascii_strtoull(line, NULL, 10);
		task->tid = g_ascii_strtoull(tid + strlen(" PID: "), NULL, 10);
		g_snprintf(task->comm, sizeof(task->comm), "%.*s", end ? (int)(end - comm) : 15,
			   comm);
		return true;
	}
	return false;
}

uint64_t kt_logged_panic_cpu(const struct ktrace_table *log, bool panicked)
{
	g_autoptr(GArray) complaints = kt_find_complaints(log, ktrace_table_rows(log));
	struct kt_logged_task task;

	for (unsigned int i = complaints->len; i--;) {
		const struct kt_complaint *one = &g_array_index(complaints, struct kt_complaint, i);

		panicked |= one->class == KT_PANIC;
		if (panicked && kt_logged_task(log, one, &task))
			return task.cpu;
	}
	return UINT64_MAX;
}
