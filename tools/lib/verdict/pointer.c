// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "frames.h"
#include "history.h"
#include "linux/kasan.h"
#include "linux/poison.h"
#include "linux/stopped.h"
#include "pointer.h"
#include "values.h"

/* The kernel calls an address below this a NULL pointer. */
#define NEAR_NULL	4096
#define MAX_ERRNO	4095
#define X86_PF_RSVD	8
/* Programs and their stacks lie between these, on both architectures. */
#define USER_START	0x550000000000ULL
#define USER_END	0x1000000000000ULL

struct access {
	struct kt_inquiry *inquiry;
	struct kt_finding *finding;
	const struct kt_scene *scene;
	struct kt_subject subject;
	const char *how;	/* "read", "write", "execute", "check" or "" */
	bool has_address;
	uint64_t address;
	uint64_t value;		/* of the pointer, or else the address */
	const char *in;		/* " in function" */
};

static bool is_jump(const struct access *access)
{
	return !strcmp(access->how, "execute");
}

static bool has_kind(const struct access *access, uint64_t address, const char *kind)
{
	return kt_explanation(access->inquiry, address, kind) != KT_NO_ROW;
}

static bool log_says(const struct access *access, const char *words)
{
	return kt_field(access->inquiry, access->scene->complaint, words, "");
}

/* Such as "`dev` is NULL, reading `net_device.state`." */
static void tell_pointer(const struct access *access, const char *value)
{
	const struct kt_subject *subject = &access->subject;
	struct kt_inquiry *inquiry = access->inquiry;
	const char *verb = is_jump(access) ? "calling" : *access->how == 'w' ? "writing" :
			   *access->how == 'r' ? "reading" : "reading or writing";
	const char *callee = subject->frame ? kt_function_of(access->scene, subject->frame - 1) :
					      NULL;
	const char *member = subject->member ? kt_text(inquiry, "`%s`", subject->member) : NULL;
	const char *name = subject->name ? kt_capital(inquiry, subject->name) : "The pointer";
	const char *kept = kt_kept_by(kt_symbol_at(access->scene, is_jump(access))) ?:
			   kt_kept_by(kt_symbol_at(access->scene, access->scene->culprit));

	value = value ?: kt_value_text(inquiry, access->value);
	if (is_jump(access))
		kt_say(access->finding, "%s is %s, and was called.", name, value);
	else if (callee)
		kt_say(access->finding, "%s is %s, and %s was passed to %s.", name, value,
		       member ?: "that", callee);
	else if (member)
		kt_say(access->finding, "%s is %s, %s %s.", name, value, verb, member);
	else if (access->address == access->value)
		kt_say(access->finding, "%s is %s, and the code was %s through it.", name, value,
		       verb);
	else
		kt_say(access->finding,
		       "%s is %s, and the code was %s at offset %" PRId64 " from it.", name, value,
		       verb, (int64_t)(access->address - access->value));
	if (kept && access->value) {
		kt_say(access->finding, "So %s has been freed or overwritten, and this code is only the victim.",
		       kept);
		access->finding->found_by_victim = true;
	}
	kt_tell_source(access->finding, access->scene, subject);
}

/* Each of the next functions returns true if its kind of fault fits. */
static bool is_bad_page_table(const struct access *access)
{
	const char *code =
		kt_field(access->inquiry, access->scene->complaint, "#PF: error_code(", ")");

	if (!code || !(g_ascii_strtoull(code, NULL, 16) & X86_PF_RSVD))
		return false;
	kt_title(access->finding, "corruption", "Corrupt page table");
	kt_say(access->finding, "An entry for 0x%" PRIx64 " has reserved bits set, from a stray write or from faulty memory.",
	       access->address);
	kt_say(access->finding, "The code that used that address is only the victim.");
	access->finding->found_by_victim = true;
	return true;
}

static bool is_unloaded_module(const struct access *access)
{
	const char *module = kt_explained(access->inquiry, access->address, "unloaded", "module");
	const char *callback = access->scene->dispatcher == 1 ? access->scene->callback : NULL;
	const char *user = kt_function_of(access->scene, access->scene->culprit) ?: "The kernel";

	if (!module)
		return false;
	kt_only_likely(access->finding);
	if (is_jump(access)) {
		kt_title(access->finding, "unloaded-module",
			 "%s called into the unloaded module %s",
			 callback ? kt_capital(access->inquiry, callback) : user, module);
		kt_say(access->finding,
		       "A module was unloaded while its function at 0x%" PRIx64 " was still %s.",
		       access->address, callback ? "pending or registered" : "in use");
	} else {
		/* Chance decides which function comes upon the data first. */
		kt_title(access->finding, "unloaded-module",
			 "Access to data of the unloaded module %s", module);
		kt_say(access->finding,
		       "%s still had a pointer to 0x%" PRIx64 ", so the module left %s registered.",
		       user, access->address, strstr(user, "timer") ? "a timer" : "something");
	}
	kt_because(access->finding, "that address is where modules lie, but in none that is loaded; %s was the last to be unloaded",
		   module);
	kt_blame_change(access->finding, "unload", module, NULL);
	if (!callback)
		kt_tell_source(access->finding, access->scene, &access->subject);
	access->finding->found_by_victim = true;
	return true;
}

static bool is_freed_init_section(const struct access *access)
{
	const char *symbol = kt_explained(access->inquiry, access->address, "symbol", "symbol");

	if (!symbol || !kt_is_freed(access->inquiry, access->address))
		return false;
	kt_title(access->finding, "use-after-free", "Use of %s after the __init sections were freed%s",
		 symbol, access->in);
	tell_pointer(access, NULL);
	return true;
}

static bool is_bad_free_list(const struct access *access)
{
	static const char *const allocators[] = {
		"*kmem_cache_alloc*",	 "*kmalloc*",
		"*slab_alloc*",		 "deactivate_slab",
		"*get_partial*",	 "*refill_objects*",
		"*alloc_from_new_slab*", "get_from_*partial*",
		NULL,
	};
	const struct ktrace_table *addresses = kt_table_of(access->inquiry, "address");
	const char *cache = NULL;

	if (kt_find_frame(access->scene, allocators) || is_jump(access) ||
	    access->address < NEAR_NULL || -access->value <= MAX_ERRNO)
		return false;
	kt_for_each_row(row, addresses)
		if (!cache && !g_strcmp0(ktrace_table_text(addresses, row, "kind"), "cache"))
			cache = ktrace_table_text(addresses, row, "cache");
	kt_only_likely(access->finding);
	kt_title(access->finding, "corruption", "Corrupt free list of %s%s",
		 cache ? "the slab cache " : "a slab cache", cache ?: "");
	kt_say(access->finding, "Something wrote to an object of %s after it was freed, or past the end of its neighbour, or freed one twice.",
	       cache ?: "that cache");
	kt_say(access->finding, "The code that asked for memory is only the victim; slub_debug=FZPU would catch the writer.");
	access->finding->found_by_victim = true;
	return true;
}

static bool is_poison(const struct access *access)
{
	g_autofree char *poison = kt_poison_text(access->value) ?: kt_poison_text(access->address);
	bool is_stale = poison && (strstr(poison, "list_del") || strstr(poison, "freed"));

	if (!poison)
		return false;
	kt_title(access->finding, is_stale ? "use-after-free" : "bad-pointer", "%s%s",
		 !is_stale ? "Use of a poisoned pointer" :
		 strstr(poison, "list_del") ? "Use of a deleted list entry" : "Use after free",
		 access->in);
	tell_pointer(access,
		     kt_explained(access->inquiry, access->value, "poison", "text") ?: poison);
	return true;
}

static bool is_use_after_free(const struct access *access)
{
	if (!kt_is_freed(access->inquiry, access->address) &&
	    !(access->subject.holder && kt_is_freed(access->inquiry, access->subject.holder)))
		return false;
	kt_only_likely(access->finding);
	kt_title(access->finding, "use-after-free", "Use after free%s", access->in);
	tell_pointer(access, NULL);
	return true;
}

static bool is_overrun(const struct access *access)
{
	const struct ktrace_table *addresses = kt_table_of(access->inquiry, "address");
	size_t row = kt_explanation(access->inquiry, access->address, "vmalloc");

	if (!kt_cell_or(addresses, row, "guard", false))
		return false;
	kt_title(access->finding, "corruption", "Buffer overrun%s", access->in);
	kt_say(access->finding, "It %s past the end of a buffer: 0x%" PRIx64 " is %s.",
	       *access->how == 'w' ? "wrote" : *access->how == 'c' ? "went" : "read",
	       access->address, ktrace_table_text(addresses, row, "text"));
	return true;
}

static bool is_bad_index(const struct access *access)
{
	const struct ktrace_table *faults = kt_table_of(access->inquiry, "fault");
	uint64_t array;

	if (!ktrace_table_number(faults, access->scene->fault, "array", &array))
		return false;
	kt_only_likely(access->finding);
	kt_title(access->finding, "bad-pointer", "Index out of range%s", access->in);
	kt_say(access->finding, "%s is %" PRId64 ", and indexes the array at %s.",
	       kt_capital(access->inquiry, access->subject.name ?: "the index"),
	       (int64_t)access->value, kt_value_text(access->inquiry, array));
	kt_tell_source(access->finding, access->scene, &access->subject);
	return true;
}

/* Text that starts with the object is what its next owner wrote. Any other ran into it. */
static bool is_text(const struct access *access)
{
	const struct ktrace_table *addresses = kt_table_of(access->inquiry, "address");
	uint64_t holder = access->subject.holder, object, text;
	g_autofree char *ascii = kt_ascii_text(access->value);

	if (!ascii)
		return false;
	object = kt_cell_or(addresses, kt_explanation(access->inquiry, holder, "slab"), "start", 0);
	text = kt_cell_or(addresses, kt_explanation(access->inquiry, holder, "content"), "start",
			  0);
	kt_only_likely(access->finding);
	if (object && text == object)
		kt_title(access->finding, "use-after-free", "Use of a freed and reused object%s",
			 access->in);
	else
		kt_title(access->finding, "corruption", "Pointer overwritten with text%s",
			 access->in);
	tell_pointer(access, kt_text(access->inquiry, "the ASCII text \"%s\"", ascii));
	if (object && text && text != object)
		kt_because(access->finding, "the text starts %s, so a copy has overrun its buffer there",
			   kt_explained(access->inquiry, text, NULL, "text") ?: "before it");
	return true;
}

static bool is_null_or_error(const struct access *access)
{
	if (-access->value <= MAX_ERRNO && access->value && access->subject.is_known &&
	    has_kind(access, access->value, "error"))
		kt_title(access->finding, "bad-pointer", "Use of an error pointer%s", access->in);
	else if (access->value + NEAR_NULL < 2ULL * NEAR_NULL)
		kt_title(access->finding, "bad-pointer", "%s%s",
			 is_jump(access) ? "Call through a NULL pointer" :
					   "NULL pointer dereference",
			 access->in);
	else
		return false;
	if (access->subject.is_known || is_jump(access)) {
		tell_pointer(access, NULL);
		return true;
	}
	kt_only_likely(access->finding);
	kt_say(access->finding, "The pointer was not found. The address 0x%" PRIx64 " is at an offset from NULL, or else from an error pointer.",
	       access->address);
	return true;
}

static bool is_user_pointer(const struct access *access)
{
	if (access->value >= USER_END ||
	    (access->value < USER_START && !log_says(access, "permissions violation") &&
	     !log_says(access, "user memory")))
		return false;
	kt_title(access->finding, "bad-pointer", "Direct use of a user pointer%s", access->in);
	tell_pointer(access,
		     kt_text(access->inquiry, "the user address 0x%" PRIx64, access->value));
	kt_because(access->finding, "the kernel may reach user memory only by copy_from_user() and its kin");
	return true;
}

static bool is_forbidden(const struct access *access)
{
	if (!log_says(access, "permissions violation") && !log_says(access, "read-only memory") &&
	    !log_says(access, "non-executable memory"))
		return false;
	kt_title(access->finding, "bad-pointer", "%s%s",
		 is_jump(access) ? "Call into data" : "Write to read-only memory", access->in);
	tell_pointer(access, NULL);
	return true;
}

static void judge_wild_pointer(const struct access *access)
{
	bool returned = is_jump(access) && access->scene->chain.nr_frames == 1;

	if (returned) {
		kt_only_likely(access->finding);
		kt_title(access->finding, "corruption", "Return to an overwritten address");
		kt_say(access->finding, "The CPU went to %s, and no call is on the stack.",
		       kt_value_text(access->inquiry, access->address));
		return;
	}
	kt_title(access->finding, "bad-pointer", "%s%s",
		 is_jump(access) ? "Call through a bad pointer" : "Bad pointer", access->in);
	tell_pointer(access, NULL);
	if (has_kind(access, access->value, "bit-flip"))
		kt_because(access->finding, "a single flipped bit comes from faulty memory, or from a bit operation on the wrong object");
	else if (access->subject.holder)
		kt_because(access->finding, "that memory was overwritten, reused or never set, so this code may be only the victim");
}

/* Where the kernel has called a bad function, its registers lead to whoever set that up. */
static void name_callback_object(const struct access *access)
{
	const struct ktrace_table *workers = kt_table_of(access->inquiry, "worker");

	kt_for_each_row(row, workers)
		if (access->scene->on_panic_cpu && access->scene->context == KT_IN_TASK &&
		    kt_cell_or(workers, row, "tid", 0) == access->scene->tid)
			kt_because(access->finding, "the work item is at %s",
				   kt_value_text(access->inquiry,
						 kt_cell_or(workers, row, "work", 0)));
}

static void find_access(struct access *access)
{
	const struct ktrace_table *faults = kt_table_of(access->inquiry, "fault");
	const struct kt_scene *scene = access->scene;
	const char *how = ktrace_table_text(faults, scene->fault, "access");

	if (!how && scene->chain.nr_frames && !scene->chain.frames[0]->symbol)
		how = "execute";
	if (!how)
		how = log_says(access, " write access") || log_says(access, "WnR = 1") ? "write" :
		      log_says(access, " read access") || log_says(access, "WnR = 0") ? "read" : "";
	access->how = how;
	access->has_address =
		ktrace_table_number(faults, scene->fault, "address", &access->address) ||
		(scene->complaint &&
		 kt_logged_address(access->inquiry->log, scene->complaint, &access->address));
	access->subject = kt_subject_of(scene);
	/* If KASAN's check was not recognized, the registers tell only of its shadow memory. */
	if (strcmp(how, "check") != 0 && !is_jump(access) && scene->complaint &&
	    kt_logged_kasan_address(access->inquiry->log, scene->complaint, &access->address)) {
		access->how = "check";
		access->has_address = true;
		access->subject = (struct kt_subject){ .row = KT_NO_ROW };
	}
	access->value = access->subject.is_known ? access->subject.value : access->address;
	access->in = is_jump(access) && scene->callback && scene->dispatcher == 1 ?
		     kt_text(access->inquiry, " as the function of %s", scene->callback) :
		     kt_in_culprit(scene);
}

void kt_judge_pointer(struct kt_finding *finding, const struct kt_scene *scene)
{
	static bool (*const kinds[])(const struct access *access) = {
		is_bad_page_table, is_unloaded_module, is_freed_init_section, is_bad_free_list,
		is_poison, is_use_after_free, is_overrun, is_bad_index, is_text,
		is_null_or_error, is_user_pointer, is_forbidden,
	};
	struct access access = { .inquiry = scene->inquiry, .finding = finding, .scene = scene };
	size_t i = 0;

	find_access(&access);
	if (!access.has_address && !access.subject.is_known) {
		kt_title(finding, "bug", "General protection fault%s", access.in);
		kt_say(finding, "The processor refused an instruction, and names no address.");
		return;
	}
	if (is_jump(&access) && scene->chain.nr_frames == 1 &&
	    !has_kind(&access, access.address, "unloaded"))
		i = G_N_ELEMENTS(kinds);
	while (i < G_N_ELEMENTS(kinds) && !kinds[i](&access))
		i++;
	if (i == G_N_ELEMENTS(kinds))
		judge_wild_pointer(&access);
	if (is_jump(&access) && scene->dispatcher == 1)
		name_callback_object(&access);
}
