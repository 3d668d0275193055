// SPDX-License-Identifier: GPL-2.0-only
/* Take specs through places to programs, with few trips to the kernel. apply.c adds them. */
#include <inttypes.h>

#include "calls.h"
#include "cgroup.h"
#include "existing.h"
#include "expr/filter.h"
#include "plan.h"
#include "probe/place/quick_check.h"

#define MAX_WARNINGS	5	/* that one spec prints */

static void request_free(void *data)
{
	struct kt_spec *request = data;

	g_strfreev(request->fetches);
	g_free(request->filter);
	g_free(request->name);
	g_free(request->cgroup);
	g_free(request->group);
	g_free(request->buffer);
	g_free(request->origin);
	g_free(request);
}

static void item_clear(struct kt_item *item)
{
	g_bytes_unref(item->fetches);
	g_bytes_unref(item->steps);
	g_bytes_unref(item->tests);
	g_bytes_unref(item->text);
	g_bytes_unref(item->extensions);
}

static void item_free(void *data)
{
	struct kt_item *item = data;

	if (item->exits)
		item_clear(item->exits);
	item_clear(item);
	g_free(item->exits);
	g_free(item);
}

struct ktrace_plan *kt_plan_new(struct ktrace_control *control, struct kt_kernel *kernel)
{
	struct ktrace_plan *plan = g_new0(struct ktrace_plan, 1);
	const struct ktrace_probe_info *probe;

	if (kt_target_init(&plan->target, control, kernel)) {
		g_free(plan);
		return NULL;
	}
	plan->requests = g_ptr_array_new_with_free_func(request_free);
	plan->items = g_ptr_array_new_with_free_func(item_free);
	plan->strings = g_string_chunk_new(4096);
	plan->naming = kt_naming_new(plan->target.inventory);
	plan->compiler = kt_compiler_new(&plan->target);
	plan->doomed = g_array_new(false, false, sizeof(uint32_t));
	ktrace_for_each_probe(probe, plan->target.inventory)
		plan->nr_probes += probe->state != KTRACE_STATE_DELETED;
	return plan;
}

struct ktrace_plan *ktrace_plan_new(struct ktrace_control *control)
{
	return kt_plan_new(control, NULL);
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
	kt_compiler_free(plan->compiler);
	kt_naming_free(plan->naming);
	g_clear_pointer(&plan->existing, g_hash_table_unref);
	g_string_chunk_free(plan->strings);
	kt_target_release(&plan->target);
	g_free(plan);
}

static bool is_valid_name(const char *name, size_t length)
{
	return length && *name != '-' && length < KTRACE_NAME_LEN &&
	       strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:+-@$") == length;
}

static const char *name_of(const struct ktrace_probe_spec *spec)
{
	return spec->name && spec->options & KT_SPEC_EVENT ? strchr(spec->name, '/') + 1 :
							     spec->name;
}

static int check_spec(const struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
		      uint32_t *buffer_id)
{
	const struct ktrace_buffer_info *buffer;
	const char *name = name_of(spec);

	if (plan->checked)
		return kt_fail(EINVAL, "the plan was checked already");
	if (spec->reserved)
		return kt_fail(EINVAL, "the spec asks for more than this libktrace knows");
	if (name && (!is_valid_name(name, strlen(name)) ||
		     (name > spec->name + 1 && !is_valid_name(spec->name, name - spec->name - 1))))
		return kt_fail(EINVAL, "a probe's name has up to %d letters, digits and _.:+-@$",
			       KTRACE_NAME_LEN - 1);
	if (spec->max_active > KTRACE_MAX_ACTIVE)
		return kt_fail(ERANGE, "at most %d calls can await a return", KTRACE_MAX_ACTIVE);
	ktrace_for_each_buffer(buffer, plan->target.inventory) {
		*buffer_id = buffer->id;
		if (!strcmp(buffer->name, spec->buffer ?: "default"))
			return 0;
	}
	return kt_fail(ENOENT, "there is no buffer '%s'", spec->buffer ?: "default");
}

static struct kt_item *plan_item(struct ktrace_plan *plan, const struct kt_spec *request,
				 const struct kt_place *place, bool calls)
{
	struct kt_item *item = g_new(struct kt_item, 1);

	*item = (struct kt_item){
		.request = request,
		.place = *place,
		.call = calls ? KTRACE_CALL_ENTRY : KTRACE_CALL_NONE,
		.flags = request->flags | (place->tracepoint ? KTRACE_PROBE_TRACEPOINT : 0),
	};
	g_ptr_array_add(plan->items, item);
	return item;
}

/* Of several optional specs with one name, the first that suits this kernel counts. */
int kt_plan_fail_or_skip(uint32_t options, const char *origin)
{
	int err = kt_fail_from(origin);

	if (!(options & KTRACE_SPEC_OPTIONAL) || err == -ENOSPC)
		return err;
	if (err != -EEXIST)
		kt_note("skipped, as it is optional: %.*s", (int)strcspn(ktrace_error(), "\n"),
			ktrace_error());
	return 0;
}

static int fail_too_many(unsigned int probes)
{
	return kt_fail(ENOSPC, "that would make %u probes, and there can be at most %d", probes,
		       KTRACE_MAX_PROBES);
}

/* Compiling the probes takes long. Only a fetch or a filter can make it skip more of the places. */
static int check_count(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
		       const GArray *places)
{
	unsigned int each = spec->options & KTRACE_SPEC_CALLS ? 2 : 1, probes = 0;
	g_autofree uint8_t *verdicts = NULL;
	uint64_t *addresses;

	if (each * places->len <= KTRACE_MAX_PROBES || (spec->fetches && *spec->fetches) ||
	    spec->filter || spec->options & (KTRACE_SPEC_ONCE | KT_SPEC_SKIP_REFUSED))
		return 0;
	addresses = g_new(uint64_t, places->len);
	for (unsigned int i = 0; i < places->len; i++)
		addresses[i] = kt_place_address(&g_array_index(places, struct kt_place, i));
	verdicts = kt_quick_check(&plan->target, addresses, places->len);
	g_free(addresses);
	if (!verdicts)
		return kt_errno();
	for (unsigned int i = 0; i < places->len; i++)
		probes += verdicts[i] == KTRACE_PLACE_OK ? each : 0;
	return probes > KTRACE_MAX_PROBES ? fail_too_many(plan->nr_probes + probes) : 0;
}

int kt_plan_add_places(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
		       GArray *places)
{
	struct kt_spec *request;
	uint64_t cgroup_id = 0;
	uint32_t buffer_id = 0;
	struct kt_place root;
	bool root_asked = false;

	if (!places->len)
		return 0;
	if (check_spec(plan, spec, &buffer_id) ||
	    (spec->cgroup && kt_cgroup_id(spec->cgroup, &cgroup_id)))
		return kt_fail_from(spec->origin);
	if ((spec->under && kt_calls_find_root(&plan->target, spec, places, &root, &root_asked)) ||
	    check_count(plan, spec, places))
		return kt_plan_fail_or_skip(spec->options, spec->origin);
	request = g_new(struct kt_spec, 1);
	*request = (struct kt_spec){
		.fetches = g_strdupv((char **)spec->fetches),
		.filter = g_strdup(spec->filter),
		.name = g_strdup(name_of(spec)),
		.group = spec->name && spec->options & KT_SPEC_EVENT ?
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
	for (unsigned int i = 0; i < places->len; i++)
		plan_item(plan, request, &g_array_index(places, struct kt_place, i),
			  spec->options & KTRACE_SPEC_CALLS);
	if (spec->under) {
		request->root = plan_item(plan, request, &root, true);
		request->root->implicit = !root_asked;
		request->root->flags &= root_asked ? ~0U :
						     KTRACE_PROBE_KPROBE | KTRACE_PROBE_KRETPROBE;
	}
	return 0;
}

int kt_plan_find_places(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
			GArray *places)
{
	uint32_t buffer_id;

	if (check_spec(plan, spec, &buffer_id) || kt_calls_check_spec(spec))
		return kt_fail_from(spec->origin);
	if (!kt_place_find(&plan->target, spec, places))
		return 0;
	g_array_set_size(places, 0);
	return kt_plan_fail_or_skip(spec->options, spec->origin);
}

void kt_plan_remove(struct ktrace_plan *plan, const char *event, const char *origin)
{
	struct kt_spec *request = g_new0(struct kt_spec, 1);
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

int kt_item_compile(struct ktrace_plan *plan, struct kt_item *item, char **texts,
		    const char *filter)
{
	const struct kt_spec *request = item->request;
	struct kt_compiler *compiler = plan->compiler;
	const struct kt_program *program = &compiler->program;
	struct ktrace_fetch fetches[KTRACE_MAX_FETCHES];
	GByteArray *steps;

	compiler->scope.place = &item->place;
	compiler->scope.on_return = item->flags & KTRACE_PROBE_RETURN;
	compiler->scope.base.pending = item->flags & KTRACE_PROBE_PENDING;
	compiler->in_tree = request->tree && !item->entries;
	compiler->under = kt_item_is_under(item);
	compiler->cgroup = item->entries ? 0 : request->cgroup_id;
	if (kt_compile(compiler, (const char *const *)texts, filter))
		return kt_errno();
	steps = g_byte_array_new();
	for (unsigned int i = 0; i < program->nr_fetches; i++) {
		fetches[i] = program->fetches[i].record;
		g_byte_array_append(steps, (const void *)program->fetches[i].value.steps,
				    fetches[i].nr_steps * sizeof(struct ktrace_step));
	}
	item_clear(item);
	item->steps = g_byte_array_free_to_bytes(steps);
	item->fetches = g_bytes_new(fetches, program->nr_fetches * sizeof(*fetches));
	item->tests = g_bytes_new(program->filter.tests,
				  program->filter.nr_tests * sizeof(*program->filter.tests));
	item->text = g_bytes_new(program->text.bytes, program->text.size);
	item->extensions = g_bytes_new(compiler->extensions->data, compiler->extensions->len);
	return 0;
}

static int compile_item(struct ktrace_plan *plan, struct kt_item *item, enum ktrace_verdict verdict)
{
	const struct kt_spec *request = item->request;
	struct kt_place *place = &item->place;

	if (place->start &&
	    kt_place_resolve(&plan->target, place, verdict, request->options & KTRACE_SPEC_EXACT))
		return kt_errno();
	if (place->tracepoint &&
	    (item->call || item->flags & (KTRACE_PROBE_RETURN | KTRACE_PROBE_KPROBE)))
		return kt_fail(EINVAL, "a tracepoint has no return, and is no kprobe");
	if ((item->call || item->flags & KTRACE_PROBE_RETURN) && !place->entry)
		return kt_fail(EINVAL, "%s needs a function's entry, not a place inside one",
			       item == request->root ? "--under" :
			       item->call	     ? "--calls" :
						       "--return");
	if (item->call)
		return kt_calls_compile(plan, item);
	return kt_item_compile(plan, item, request->fetches, request->filter);
}

/* Each warning of the item that was just compiled, unless it is among those @seen. */
static void print_warnings(const struct ktrace_plan *plan, const struct kt_spec *request,
			   GHashTable *seen)
{
	const GPtrArray *warnings = plan->compiler->scope.base.warnings;

	for (unsigned int i = 0; i < warnings->len; i++) {
		if (!g_hash_table_add(seen, g_strdup(warnings->pdata[i])) ||
		    g_hash_table_size(seen) > MAX_WARNINGS + 1)
			continue;
		kt_note("%s%swarning: %s", request->origin ?: "", request->origin ? ": " : "",
			g_hash_table_size(seen) > MAX_WARNINGS ? "more warnings are left out" :
								 (char *)warnings->pdata[i]);
	}
}

/* A root that is only planned has no id, and its address stands in. */
static uint32_t root_key(const struct kt_item *root)
{
	return root ? kt_root_id(root) ?: (uint32_t)root->place.start | 1U << 31 : 0;
}

/* Globs overlap, and a call that is recorded twice would be in its tree twice. */
static bool exists_already(struct ktrace_plan *plan, const struct kt_item *item)
{
	const struct kt_spec *request = item->request;
	const struct ktrace_probe_info probe = {
		.name = request->name,
		.module = item->place.module,
		.symbol = item->place.symbol,
		.offset = item->place.offset,
		.flags = item->flags,
		.buffer = request->buffer_id,
		.rate = request->rate,
		.sample = request->sample,
		.tree = request->tree,
		.cgroup = request->cgroup ?: "",
		.call = item->call,
		.under_id = root_key(request->root),
		.fetch_text = g_bytes_get_data(item->text, NULL),
		.filter_text = request->filter ?: "",
	};

	if (!(request->options & KTRACE_SPEC_ONCE) && !item->call)
		return false;
	plan->existing = plan->existing ?: kt_existing_new(plan->target.inventory, plan->doomed);
	if (kt_existing_has(plan->existing, &probe))
		return true;
	if (item->call)
		kt_existing_add(plan->existing, &probe);
	return false;
}

static int check_removal(struct ktrace_plan *plan, const struct kt_spec *request)
{
	const char *name = kt_naming_release(plan->naming, request->group, request->name);
	const struct ktrace_probe_info *probe;

	if (!name)
		return kt_fail(ENOENT, "there is no event '%s' to remove", request->name);
	for (unsigned int i = 0; i < plan->checked->len; i++) {
		struct ktrace_planned *planned =
			&((struct kt_item *)plan->checked->pdata[i])->planned;

		if (!g_strcmp0(planned->name, name))
			*planned = (struct ktrace_planned){ .location = planned->location,
							    .skipped = "a later line removes it" };
	}
	ktrace_for_each_probe(probe, plan->target.inventory)
		if (probe->state != KTRACE_STATE_DELETED && !strcmp(probe->name, name))
			g_array_append_val(plan->doomed, probe->id);
	g_clear_pointer(&plan->existing, g_hash_table_unref);
	return 0;
}

/* Compile the items, or say why each is skipped. Returns how many are to be added. */
static int compile_request(struct ktrace_plan *plan, const struct kt_spec *request,
			   const uint8_t *verdicts)
{
	g_autoptr(GHashTable)
		warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct kt_item **items = (struct kt_item **)plan->items->pdata + request->first;
	unsigned int skipped = 0, existing = 0, misspelt = 0;
	const char *reason = NULL, *misspelling = NULL;

	for (unsigned int i = 0; i < request->count; i++) {
		int err = compile_item(plan, items[i], verdicts[request->first + i]);

		if (err && !items[i]->place.optional)
			return err;
		if (err) {
			items[i]->planned.skipped = kt_plan_keep(plan, g_strdup(ktrace_error()));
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
	if (skipped == request->count && !(request->options & KT_SPEC_SKIP_REFUSED))
		return kt_fail(EINVAL, "none of the %u matches can be probed: %s", skipped, reason);
	if (skipped && !(request->options & KT_SPEC_SKIP_REFUSED))
		kt_note("%s%sskipped %u of %u matches (--dry-run lists them); the first: %s",
			request->origin ?: "", request->origin ? ": " : "", skipped, request->count,
			reason);
	if (existing && !(request->options & (KTRACE_SPEC_ONCE | KT_SPEC_SKIP_REFUSED)) &&
	    !request->origin)
		kt_note("%u of the functions had just such probes already", existing);
	return (int)(request->count - skipped - existing);
}

/* A system call has one name, whatever the ABI. */
static const struct kt_item *same_call(struct kt_item **items, unsigned int index)
{
	const char *call = items[index]->place.syscall.name;

	if (!call)
		return NULL;
	while (index-- && !strcmp(items[index]->place.syscall.name, call))
		if (items[index]->planned.name)
			return items[index];
	return NULL;
}

/* With its exits, if it has them. It has no @name if it is skipped. */
static void accept_item(struct ktrace_plan *plan, struct kt_item *item, const char *name,
			const struct kt_item *same_call)
{
	struct kt_item *exits = item->exits;
	g_autofree char *exits_name = NULL;

	item->planned.location = kt_plan_keep(plan, kt_place_format(&item->place));
	item->planned.address = kt_place_address(&item->place);
	item->planned.name = name;
	item->planned.is_indirect_call =
		item->request->options & KT_SPEC_SKIP_REFUSED && !item->call;
	g_ptr_array_add(plan->checked, item);
	if (!exits || !name)
		return;
	exits_name = g_strdup_printf("%.112s__return", name);
	exits->planned = item->planned;
	exits->planned.name = same_call ? same_call->exits->planned.name :
			      kt_naming_choose(plan->naming, exits_name, &exits->place, true);
	g_ptr_array_add(plan->checked, exits);
}

static int check_request(struct ktrace_plan *plan, const struct kt_spec *request,
			 const uint8_t *verdicts)
{
	struct kt_item **items = (struct kt_item **)plan->items->pdata + request->first;
	struct kt_item *root = request->root;
	bool event = request->group && request->count == 1;
	const char *name = NULL;
	int count, probes;

	if (root && !kt_calls_reuse_root(plan, root) &&
	    compile_item(plan, root, verdicts[request->first + request->count]))
		return kt_errno();
	count = compile_request(plan, request, verdicts);
	if (count < 0)
		return count;
	probes = count * (request->options & KTRACE_SPEC_CALLS ? 2 : 1) +
		 (root && root->exits ? 2 : 0);
	if (plan->nr_probes + probes > KTRACE_MAX_PROBES)
		return fail_too_many(plan->nr_probes + probes);
	if (count && event) {
		name = kt_naming_join(plan->naming, request->group, request->name,
				      &items[0]->place);
		if (!name)
			return kt_errno();
	} else if (count && request->name && kt_naming_has(plan->naming, request->name)) {
		return kt_fail(EEXIST, "a probe named '%s' exists", request->name);
	}
	plan->nr_probes += probes;
	if (root && root->exits)
		accept_item(plan, root, kt_naming_choose(plan->naming, NULL, &root->place, false),
			    NULL);
	for (unsigned int i = 0; i < request->count; i++) {
		const struct kt_item *same = same_call(items, i);
		const char *chosen = NULL;

		if (!items[i]->planned.skipped)
			chosen = name ?: same ? same->planned.name :
				 kt_naming_choose(plan->naming, request->name, &items[i]->place,
						  request->flags & KTRACE_PROBE_RETURN);
		accept_item(plan, items[i], chosen, same);
	}
	return 0;
}

static uint8_t *check_places(struct ktrace_plan *plan)
{
	uint64_t *addresses = g_new(uint64_t, plan->items->len);
	uint8_t *verdicts;
	unsigned int i;

	for (i = 0; i < plan->items->len; i++)
		addresses[i] = kt_place_address(&((struct kt_item *)plan->items->pdata[i])->place);
	verdicts = kt_target_check(&plan->target, addresses, plan->items->len);
	g_free(addresses);
	return verdicts;
}

/* Only of functions that the user named: a glob is bound to match some. */
void kt_plan_warn_unreached(struct ktrace_plan *plan)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new();
	unsigned int i;

	for (i = 0; i < plan->checked->len; i++) {
		struct kt_item *item = plan->checked->pdata[i];

		if (item->place.start && !item->place.optional && !item->place.syscall.name &&
		    !item->entries && (item->request->count == 1 || item == item->request->root))
			g_ptr_array_add(places, &item->place);
	}
	kt_warn_unreached(&plan->target, places);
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
		const struct kt_spec *request = plan->requests->pdata[i];

		if (request->count ? check_request(plan, request, verdicts) :
				     check_removal(plan, request))
			kt_errors_add(&errors,
				      kt_plan_fail_or_skip(request->options, request->origin));
	}
	if (errors.last)
		return kt_errors_finish(&errors);
	kt_plan_warn_unreached(plan);
	return 0;
}

const struct ktrace_planned *ktrace_plan_get(const struct ktrace_plan *plan, size_t index)
{
	if (!plan->checked || index >= plan->checked->len)
		return NULL;
	return &((struct kt_item *)plan->checked->pdata[index])->planned;
}
