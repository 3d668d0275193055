// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follow modules as they come and go. The catalog gets the place, lifetime and
 * symbols of each one's text, so that a reader can name an address without
 * knowing struct module, and after another module has taken its place.
 */
#include <linux/ktime.h>
#include <linux/rculist.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "compat.h"
#include "probe/probe.h"
#include "text.h"
#include "unwind/stack.h"

#define SYMBOLS_ENTRY_SIZE	SZ_16K
#define SYMBOL_HEADER_SIZE	(sizeof(u64) + sizeof(u32))
/* What texts that are gone may take, counted in entries of up to 16K. */
#define HISTORY_ENTRIES		1024

static LIST_HEAD(texts);
static LIST_HEAD(history);
static unsigned int history_entries;
static bool keep_history;

const struct text *text_by_address(unsigned long address)
{
	struct text *text;

	list_for_each_entry_lockless(text, &texts, list)
		if (text_contains(text, address))
			return text;
	return NULL;
}

static struct text *text_find(const char *name, bool init)
{
	struct text *text;

	list_for_each_entry(text, &texts, list)
		if (text->init == init && !strcmp(text->entry->name, name))
			return text;
	return NULL;
}

const struct text *text_by_name(const char *name)
{
	return text_find(name, false);
}

static unsigned long symbols_find(const struct ktrace_symbols_entry *entry, const char *name)
{
	const char *at = entry->symbols;
	unsigned int i;

	for (i = 0; i < entry->count; i++) {
		if (!strcmp(at + SYMBOL_HEADER_SIZE, name))
			return get_unaligned((const u64 *)at);
		at += SYMBOL_HEADER_SIZE + strlen(at + SYMBOL_HEADER_SIZE) + 1;
	}
	return 0;
}

/* The address of a function in the text or init text of @mod, or with NULL any; or 0. */
unsigned long text_find_symbol(const struct module *mod, const char *name)
{
	unsigned long address = 0;
	struct text *text;
	unsigned int i;

	list_for_each_entry(text, &texts, list) {
		if (mod && text->module != mod)
			continue;
		for (i = 0; i < text->nr_symbols_entries && !address; i++)
			address = symbols_find(text->symbols[i], name);
	}
	return address;
}

/* From now on events may hold addresses, which can outlive their module. */
void texts_keep_history(void)
{
	keep_history = true;
}

static void text_free(struct text *text)
{
	while (text->nr_symbols_entries)
		catalog_free(text->symbols[--text->nr_symbols_entries]);
	kfree(text->symbols);
	catalog_free(text->entry);
	kfree(text);
}

static int text_publish_symbols(struct text *text, const u8 *packed, size_t size, u32 count)
{
	struct ktrace_symbols_entry **all, *entry;

	all = krealloc_array(text->symbols, text->nr_symbols_entries + 1, sizeof(*all), GFP_KERNEL);
	if (!all)
		return -ENOMEM;
	text->symbols = all;
	entry = catalog_alloc(KTRACE_ENTRY_SYMBOLS, sizeof(*entry) + size,
			      offsetof(struct ktrace_symbols_entry, module));
	if (!entry)
		return -ENOMEM;
	all[text->nr_symbols_entries++] = entry;
	entry->module = text->entry->entry.id;
	entry->count = count;
	memcpy(entry->symbols, packed, size);
	return catalog_publish(&entry->entry);
}

static int text_add_symbols(struct text *text, const struct mod_kallsyms *table)
{
	const size_t room = SYMBOLS_ENTRY_SIZE - sizeof(struct ktrace_symbols_entry);
	u8 *packed = kmalloc(room, GFP_KERNEL);
	unsigned int i, count = 0;
	size_t used = 0;
	int err = 0;

	if (!packed)
		return -ENOMEM;
	for (i = 0; i < table->num_symtab && !err; i++) {
		const Elf_Sym *symbol = &table->symtab[i];
		const char *name = table->strtab + symbol->st_name;
		size_t length = strnlen(name, KSYM_NAME_LEN);

		if (!length || !text_contains(text, symbol->st_value) ||
		    str_has_prefix(name, "__pfx_") || str_has_prefix(name, ".L"))
			continue;
		if (used + SYMBOL_HEADER_SIZE + length + 1 > room) {
			err = text_publish_symbols(text, packed, used, count);
			used = 0;
			count = 0;
		}
		put_unaligned(symbol->st_value, (u64 *)(packed + used));
		put_unaligned(symbol->st_size, (u32 *)(packed + used + sizeof(u64)));
		used += SYMBOL_HEADER_SIZE;
		strscpy(packed + used, name, length + 1);
		used += length + 1;
		count++;
	}
	if (!err && count)
		err = text_publish_symbols(text, packed, used, count);
	kfree(packed);
	return err;
}

static int text_add(struct module *mod, bool init, u64 since)
{
	struct ktrace_module_entry *entry;
	unsigned long size;
	struct text *text;
	int err = -ENOMEM;

	text = kzalloc(sizeof(*text), GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	entry = catalog_alloc(KTRACE_ENTRY_MODULE, sizeof(*entry),
			      offsetof(struct ktrace_module_entry, name));
	if (!entry)
		goto free;
	text->entry = entry;
	text->module = mod;
	text->init = init;
	strscpy(entry->name, mod->name, sizeof(entry->name));
	entry->since = since;
	entry->start = compat_module_text(mod, init, &size);
	entry->size = size;
	orc_describe_module(entry, mod);

	/* The full table lives as long as the init text does. */
	err = catalog_publish(&entry->entry) ?:
	      text_add_symbols(text, init ? rcu_dereference_raw(mod->kallsyms) :
					    &mod->core_kallsyms);
	if (err)
		goto free;
	list_add_tail_rcu(&text->list, &texts);
	return 0;
free:
	text_free(text);
	return err;
}

static void history_trim(unsigned int limit)
{
	while (history_entries > limit) {
		struct text *oldest = list_first_entry(&history, struct text, list);

		history_entries -= 1 + oldest->nr_symbols_entries;
		list_del(&oldest->list);
		text_free(oldest);
	}
}

static void text_remove(const struct module *mod, bool init)
{
	struct text *text = text_find(mod->name, init);

	if (!text)
		return;
	probes_text_going(text);
	judge_forget();
	list_del_rcu(&text->list);
	/* Only the unwinder looks without the lock, and only once stacks are in use. */
	if (keep_history) {
		hits_synchronize();
		orc_flush();
	}

	text->module = NULL;
	WRITE_ONCE(text->entry->until, ktime_get_ns());
	catalog_changed();
	list_add_tail(&text->list, &history);
	history_entries += 1 + text->nr_symbols_entries;
	history_trim(keep_history ? HISTORY_ENTRIES : 0);
}

/* Runs after kprobes has learnt the module's blacklist. */
static int on_module_coming(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *mod = data;
	u64 now = ktime_get_ns();
	unsigned long init_size;
	int err = 0;

	if (state != MODULE_STATE_COMING && state != MODULE_STATE_LIVE)
		return NOTIFY_DONE;

	mutex_lock(&ktrace_lock);
	/* One that began to load before ktrace did is first seen when it is live. */
	if (!text_by_name(mod->name)) {
		compat_module_text(mod, true, &init_size);
		err = text_add(mod, false, now);
		if (!err && state == MODULE_STATE_COMING && init_size)
			err = text_add(mod, true, now);
		probes_module_coming(mod->name);
	}
	mutex_unlock(&ktrace_lock);
	if (err)
		pr_warn("ktrace: cannot follow module %s: %d\n", mod->name, err);
	return NOTIFY_DONE;
}

/* Runs before kprobes and tracepoints look for users of what is going. */
static int on_module_going(struct notifier_block *block, unsigned long state, void *data)
{
	if (state != MODULE_STATE_GOING && state != MODULE_STATE_LIVE)
		return NOTIFY_DONE;

	mutex_lock(&ktrace_lock);
	text_remove(data, true);
	if (state == MODULE_STATE_GOING)
		text_remove(data, false);
	mutex_unlock(&ktrace_lock);
	return NOTIFY_DONE;
}

static struct notifier_block coming_block = { .notifier_call = on_module_coming, .priority = -1 };
static struct notifier_block going_block = { .notifier_call = on_module_going, .priority = 1 };

/* The list's head is not exported, but it is the one node outside any module. */
static struct module *get_unknown_module(void)
{
	struct module *mod, *found = NULL;

	preempt_disable();
	list_for_each_entry_lockless(mod, &THIS_MODULE->list, list) {
		if (arch_in_module_space(&mod->list) && READ_ONCE(mod->state) == MODULE_STATE_LIVE &&
		    !text_by_name(mod->name) && try_module_get(mod)) {
			found = mod;
			break;
		}
	}
	preempt_enable();
	return found;
}

int texts_init(void)
{
	struct module *mod;
	int err;

	/* In this order, no module is seen to come and not to go. */
	register_module_notifier(&going_block);
	register_module_notifier(&coming_block);

	mutex_lock(&ktrace_lock);
	err = text_add(THIS_MODULE, false, 0);
	while (!err && (mod = get_unknown_module())) {
		err = text_add(mod, false, 0);
		module_put(mod);
	}
	mutex_unlock(&ktrace_lock);
	if (err)
		texts_exit();
	return err;
}

void texts_exit(void)
{
	struct text *text, *next;

	unregister_module_notifier(&coming_block);
	unregister_module_notifier(&going_block);
	mutex_lock(&ktrace_lock);
	list_for_each_entry_safe(text, next, &texts, list) {
		list_del(&text->list);
		text_free(text);
	}
	history_trim(0);
	mutex_unlock(&ktrace_lock);
}
