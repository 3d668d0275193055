// SPDX-License-Identifier: GPL-2.0-only
/* Take specs through places and programs to probes, with few trips to the kernel. */
#include "cgroup.h"
#include "control/netlink.h"
#include "existing.h"
#include "extensions.h"
#include "interrupts.h"
#include "naming.h"
#include "plan.h"
#include "program.h"

/* Few programs are 32-bit, and a return probe's memory goes by this. */
#define COMPAT_ACTIVE	128
#define MAX_WARNINGS	5	/* that one spec prints */

/* A spec that the plan owns. */
struct request {
	char **fetches;
	char *filter, *name, *group, *buffer, *origin, *cgroup;
	uint64_t cgroup_id;
	uint32_t buffer_id, flags, options, max_active, rate, sample, tree;
	unsigned int first, count;	/* its items; with none, it removes an event */
};

struct item {
	struct ktrace_planned planned;
	const struct request *request;
	struct kt_place place;
	GBytes *fetches, *tests, *text, *extensions;
};

struct ktrace_plan {
	struct kt_kernel kernel;
	GPtrArray *requests;
	GPtrArray *items;
	GPtrArray *checked;	/* the items of the requests that passed; NULL before the check */
	GStringChunk *strings;
	struct kt_naming *naming;
	struct kt_program *program;
	unsigned int nr_probes;	/* that there will be */
	GArray *doomed;		/* ids of the probes to delete */
	GHashTable *existing;	/* once it is needed */
	bool orc_offered;
};

static void request_free(void *data)
{
	struct request *request = data;

	g_strfreev(request->fetches);
	g_free(request->filter);
	g_free(request->name);
	g_free(request->cgroup);
	g_free(request->group);
	g_free(request->buffer);
	g_free(request->origin);
	g_free(request);
}

static void item_free(void *data)
{
	struct item *item = data;

	g_bytes_unref(item->fetches);
	g_bytes_unref(item->tests);
	g_bytes_unref(item->text);
	g_bytes_unref(item->extensions);
	g_free(item);
}

struct ktrace_plan *ktrace_plan_new(struct ktrace_control *control)
{
	struct ktrace_plan *plan = g_new0(struct ktrace_plan, 1);
	const struct ktrace_probe_info *probe;

	if (kt_kernel_init(&plan->kernel, control)) {
		g_free(plan);
		return NULL;
	}
	plan->requests = g_ptr_array_new_with_free_func(request_free);
	plan->items = g_ptr_array_new_with_free_func(item_free);
	plan->strings = g_string_chunk_new(4096);
	plan->naming = kt_naming_new(plan->kernel.inventory);
	plan->program = kt_program_new();
	plan->doomed = g_array_new(false, false, sizeof(uint32_t));
	ktrace_for_each_probe(probe, plan->kernel.inventory)
		plan->nr_probes += probe->state != KTRACE_STATE_DELETED;
	return plan;
}

void ktrace_plan_free(struct ktrace_plan *plan)
{
	if (!plan)
		return;
	if (plan->checked)
		g_ptr_array_free(plan->checked, true);
	g_ptr_array_free(plan->items, true);
	g_ptr_array_free(plan->requests, true);
	g_array_unref(plan->doomed);
	kt_program_free(plan->program);
	kt_naming_free(plan->naming);
	g_clear_pointer(&plan->existing, g_hash_table_unref);
	g_string_chunk_free(plan->strings);
	kt_kernel_release(&plan->kernel);
	g_free(plan);
}

static bool is_valid_name(const char *name, size_t length)
{
	return length && *name != '-' && length < KTRACE_NAME_LEN &&
	       strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:+-@$") == length;
}

static const char *name_of(const struct ktrace_probe_spec *spec)
{
	return spec->options & KT_SPEC_EVENT ? strchr(spec->name, '/') + 1 : spec->name;
}

static int check_spec(const struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
		      uint32_t *buffer_id)
{
	const struct ktrace_buffer_info *buffer;
	const char *name = name_of(spec);

	if (plan->checked)
		return kt_fail(EINVAL, "the plan was checked already");
	for (size_t i = 0; i < G_N_ELEMENTS(spec->reserved); i++)
		if (spec->reserved[i])
			return kt_fail(EINVAL, "the spec asks for more than this libktrace knows");
	if (name && (!is_valid_name(name, strlen(name)) ||
		     (name > spec->name + 1 && !is_valid_name(spec->name, name - spec->name - 1))))
		return kt_fail(EINVAL, "a probe's name has up to %d letters, digits and _.:+-@$",
			       KTRACE_NAME_LEN - 1);
	if (spec->max_active > KTRACE_MAX_ACTIVE)
		return kt_fail(ERANGE, "at most %d calls can await a return", KTRACE_MAX_ACTIVE);
	if ((spec->rate || spec->sample || spec->tree || spec->cgroup) &&
	    !kt_kernel_takes_extensions(&plan->kernel))
		return kt_fail(EOPNOTSUPP, KT_OLD_MODULE);
	ktrace_for_each_buffer(buffer, plan->kernel.inventory) {
		*buffer_id = buffer->id;
		if (!strcmp(buffer->name, spec->buffer ?: "default"))
			return 0;
	}
	return kt_fail(ENOENT, "there is no buffer '%s'", spec->buffer ?: "default");
}

int ktrace_plan_add(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec)
{
	g_autoptr(GArray) places = g_array_new(false, true, sizeof(struct kt_place));
	struct request *request;
	uint64_t cgroup_id = 0;
	uint32_t buffer_id = 0;
	unsigned int i;

	if (check_spec(plan, spec, &buffer_id) ||
	    (spec->cgroup && kt_cgroup_id(spec->cgroup, &cgroup_id)) ||
	    kt_place_find(&plan->kernel, spec, places))
		return kt_fail_from(spec->origin);
	request = g_new(struct request, 1);
	*request = (struct request){
		.fetches = g_strdupv((char **)spec->fetches),
		.filter = g_strdup(spec->filter),
		.name = g_strdup(name_of(spec)),
		.group = spec->options & KT_SPEC_EVENT ?
				 g_strndup(spec->name, strcspn(spec->name, "/")) :
				 NULL,
		.buffer = g_strdup(spec->buffer ?: "default"),
		.origin = g_strdup(spec->origin),
		.cgroup = g_strdup(spec->cgroup),
		.cgroup_id = cgroup_id,
		.tree = spec->tree,
		.flags = kt_spec_flags(spec),
		.options = spec->options,
		.max_active = spec->max_active,
		.buffer_id = buffer_id,
		.rate = spec->rate,
		.sample = spec->sample,
		.first = plan->items->len,
		.count = places->len,
	};
	g_ptr_array_add(plan->requests, request);
	for (i = 0; i < places->len; i++) {
		struct item *item = g_new0(struct item, 1);

		item->request = request;
		item->place = g_array_index(places, struct kt_place, i);
		g_ptr_array_add(plan->items, item);
	}
	return 0;
}

void kt_plan_remove(struct ktrace_plan *plan, const char *event, const char *origin)
{
	struct request *request = g_new0(struct request, 1);
	size_t length = strcspn(event, "/ \t#");

	if (event[length] == '/') {
		request->group = g_strndup(event, length);
		event += length + 1;
	}
	request->name = g_strndup(event, strcspn(event, "#"));
	g_strchomp(request->name);
	request->origin = g_strdup(origin);
	g_ptr_array_add(plan->requests, request);
}

static const char *keep(struct ktrace_plan *plan, char *string)
{
	const char *kept = g_string_chunk_insert(plan->strings, string);

	g_free(string);
	return kept;
}

static uint64_t place_address(const struct kt_place *place)
{
	return place->start ? place->start + place->offset : 0;
}

static int compile_item(struct ktrace_plan *plan, struct item *item, enum ktrace_verdict verdict)
{
	const struct request *request = item->request;
	struct kt_place *place = &item->place;
	struct kt_program *program = plan->program;
	struct ktrace_fetch fetches[KTRACE_MAX_FETCHES];

	if (place->start &&
	    kt_place_resolve(&plan->kernel, place, verdict, request->options & KTRACE_SPEC_EXACT))
		return kt_errno();
	if (place->tracepoint && request->flags & (KTRACE_PROBE_RETURN | KTRACE_PROBE_KPROBE))
		return kt_fail(EINVAL, "a tracepoint has no return, and is no kprobe");
	if (request->flags & KTRACE_PROBE_RETURN && !place->entry)
		return kt_fail(EINVAL, "--return needs a function's entry, not a place inside one");

	program->scope.kernel = &plan->kernel;
	program->scope.place = place;
	program->scope.on_return = request->flags & KTRACE_PROBE_RETURN;
	program->scope.pending = request->flags & KTRACE_PROBE_PENDING;
	program->scope.old_module = !kt_kernel_takes_extensions(&plan->kernel);
	program->with_origin = request->options & KTRACE_SPEC_ORIGIN && !program->scope.old_module;
	program->in_tree = request->tree;
	program->cgroup = request->cgroup_id;
	if (place->syscall.name && program->scope.on_return && program->scope.old_module)
		return kt_fail(EOPNOTSUPP, KT_OLD_MODULE);
	if (kt_program_compile(program, (const char *const *)request->fetches, request->filter))
		return kt_errno();
	for (unsigned int i = 0; i < program->nr_fetches; i++)
		fetches[i] = program->fetches[i].record;
	item->fetches = g_bytes_new(fetches, program->nr_fetches * sizeof(*fetches));
	item->tests = g_bytes_new(program->filter.tests,
				  program->filter.nr_tests * sizeof(*program->filter.tests));
	item->text = g_bytes_new(program->text.bytes, program->text.size);
	item->extensions = g_bytes_new(program->extensions->data, program->extensions->len);
	return 0;
}

/* Each warning of the item that was just compiled, unless it is among those @seen. */
static void print_warnings(const struct ktrace_plan *plan, const struct request *request,
			   GHashTable *seen)
{
	const GPtrArray *warnings = plan->program->scope.warnings;

	for (unsigned int i = 0; i < warnings->len; i++) {
		if (!g_hash_table_add(seen, g_strdup(warnings->pdata[i])) ||
		    g_hash_table_size(seen) > MAX_WARNINGS + 1)
			continue;
		kt_note("%s%swarning: %s", request->origin ?: "", request->origin ? ": " : "",
			g_hash_table_size(seen) > MAX_WARNINGS ? "more warnings are left out" :
								 (char *)warnings->pdata[i]);
	}
}

static uint32_t flags_of(const struct item *item)
{
	return item->request->flags | (item->place.tracepoint ? KTRACE_PROBE_TRACEPOINT : 0);
}

static bool exists_already(struct ktrace_plan *plan, const struct item *item)
{
	const struct request *request = item->request;

	if (!(request->options & KTRACE_SPEC_ONCE))
		return false;
	plan->existing = plan->existing ?: kt_existing_new(plan->kernel.inventory, plan->doomed);
	return kt_existing_has(plan->existing, &(struct ktrace_probe_info) {
		.name = request->name, .module = item->place.module, .symbol = item->place.symbol,
		.offset = item->place.offset, .flags = flags_of(item), .buffer = request->buffer_id,
		.rate = request->rate, .sample = request->sample, .tree = request->tree,
		.cgroup = request->cgroup ?: "",
		.fetch_text = g_bytes_get_data(item->text, NULL), .filter_text = request->filter ?: "",
	});
}

static int check_removal(struct ktrace_plan *plan, const struct request *request)
{
	const char *name = kt_naming_release(plan->naming, request->group, request->name);
	const struct ktrace_probe_info *probe;

	if (!name)
		return kt_fail(ENOENT, "there is no event '%s' to remove", request->name);
	for (unsigned int i = 0; i < plan->checked->len; i++) {
		struct ktrace_planned *planned = &((struct item *)plan->checked->pdata[i])->planned;

		if (!g_strcmp0(planned->name, name))
			*planned = (struct ktrace_planned){ .location = planned->location,
							    .skipped = "a later line removes it" };
	}
	ktrace_for_each_probe(probe, plan->kernel.inventory)
		if (probe->state != KTRACE_STATE_DELETED && !strcmp(probe->name, name))
			g_array_append_val(plan->doomed, probe->id);
	g_clear_pointer(&plan->existing, g_hash_table_unref);
	return 0;
}

/* Compile the items, or say why each is skipped. Returns how many are to be added. */
static int compile_request(struct ktrace_plan *plan, const struct request *request,
			   const uint8_t *verdicts)
{
	g_autoptr(GHashTable)
		warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct item **items = (struct item **)plan->items->pdata + request->first;
	unsigned int skipped = 0, existing = 0, misspelt = 0;
	const char *reason = NULL, *misspelling = NULL;

	for (unsigned int i = 0; i < request->count; i++) {
		int err = compile_item(plan, items[i], verdicts[request->first + i]);

		if (err && !items[i]->place.optional)
			return err;
		if (err) {
			items[i]->planned.skipped = keep(plan, g_strdup(ktrace_error()));
			reason = reason ?: items[i]->planned.skipped;
			skipped++;
			if (err == -KT_UNKNOWN_CONSTANT && !misspelt++)
				misspelling = items[i]->planned.skipped;
		} else if (exists_already(plan, items[i])) {
			items[i]->planned.skipped = "it exists";
			existing++;
		} else {
			print_warnings(plan, request, warnings);
		}
	}
	/* The few matches that have a string there would take any word. */
	if (misspelt > request->count - skipped)
		return kt_fail(EINVAL, "%s", misspelling);
	if (skipped == request->count && !(request->options & KT_SPEC_OPTIONAL))
		return kt_fail(EINVAL, "none of the %u matches can be probed: %s", skipped, reason);
	if (skipped && !(request->options & KT_SPEC_OPTIONAL))
		kt_note("%s%sskipped %u of %u matches (--dry-run lists them); the first: %s",
			request->origin ?: "", request->origin ? ": " : "", skipped, request->count,
			reason);
	return (int)(request->count - skipped - existing);
}

/* A system call has one name, whatever the ABI. */
static const char *name_of_same_call(const struct ktrace_plan *plan, struct item **items,
				     unsigned int index)
{
	const char *call = items[index]->place.syscall.name;

	if (!call || !kt_kernel_takes_extensions(&plan->kernel))
		return NULL;
	while (index-- && !strcmp(items[index]->place.syscall.name, call))
		if (items[index]->planned.name)
			return items[index]->planned.name;
	return NULL;
}

static int check_request(struct ktrace_plan *plan, const struct request *request,
			 const uint8_t *verdicts)
{
	struct item **items = (struct item **)plan->items->pdata + request->first;
	bool event = request->group && request->count == 1 &&
		     kt_kernel_takes_extensions(&plan->kernel);
	int count = compile_request(plan, request, verdicts);
	const char *name = NULL;

	if (count < 0)
		return count;
	if (plan->nr_probes + count > KTRACE_MAX_PROBES)
		return kt_fail(ENOSPC, "that would make %u probes, and there can be at most %d",
			       plan->nr_probes + count, KTRACE_MAX_PROBES);
	if (count && event) {
		name = kt_naming_join(plan->naming, request->group, request->name,
				      &items[0]->place);
		if (!name)
			return kt_errno();
	} else if (count && request->name && kt_naming_has(plan->naming, request->name)) {
		return kt_fail(EEXIST, "a probe named '%s' exists", request->name);
	}
	plan->nr_probes += count;
	for (unsigned int i = 0; i < request->count; i++) {
		struct ktrace_planned *planned = &items[i]->planned;

		planned->location = keep(plan, kt_place_format(&items[i]->place));
		planned->address = place_address(&items[i]->place);
		if (!planned->skipped)
			planned->name = name ?: name_of_same_call(plan, items, i) ?:
					kt_naming_choose(plan->naming, request->name,
							 &items[i]->place,
							 request->flags & KTRACE_PROBE_RETURN);
		g_ptr_array_add(plan->checked, items[i]);
	}
	return 0;
}

static uint8_t *check_places(struct ktrace_plan *plan)
{
	uint64_t *addresses = g_new(uint64_t, plan->items->len);
	uint8_t *verdicts;
	unsigned int i;

	for (i = 0; i < plan->items->len; i++)
		addresses[i] = place_address(&((struct item *)plan->items->pdata[i])->place);
	verdicts = kt_kernel_check(&plan->kernel, addresses, plan->items->len);
	g_free(addresses);
	return verdicts;
}

/* Only of functions that the user named: a glob is bound to match some. */
static void warn_unreached(struct ktrace_plan *plan)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new();
	unsigned int i;

	for (i = 0; i < plan->checked->len; i++) {
		struct item *item = plan->checked->pdata[i];

		if (item->place.start && item->request->count == 1 && !item->place.optional &&
		    !item->place.syscall.name)
			g_ptr_array_add(places, &item->place);
	}
	kt_warn_unreached(&plan->kernel, places);
}

int ktrace_plan_check(struct ktrace_plan *plan)
{
	g_autofree uint8_t *verdicts = NULL;
	struct kt_errors errors = { 0 };
	unsigned int i;

	if (plan->checked)
		return 0;
	verdicts = check_places(plan);
	if (!verdicts)
		return kt_errno();
	plan->checked = g_ptr_array_new();
	/* Once there are too many probes, every later line would say so again. */
	for (i = 0; i < plan->requests->len && errors.last != -ENOSPC; i++) {
		const struct request *request = plan->requests->pdata[i];

		if (request->count ? check_request(plan, request, verdicts) :
				     check_removal(plan, request))
			kt_errors_add(&errors, kt_fail_from(request->origin));
	}
	if (errors.last)
		return kt_errors_finish(&errors);
	warn_unreached(plan);
	return 0;
}

const struct ktrace_planned *ktrace_plan_get(const struct ktrace_plan *plan, size_t index)
{
	if (!plan->checked || index >= plan->checked->len)
		return NULL;
	return &((struct item *)plan->checked->pdata[index])->planned;
}

static int take_id(void *id, const void *data, size_t size)
{
	memcpy(id, data, MIN(size, sizeof(uint32_t)));
	return 0;
}

#define KT_BYTES(name, bytes) \
	{ KTRACE_A_##name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) }

static GByteArray *make_extensions(struct kt_kernel *kernel, const struct item *item)
{
	GByteArray *extensions = g_byte_array_new();
	const struct kt_place *place = &item->place;
	const char *group = item->request->group ?: place->syscall.name ? "syscalls" : NULL;

	g_byte_array_append(extensions, g_bytes_get_data(item->extensions, NULL),
			    g_bytes_get_size(item->extensions));
	if (group && kt_kernel_takes_extensions(kernel))
		kt_extension_add(extensions, KTRACE_EXT_EVENT, group, strlen(group));
	if (place->syscall.name && item->request->flags & KTRACE_PROBE_RETURN)
		kt_extension_add_value(extensions, KTRACE_EXT_SYSCALL, place->syscall.words);
	if (item->request->tree)
		kt_extension_add_value(extensions, KTRACE_EXT_TREE, item->request->tree);
	if (item->request->cgroup)
		kt_extension_add(extensions, KTRACE_EXT_CGROUP, item->request->cgroup,
				 MIN(strlen(item->request->cgroup), 1024U));
	if (item->request->rate)
		kt_extension_add_value(extensions, KTRACE_EXT_RATE, item->request->rate);
	if (item->request->sample)
		kt_extension_add_value(extensions, KTRACE_EXT_SAMPLE, item->request->sample);
	if (item->request->flags & KTRACE_PROBE_STACK && place->start && place->offset &&
	    kt_kernel_takes_extensions(kernel) &&
	    !kt_symtab_address(kernel->symtab, "__start_orc_unwind"))
		kt_extension_add_value(extensions, KTRACE_EXT_FRAME,
				       kt_kernel_frame_at(kernel, place_address(place)));
	return extensions;
}

static int add_item(struct ktrace_plan *plan, struct item *item)
{
	g_autoptr(GByteArray) extensions = make_extensions(&plan->kernel, item);
	const struct kt_place *place = &item->place;
	const struct request *request = item->request;
	uint32_t flags = flags_of(item);
	const char *module = place->module, *symbol = place->symbol;
	uint32_t offset = place->offset;
	uint32_t max_active = request->max_active ?: place->syscall.word_size == sizeof(uint32_t) ?
			      COMPAT_ACTIVE : 0;
	const struct kt_attribute attributes[] = {
		KT_STRING(NAME, item->planned.name), KT_STRING(BUFFER, request->buffer),
		KT_STRING(MODULE, module), KT_STRING(SYMBOL, symbol),
		KT_VALUE(OFFSET, offset), KT_VALUE(ADDRESS, item->planned.address),
		KT_VALUE(FLAGS, flags), KT_VALUE(MAX_ACTIVE, max_active),
		KT_BYTES(FETCHES, item->fetches), KT_BYTES(TESTS, item->tests),
		KT_BYTES(TEXT, item->text), { KTRACE_A_EXTENSIONS, extensions->data, extensions->len },
	};
	int err;

	err = kt_request(plan->kernel.control, &(struct kt_request) {
		.command = KTRACE_CMD_PROBE_ADD, KT_ATTRIBUTES(attributes),
		.reply = take_id, .context = &item->planned.id,
	});
	/*
	 * kretprobes and perf each have a short list of their own, and nothing else tells
	 * what is on it.
	 */
	if (place->optional && (place->tracepoint ? err == -EPERM :
				err == -EINVAL && request->flags & KTRACE_PROBE_RETURN)) {
		item->planned.skipped = keep(plan, g_strdup(ktrace_error()));
		kt_note("skipped %s: %s", item->planned.location, item->planned.skipped);
		return 0;
	}
	if (!err)
		return 0;
	kt_set_error(-err, "%s: %s", item->planned.location, ktrace_error());
	return kt_fail_from(request->origin);
}

/* Stacks are right without the tables, only slower, so nothing here is a failure. */
static void offer_orc_tables(struct kt_kernel *kernel)
{
	static const char *const names[] = {
		"__start_orc_unwind_ip", "__stop_orc_unwind_ip", "__start_orc_unwind",
	};
	const struct kt_symtab *symtab = kt_kernel_symtab(kernel);
	uint64_t addresses[G_N_ELEMENTS(names)];
	const struct kt_attribute attributes[] = { KT_VALUE(ADDRESSES, addresses) };
	struct kt_request set = { .command = KTRACE_CMD_SET_ORC, KT_ATTRIBUTES(attributes) };
	size_t i;

	for (i = 0; i < G_N_ELEMENTS(names); i++) {
		addresses[i] = symtab ? kt_symtab_address(symtab, names[i]) : 0;
		if (!addresses[i])
			return;
	}
	if (kt_request(kernel->control, &set))
		kt_note("stacks will cost more than they need: %s", ktrace_error());
}

/* All of @items, or none. The kernel arms them as one, and its refusal is put down to @origin. */
static int apply_items(struct ktrace_plan *plan, void **items, unsigned int nr_items,
		       const char *origin)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	g_autofree char *why = NULL;
	struct ktrace_control *control = plan->kernel.control;
	bool stacks = false;
	unsigned int i;
	sigset_t held;
	int err = 0;

	kt_interrupts_hold(&held);
	for (i = 0; i < nr_items && !err && !kt_interrupts_came(&held); i++) {
		struct item *item = items[i];

		/* An earlier application's probe is not this one's to take back. */
		item->planned.id = 0;
		if (!item->planned.skipped)
			err = add_item(plan, item);
		if (item->planned.id)
			g_array_append_val(ids, item->planned.id);
		stacks |= item->request->flags & KTRACE_PROBE_STACK;
	}
	if (!err && stacks && !plan->orc_offered) {
		offer_orc_tables(&plan->kernel);
		plan->orc_offered = true;
	}
	if (!err && !kt_interrupts_came(&held) &&
	    ktrace_probes_enable(control, (uint32_t *)ids->data, ids->len))
		err = kt_fail_from(origin);
	if (!err && kt_interrupts_came(&held))
		err = kt_fail(EINTR, "interrupted");
	if (err) {
		for (i = 0; i < nr_items; i++)
			((struct item *)items[i])->planned.id = 0;
		why = g_strdup(ktrace_error());
		ktrace_probes_delete(control, (uint32_t *)ids->data, ids->len);
	}
	kt_interrupts_release(&held);
	return err ? kt_fail(-err, "%s", why) : 0;
}

static int delete_doomed(struct ktrace_plan *plan)
{
	unsigned int count = plan->doomed->len;

	plan->doomed->len = 0;
	return ktrace_probes_delete(plan->kernel.control, (uint32_t *)plan->doomed->data, count);
}

int ktrace_plan_apply(struct ktrace_plan *plan)
{
	return ktrace_plan_check(plan) ?:
	       apply_items(plan, plan->checked->pdata, plan->checked->len, NULL) ?:
	       delete_doomed(plan);
}

int ktrace_plan_apply_each(struct ktrace_plan *plan)
{
	struct kt_errors errors = { 0 };
	int err = ktrace_plan_check(plan);
	const struct request *request;

	if (!plan->checked)
		return err;
	kt_errors_add(&errors, err);
	if (err)
		warn_unreached(plan);
	for (unsigned int i = 0; i < plan->checked->len; i += request->count) {
		request = ((struct item *)plan->checked->pdata[i])->request;
		kt_errors_add(&errors, apply_items(plan, plan->checked->pdata + i, request->count,
						   request->origin));
	}
	kt_errors_add(&errors, delete_doomed(plan));
	return kt_errors_finish(&errors);
}
