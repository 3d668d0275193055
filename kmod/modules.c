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

#include "compat/compat.h"
#include "compat/quirks.h"
#include "lock.h"
#include "modules.h"

#define SYMBOLS_ENTRY_SIZE	SZ_16K
/* What ranges that are gone may take, counted in entries of up to 16K. */
#define HISTORY_ENTRIES		1024

static LIST_HEAD(ranges);
static LIST_HEAD(history);
static unsigned int history_entries;
static bool keep_history;
static RAW_NOTIFIER_HEAD(code_chain);

void code_notifier_register(struct notifier_block *block)
{
	mutex_lock(&ktrace_lock);
	raw_notifier_chain_register(&code_chain, block);
	mutex_unlock(&ktrace_lock);
}

void code_notifier_unregister(struct notifier_block *block)
{
	mutex_lock(&ktrace_lock);
	raw_notifier_chain_unregister(&code_chain, block);
	mutex_unlock(&ktrace_lock);
}

static bool code_contains(const struct code_range *code, unsigned long address)
{
	return address - code->entry->start < code->entry->size;
}

const struct code_range *code_by_address(unsigned long address)
{
	struct code_range *code;

	list_for_each_entry_lockless(code, &ranges, list)
		if (code_contains(code, address))
			return code;
	return NULL;
}

static struct code_range *code_find(const char *name, bool init)
{
	struct code_range *code;

	list_for_each_entry(code, &ranges, list)
		if (code->init == init && !strcmp(code->entry->name, name))
			return code;
	return NULL;
}

const struct code_range *code_by_module(const char *name)
{
	return code_find(name, false);
}

static unsigned long symbols_find(const struct ktrace_symbols_entry *entry, const char *name)
{
	const struct ktrace_packed_symbol *symbol;
	u32 i, offset = 0;

	for (i = 0; i < entry->count && (symbol = ktrace_symbol_next(entry, &offset)); i++)
		if (!strcmp(symbol->name, name))
			return symbol->address;
	return 0;
}

/* The address of a function in the text or init text of @mod, or with NULL any; or 0. */
unsigned long code_find_symbol(const struct module *mod, const char *name)
{
	unsigned long address = 0;
	struct code_range *code;
	unsigned int i;

	list_for_each_entry(code, &ranges, list) {
		if (mod && code->module != mod)
			continue;
		for (i = 0; i < code->nr_symbols_entries && !address; i++)
			address = symbols_find(code->symbols[i], name);
	}
	return address;
}

/* From now on events may hold addresses, which can outlive their module. */
void modules_keep_history(void)
{
	keep_history = true;
}

static void code_free(struct code_range *code)
{
	while (code->nr_symbols_entries)
		catalog_free(code->symbols[--code->nr_symbols_entries]);
	kfree(code->symbols);
	catalog_free(code->entry);
	kfree(code);
}

static int code_publish_symbols(struct code_range *code, const u8 *packed, size_t size, u32 count)
{
	struct ktrace_symbols_entry **all, *entry;

	all = krealloc_array(code->symbols, code->nr_symbols_entries + 1, sizeof(*all), GFP_KERNEL);
	if (!all)
		return -ENOMEM;
	code->symbols = all;
	entry = catalog_alloc(KTRACE_ENTRY_SYMBOLS, sizeof(*entry) + size,
			      offsetof(struct ktrace_symbols_entry, module));
	if (!entry)
		return -ENOMEM;
	all[code->nr_symbols_entries++] = entry;
	entry->module = code->entry->entry.id;
	entry->count = count;
	memcpy(entry->symbols, packed, size);
	return catalog_publish(&entry->entry);
}

static int code_add_symbols(struct code_range *code, const struct mod_kallsyms *table)
{
	const size_t room = SYMBOLS_ENTRY_SIZE - sizeof(struct ktrace_symbols_entry);
	u8 *packed = kmalloc(room, GFP_KERNEL);
	unsigned int i, count = 0;
	u32 used = 0;
	int err = 0;

	if (!packed)
		return -ENOMEM;
	for (i = 0; i < table->num_symtab && !err; i++) {
		const Elf_Sym *symbol = &table->symtab[i];
		const char *name = table->strtab + symbol->st_name;

		/* arm64 marks code and data with $x and $d. */
		if (!*name || *name == '$' || strlen(name) >= KSYM_NAME_LEN ||
		    !code_contains(code, symbol->st_value) || str_has_prefix(name, "__pfx_") ||
		    str_has_prefix(name, ".L"))
			continue;
		while (!ktrace_symbol_pack(packed, room, &used, symbol->st_value, symbol->st_size,
					   name)) {
			err = code_publish_symbols(code, packed, used, count);
			used = 0;
			count = 0;
		}
		count++;
	}
	if (!err && count)
		err = code_publish_symbols(code, packed, used, count);
	kfree(packed);
	return err;
}

static int code_add(struct module *mod, bool init, u64 since)
{
	struct ktrace_module_entry *entry;
	unsigned long size;
	struct code_range *code;
	int err = -ENOMEM;

	code = kzalloc(sizeof(*code), GFP_KERNEL);
	if (!code)
		return -ENOMEM;
	entry = catalog_alloc(KTRACE_ENTRY_MODULE, sizeof(*entry),
			      offsetof(struct ktrace_module_entry, name));
	if (!entry)
		goto free;
	code->entry = entry;
	code->module = mod;
	code->init = init;
	strscpy(entry->name, mod->name, sizeof(entry->name));
	entry->since = since;
	entry->start = compat_module_text(mod, init, &size);
	entry->size = size;
	arch_describe_module(entry, mod);

	/* The full table lives as long as the init text does. */
	err = catalog_publish(&entry->entry) ?:
	      code_add_symbols(code, init ? rcu_dereference_raw(mod->kallsyms) :
					    &mod->core_kallsyms);
	if (err)
		goto free;
	list_add_tail_rcu(&code->list, &ranges);
	return 0;
free:
	code_free(code);
	return err;
}

static void history_trim(unsigned int limit)
{
	while (history_entries > limit) {
		struct code_range *oldest = list_first_entry(&history, struct code_range, list);

		history_entries -= 1 + oldest->nr_symbols_entries;
		list_del(&oldest->list);
		code_free(oldest);
	}
}

static void code_remove(const struct module *mod, bool init)
{
	struct code_range *code = code_find(mod->name, init);

	if (!code)
		return;
	raw_notifier_call_chain(&code_chain, CODE_GOING, code);
	list_del_rcu(&code->list);
	/* Only the unwinder looks without the lock, and only once stacks are in use. */
	if (keep_history) {
		synchronize_hits();
		raw_notifier_call_chain(&code_chain, CODE_GONE, code);
	}

	code->module = NULL;
	WRITE_ONCE(code->entry->until, ktime_get_ns());
	catalog_changed();
	list_add_tail(&code->list, &history);
	history_entries += 1 + code->nr_symbols_entries;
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
	if (!code_by_module(mod->name)) {
		compat_module_text(mod, true, &init_size);
		err = code_add(mod, false, now);
		if (!err && state == MODULE_STATE_COMING && init_size)
			err = code_add(mod, true, now);
		raw_notifier_call_chain(&code_chain, CODE_COMING, mod);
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
	code_remove(data, true);
	if (state == MODULE_STATE_GOING)
		code_remove(data, false);
	mutex_unlock(&ktrace_lock);
	return NOTIFY_DONE;
}

static struct notifier_block coming_block = { .notifier_call = on_module_coming, .priority = -1 };
static struct notifier_block going_block = { .notifier_call = on_module_going, .priority = 1 };

static bool is_untracked(const struct module *mod)
{
	return !code_by_module(mod->name);
}

int modules_init(void)
{
	struct module *mod;
	int err;

	/* In this order, no module is seen to come and not to go. */
	register_module_notifier(&going_block);
	register_module_notifier(&coming_block);

	mutex_lock(&ktrace_lock);
	err = code_add(THIS_MODULE, false, 0);
	while (!err && (mod = quirk_module_list_get(arch_in_module_space, is_untracked))) {
		err = code_add(mod, false, 0);
		module_put(mod);
	}
	mutex_unlock(&ktrace_lock);
	if (err)
		modules_exit();
	return err;
}

void modules_exit(void)
{
	struct code_range *code, *next;

	unregister_module_notifier(&coming_block);
	unregister_module_notifier(&going_block);
	mutex_lock(&ktrace_lock);
	list_for_each_entry_safe(code, next, &ranges, list) {
		list_del(&code->list);
		code_free(code);
	}
	history_trim(0);
	mutex_unlock(&ktrace_lock);
}
