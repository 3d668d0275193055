// SPDX-License-Identifier: GPL-2.0-only
/* Add the probes of a plan that was checked. */
#include <inttypes.h>

#include "control/netlink.h"
#include "expr/extensions.h"
#include "interrupts.h"
#include "item.h"

/* Few programs are 32-bit, and a kretprobe's memory goes by this. */
#define COMPAT_ACTIVE	128
#define MIB		((uint64_t)1 << 20)
/* Of kernel memory, above which the user is told. */
#define MUCH_MEMORY	(32 * MIB)

static int take_id(void *id, const void *data, size_t size)
{
	memcpy(id, data, MIN(size, sizeof(uint32_t)));
	return 0;
}

#define KT_BYTES(name, bytes) \
	{ KTRACE_A_##name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) }

static bool hooks_returns(const struct kt_item *item)
{
	return item->call ? item->call == KTRACE_CALL_ENTRY : item->flags & KTRACE_PROBE_RETURN;
}

/* What limits its events, beside its filter. */
static void add_limits(GByteArray *extensions, const struct kt_item *item)
{
	const struct kt_spec *request = item->request;

	if (request->tree)
		kt_extension_add_value(extensions, KTRACE_EXT_TREE, request->tree);
	if (request->cgroup)
		kt_extension_add(extensions, KTRACE_EXT_CGROUP, request->cgroup,
				 MIN(strlen(request->cgroup), 1024U));
	if (kt_item_is_under(item))
		kt_extension_add_value(extensions, KTRACE_EXT_UNDER, kt_root_id(request->root));
	if (request->rate && !item->implicit)
		kt_extension_add_value(extensions, KTRACE_EXT_RATE, request->rate);
	if (request->sample && !item->implicit)
		kt_extension_add_value(extensions, KTRACE_EXT_SAMPLE, request->sample);
}

static GByteArray *make_extensions(struct kt_target *target, const struct kt_item *item)
{
	GByteArray *extensions = g_byte_array_new();
	const struct kt_place *place = &item->place;
	const char *group = item->request->group ?: place->syscall.name ? "syscalls" : NULL;

	g_byte_array_append(extensions, g_bytes_get_data(item->extensions, NULL),
			    g_bytes_get_size(item->extensions));
	if (group)
		kt_extension_add(extensions, KTRACE_EXT_EVENT, group, strlen(group));
	if (place->syscall.name && hooks_returns(item) && !item->call)
		kt_extension_add_value(extensions, KTRACE_EXT_SYSCALL, place->syscall.words);
	if (item->call == KTRACE_CALL_ENTRY)
		kt_extension_add_value(extensions, KTRACE_EXT_CALLS, 1);
	if (item->entries)
		kt_extension_add_value(extensions, KTRACE_EXT_EXITS, item->entries->planned.id);
	else
		add_limits(extensions, item);
	if (item->flags & KTRACE_PROBE_STACK && place->start && place->offset &&
	    !kt_symtab_address(target->kernel->symtab, "__start_orc_unwind"))
		kt_extension_add_value(extensions, KTRACE_EXT_FRAME,
				       kt_target_frame_at(target, kt_place_address(place)));
	return extensions;
}

static int add_item(struct ktrace_plan *plan, struct kt_item *item)
{
	g_autoptr(GByteArray) extensions = make_extensions(&plan->target, item);
	const struct kt_place *place = &item->place;
	const struct kt_spec *request = item->request;
	uint32_t flags = item->flags;
	const char *module = place->module, *symbol = place->symbol;
	uint32_t offset = place->offset;
	uint32_t max_active = request->max_active ?: place->syscall.word_size == sizeof(uint32_t) ?
			      COMPAT_ACTIVE : 0;
	const struct kt_attribute attributes[] = {
		KT_STRING(NAME, item->planned.name),
		KT_STRING(BUFFER, request->buffer),
		KT_STRING(MODULE, module),
		KT_STRING(SYMBOL, symbol),
		KT_VALUE(OFFSET, offset),
		KT_VALUE(ADDRESS, item->planned.address),
		KT_VALUE(FLAGS, flags),
		KT_VALUE(MAX_ACTIVE, max_active),
		KT_VALUE(RETURNS, plan->nr_returns),
		KT_BYTES(FETCHES, item->fetches),
		KT_BYTES(STEPS, item->steps),
		KT_BYTES(TESTS, item->tests),
		KT_BYTES(TEXT, item->text),
		{ KTRACE_A_EXTENSIONS, extensions->data, extensions->len },
	};
	int err;

	err = kt_request(plan->target.control, &(struct kt_request) {
		.command = KTRACE_CMD_PROBE_ADD, KT_ATTRIBUTES(attributes),
		.reply = take_id, .context = &item->planned.id, .size = &item->memory,
	});
	/*
	 * kretprobes and perf each have a short list of their own, and nothing else tells
	 * what is on it.
	 */
	if (place->optional && (place->tracepoint ? err == -EPERM :
				(err == -EINVAL || err == -EDEADLK) && hooks_returns(item))) {
		item->planned.skipped = kt_plan_keep(plan, g_strdup(ktrace_error()));
		kt_note("skipped %s: %s", item->planned.location, item->planned.skipped);
		return 0;
	}
	if (!err)
		return 0;
	kt_set_error(-err, "%s: %s", item->planned.location, ktrace_error());
	return kt_fail_from(request->origin);
}

/* Stacks are right without the tables, only slower, so nothing here is a failure. */
static void offer_orc_tables(struct kt_target *target)
{
	static const char *const names[] = {
		"__start_orc_unwind_ip", "__stop_orc_unwind_ip", "__start_orc_unwind",
	};
	const struct kt_symtab *symtab = kt_kernel_symtab(target->kernel);
	uint64_t addresses[G_N_ELEMENTS(names)];
	const struct kt_attribute attributes[] = { KT_VALUE(ADDRESSES, addresses) };
	struct kt_request set = { .command = KTRACE_CMD_SET_ORC, KT_ATTRIBUTES(attributes) };
	size_t i;

	for (i = 0; i < G_N_ELEMENTS(names); i++) {
		addresses[i] = symtab ? kt_symtab_address(symtab, names[i]) : 0;
		if (!addresses[i])
			return;
	}
	if (kt_request(target->control, &set))
		kt_note("stacks will cost more than they need: %s", ktrace_error());
}

/* All of @items, or none. The kernel arms them as one, and its refusal is put down to @origin. */
static int apply_items(struct ktrace_plan *plan, void **items, unsigned int nr_items,
		       const char *origin)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	g_autofree char *why = NULL;
	struct ktrace_control *control = plan->target.control;
	bool stacks = false;
	unsigned int i;
	sigset_t held;
	int err = 0;

	kt_interrupts_hold(&held);
	for (i = 0; i < nr_items && !err && !kt_interrupts_came(&held); i++) {
		struct kt_item *item = items[i];

		/* An earlier application's probe is not this one's to take back. */
		item->planned.id = 0;
		if (item->entries)
			item->planned.skipped = item->entries->planned.skipped;
		if (kt_item_is_under(item) && !kt_root_id(item->request->root))
			err = kt_fail(ENOENT, "the function of --under has no probe");
		else if (!item->planned.skipped)
			err = add_item(plan, item);
		if (item->planned.id)
			g_array_append_val(ids, item->planned.id);
		stacks |= item->flags & KTRACE_PROBE_STACK;
	}
	if (!err && stacks && !plan->orc_offered) {
		offer_orc_tables(&plan->target);
		plan->orc_offered = true;
	}
	if (!err && !kt_interrupts_came(&held) &&
	    ktrace_probes_enable(control, (uint32_t *)ids->data, ids->len))
		err = kt_fail_from(origin);
	if (!err && kt_interrupts_came(&held))
		err = kt_fail(EINTR, "interrupted");
	if (err) {
		for (i = 0; i < nr_items; i++)
			((struct kt_item *)items[i])->planned.id = 0;
		why = g_strdup(ktrace_error());
		ktrace_probes_delete(control, (uint32_t *)ids->data, ids->len);
	}
	kt_interrupts_release(&held);
	return err ? kt_fail(-err, "%s", why) : 0;
}

static void note_memory(const struct ktrace_plan *plan)
{
	bool returns = false;
	uint64_t bytes = 0;

	for (unsigned int i = 0; i < plan->checked->len; i++) {
		const struct kt_item *item = plan->checked->pdata[i];

		bytes += item->planned.id ? item->memory : 0;
		returns |= item->planned.id && hooks_returns(item);
	}
	if (bytes > MUCH_MEMORY)
		kt_note("these probes hold %" PRIu64 " MiB of kernel memory%s", bytes / MIB,
			returns ?
				"; a kretprobe has room for --max-active calls at one time, so a lower number takes less" :
				"");
}

static int delete_doomed(struct ktrace_plan *plan)
{
	unsigned int count = plan->doomed->len;

	plan->doomed->len = 0;
	return ktrace_probes_delete(plan->target.control, (uint32_t *)plan->doomed->data, count);
}

/*
 * The module hooks a few returns in another way than many. Those with --max-active have no choice.
 */
static void count_returns(struct ktrace_plan *plan)
{
	plan->nr_returns = 0;
	for (unsigned int i = 0; i < plan->checked->len; i++) {
		const struct kt_item *item = plan->checked->pdata[i];

		plan->nr_returns += hooks_returns(item) && !item->request->max_active;
	}
}

int ktrace_plan_apply(struct ktrace_plan *plan)
{
	int err = ktrace_plan_check(plan);

	if (err)
		return err;
	count_returns(plan);
	err = apply_items(plan, plan->checked->pdata, plan->checked->len, NULL);
	if (!err)
		note_memory(plan);
	return err ?: delete_doomed(plan);
}

int ktrace_plan_apply_each(struct ktrace_plan *plan)
{
	struct kt_errors errors = { 0 };
	int err = ktrace_plan_check(plan);
	struct kt_item **items;

	if (!plan->checked)
		return err;
	kt_errors_add(&errors, err);
	if (err)
		kt_plan_warn_unreached(plan);
	count_returns(plan);
	items = (struct kt_item **)plan->checked->pdata;
	for (unsigned int first = 0, end = 0; first < plan->checked->len; first = end) {
		while (end < plan->checked->len && items[end]->request == items[first]->request)
			end++;
		kt_errors_add(&errors, apply_items(plan, plan->checked->pdata + first, end - first,
						   items[first]->request->origin));
	}
	note_memory(plan);
	kt_errors_add(&errors, delete_doomed(plan));
	return kt_errors_finish(&errors);
}
