// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family: unpack requests, and pack the catalog. */
#include <linux/security.h>
#include <net/genetlink.h>
#include <ktrace/version.h>

#include "attach/attach.h"
#include "attach/site.h"
#include "error.h"
#include "freeze.h"
#include "ftrace_site.h"
#include "lock.h"
#include "memory/pages.h"
#include "netlink.h"
#include "persist/persist.h"
#include "probe/budget.h"
#include "probe/cost.h"
#include "probe/mark.h"
#include "probe/stop.h"

/* A part of a dump has room for many usual entries. */
#define MIN_DUMP_SIZE		24576

#define POLICY_STRING(size)	{ .type = NLA_NUL_STRING, .len = (size) - 1 }
#define POLICY_ARRAY(item, max)	{ .type = NLA_BINARY, .len = (max) * sizeof(item) }
#define POLICY_FREEZE_ON	NLA_POLICY_MASK(NLA_U32, KTRACE_FREEZE_ON_ALL)

/* Each command has its own policy, so an attribute that it would ignore is refused. */
static const struct nla_policy entries_policy[] = {
	[KTRACE_A_ID] = { .type = NLA_U32 },
};

static const struct nla_policy buffer_policy[] = {
	[KTRACE_A_BUFFER] = POLICY_STRING(KTRACE_BUFFER_NAME_LEN),
};

static const struct nla_policy start_policy[] = {
	[KTRACE_A_BUFFER] = POLICY_STRING(KTRACE_BUFFER_NAME_LEN),
	[KTRACE_A_HOLDOFF] = { .type = NLA_U32 },
};

static const struct nla_policy mark_policy[] = {
	[KTRACE_A_BUFFER] = POLICY_STRING(KTRACE_BUFFER_NAME_LEN),
	[KTRACE_A_NAME] = POLICY_STRING(KTRACE_NAME_LEN),
	[KTRACE_A_TEXT] = POLICY_STRING(KTRACE_MAX_MARK + 1),
};

static const struct nla_policy budget_policy[] = {
	[KTRACE_A_BUDGET] = { .type = NLA_U32 },
};

static const struct nla_policy buffer_create_policy[] = {
	[KTRACE_A_BUFFER] = POLICY_STRING(KTRACE_BUFFER_NAME_LEN),
	[KTRACE_A_MODE] = NLA_POLICY_MAX(NLA_U32, KTRACE_MODE_DISCARD),
	[KTRACE_A_SIZE] = { .type = NLA_U64 },
	[KTRACE_A_SUBBUF_SIZE] = { .type = NLA_U32 },
	[KTRACE_A_FREEZE_ON] = POLICY_FREEZE_ON,
	[KTRACE_A_PERSIST] = { .type = NLA_FLAG },
	[KTRACE_A_MARKS_ONLY] = { .type = NLA_FLAG },
};

static const struct nla_policy region_policy[] = {
	[KTRACE_A_SESSION] = { .type = NLA_U64 },
};

static const struct nla_policy kallsyms_policy[] = {
	[KTRACE_A_ID] = { .type = NLA_U32 },
	[KTRACE_A_KALLSYMS] = POLICY_ARRAY(u8, KTRACE_MAX_KALLSYMS),
};

static const struct nla_policy buffer_set_policy[] = {
	[KTRACE_A_BUFFER] = POLICY_STRING(KTRACE_BUFFER_NAME_LEN),
	[KTRACE_A_FREEZE_ON] = POLICY_FREEZE_ON,
	[KTRACE_A_SAVE_ON] = POLICY_FREEZE_ON,
};

static const struct nla_policy probe_add_policy[] = {
	[KTRACE_A_BUFFER] = POLICY_STRING(KTRACE_BUFFER_NAME_LEN),
	[KTRACE_A_NAME] = POLICY_STRING(KTRACE_NAME_LEN),
	[KTRACE_A_MODULE] = POLICY_STRING(KTRACE_MODULE_LEN),
	[KTRACE_A_SYMBOL] = POLICY_STRING(KTRACE_SYMBOL_LEN),
	[KTRACE_A_OFFSET] = { .type = NLA_U32 },
	[KTRACE_A_ADDRESS] = { .type = NLA_U64 },
	[KTRACE_A_FLAGS] = NLA_POLICY_MASK(NLA_U32, KTRACE_PROBE_FLAGS),
	[KTRACE_A_MAX_ACTIVE] = { .type = NLA_U32 },
	[KTRACE_A_RETURNS] = { .type = NLA_U32 },
	[KTRACE_A_FETCHES] = POLICY_ARRAY(struct ktrace_fetch, KTRACE_MAX_FETCHES),
	[KTRACE_A_STEPS] = POLICY_ARRAY(char, KTRACE_MAX_ENTRY),
	[KTRACE_A_TESTS] = POLICY_ARRAY(struct ktrace_test, KTRACE_MAX_TESTS),
	[KTRACE_A_TEXT] = POLICY_ARRAY(char, KTRACE_MAX_TEXT),
	[KTRACE_A_EXTENSIONS] = POLICY_ARRAY(char, KTRACE_MAX_EXTENSIONS),
};

static const struct nla_policy ids_policy[] = {
	[KTRACE_A_IDS] = POLICY_ARRAY(u32, KTRACE_MAX_BATCH),
};

static const struct nla_policy addresses_policy[] = {
	[KTRACE_A_ADDRESSES] = POLICY_ARRAY(u64, KTRACE_MAX_BATCH),
};

static struct genl_family family;

/* GENL_ADMIN_PERM would be CAP_NET_ADMIN, and a fetch reads any kernel memory. */
static int check_permission(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (!netlink_capable(request, CAP_SYS_ADMIN) || !netlink_capable(request, CAP_SYSLOG))
		return refuse(extack, -EPERM,
			      "permission denied: ktrace needs root (CAP_SYS_ADMIN and CAP_SYSLOG)");
	if (security_locked_down(LOCKDOWN_KPROBES))
		return refuse(extack, -EPERM, "the kernel's lockdown forbids probes");
	return 0;
}

static int check_request(const struct sk_buff *request, const struct genlmsghdr *header,
			 struct netlink_ext_ack *extack)
{
	if (header->version != KTRACE_GENL_VERSION && header->cmd != KTRACE_CMD_VERSION)
		return refuse(extack, -EPROTONOSUPPORT,
			      "the loaded module is ktrace " KTRACE_VERSION ", and this program is not: use the tools of that version");
	return check_permission(request, extack);
}

static u32 get_u32(const struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : 0;
}

static u64 get_u64(const struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u64(info->attrs[type]) : 0;
}

static const char *get_string(const struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_data(info->attrs[type]) : "";
}

/* An attribute that is absent is an empty array. */
static int get_array(struct genl_info *info, int type, size_t size, const void **array,
		     unsigned int *count)
{
	const struct nlattr *attr = info->attrs[type];

	*array = get_string(info, type);
	*count = attr ? nla_len(attr) / size : 0;
	if (attr && nla_len(attr) % size) {
		NL_SET_ERR_MSG_ATTR(info->extack, attr, "an array ends inside an element");
		return -EINVAL;
	}
	return 0;
}

static struct buffer *get_buffer(struct genl_info *info)
{
	return buffer_by_name(get_string(info, KTRACE_A_BUFFER)) ?:
	       refuse(info->extack, NULL, "there is no such buffer");
}

/* One attribute, and then KTRACE_A_SIZE unless @memory is 0. */
static int reply_sized(struct genl_info *info, int type, const void *data, size_t size, u64 memory)
{
	struct sk_buff *skb = genlmsg_new(nla_total_size(size) + nla_total_size(sizeof(memory)),
					  GFP_KERNEL);
	void *header;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	if (!header || nla_put(skb, type, size, data) ||
	    (memory && nla_put(skb, KTRACE_A_SIZE, sizeof(memory), &memory))) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int reply(struct genl_info *info, int type, const void *data, size_t size)
{
	return reply_sized(info, type, data, size, 0);
}

static int do_version(struct genl_info *info)
{
	return reply(info, KTRACE_A_VERSION, KTRACE_VERSION, sizeof(KTRACE_VERSION));
}

static int do_status(struct genl_info *info)
{
	struct ktrace_catalog copy;

	catalog_update_clock();
	copy = *ktrace_catalog;
	return reply(info, KTRACE_A_CATALOG, &copy, sizeof(copy));
}

static int do_buffer_create(struct genl_info *info)
{
	bool persistent = info->attrs[KTRACE_A_PERSIST];
	struct buffer_config config = {
		.memory = persistent ? &persistent_memory : &page_memory,
		.state = (persistent ? KTRACE_BUFFER_PERSISTENT : 0) |
			 (info->attrs[KTRACE_A_MARKS_ONLY] ? KTRACE_BUFFER_MARKS_ONLY : 0),
		.name = get_string(info, KTRACE_A_BUFFER),
		.mode = get_u32(info, KTRACE_A_MODE),
		.size = get_u64(info, KTRACE_A_SIZE),
		.subbuf_size = get_u32(info, KTRACE_A_SUBBUF_SIZE),
		.freeze_on = get_u32(info, KTRACE_A_FREEZE_ON),
	};

	return buffer_create(&config, info->extack);
}

static int do_buffer_destroy(struct genl_info *info)
{
	struct buffer *buffer = get_buffer(info);

	if (!buffer)
		return -ENOENT;
	if (buffer->nr_probes)
		return refuse(info->extack, -EBUSY, "the buffer has probes: delete them first");
	buffer_destroy(buffer);
	return 0;
}

static int do_buffer_set(struct genl_info *info)
{
	struct buffer *buffer = get_buffer(info);

	if (!buffer)
		return -ENOENT;
	if (info->attrs[KTRACE_A_FREEZE_ON])
		WRITE_ONCE(buffer->entry->freeze_on, get_u32(info, KTRACE_A_FREEZE_ON));
	if (info->attrs[KTRACE_A_SAVE_ON])
		WRITE_ONCE(buffer->entry->save_on, get_u32(info, KTRACE_A_SAVE_ON));
	return 0;
}

static int do_run(struct genl_info *info)
{
	bool start = info->genlhdr->cmd == KTRACE_CMD_START;
	struct buffer *buffer, *only = NULL;

	if (info->attrs[KTRACE_A_BUFFER]) {
		only = get_buffer(info);
		if (!only)
			return -ENOENT;
	}
	list_for_each_entry(buffer, &ktrace_buffers, list) {
		if (only && buffer != only)
			continue;
		if (!start) {
			stop_begin(buffer);
		} else if (info->attrs[KTRACE_A_HOLDOFF]) {
			freeze_thaw(buffer, get_u32(info, KTRACE_A_HOLDOFF));
		} else {
			freeze_thaw(buffer, 0);
			stop_end(buffer);
		}
	}
	if (!start)
		synchronize_hits();
	return 0;
}

static int do_budget(struct genl_info *info)
{
	u32 budget = get_u32(info, KTRACE_A_BUDGET);

	if (budget && (budget < KTRACE_MIN_BUDGET || budget > KTRACE_MAX_BUDGET))
		return refuse(info->extack, -ERANGE, "a budget is from 0.01% to 100%");
	if (info->attrs[KTRACE_A_BUDGET])
		budget_set(budget);
	return reply(info, KTRACE_A_BUDGET, &ktrace_budget, sizeof(ktrace_budget));
}

static int do_mark(struct genl_info *info)
{
	const char *name = info->attrs[KTRACE_A_NAME] ? get_string(info, KTRACE_A_NAME) : "mark";
	struct buffer *buffer = get_buffer(info);

	if (!buffer)
		return -ENOENT;
	return mark_write(buffer, name, get_string(info, KTRACE_A_TEXT), info->extack);
}

static int do_region(struct genl_info *info)
{
	struct ktrace_region region;

	if (info->attrs[KTRACE_A_SESSION])
		region_discard(get_u64(info, KTRACE_A_SESSION));
	persist_describe(&region);
	return reply(info, KTRACE_A_REGION, &region, sizeof(region));
}

static int do_kallsyms(struct genl_info *info)
{
	const void *data;
	unsigned int size;

	return get_array(info, KTRACE_A_KALLSYMS, 1, &data, &size) ?:
	       persist_add_kallsyms(get_u32(info, KTRACE_A_ID), data, size, info->extack);
}

static int do_probe_add(struct genl_info *info)
{
	struct probe_config config = {
		.name = get_string(info, KTRACE_A_NAME),
		.module = get_string(info, KTRACE_A_MODULE),
		.symbol = get_string(info, KTRACE_A_SYMBOL),
		.buffer = get_buffer(info),
		.address = get_u64(info, KTRACE_A_ADDRESS),
		.offset = get_u32(info, KTRACE_A_OFFSET),
		.flags = get_u32(info, KTRACE_A_FLAGS),
		.max_active = get_u32(info, KTRACE_A_MAX_ACTIVE),
		.nr_returns = get_u32(info, KTRACE_A_RETURNS),
	};
	LIST_HEAD(batch);
	int id, err;

	if (!config.buffer)
		return -ENOENT;
	if (config.max_active > KTRACE_MAX_ACTIVE)
		return refuse(info->extack, -ERANGE,
			      "at most " __stringify(KTRACE_MAX_ACTIVE) " calls can await a return");
	err = get_array(info, KTRACE_A_FETCHES, sizeof(struct ktrace_fetch), &config.fetches,
			&config.nr_fetches) ?:
	      get_array(info, KTRACE_A_STEPS, sizeof(struct ktrace_step), &config.steps,
			&config.nr_steps) ?:
	      get_array(info, KTRACE_A_TESTS, sizeof(struct ktrace_test), &config.tests,
			&config.nr_tests) ?:
	      get_array(info, KTRACE_A_TEXT, 1, &config.text, &config.text_size) ?:
	      get_array(info, KTRACE_A_EXTENSIONS, 1, &config.extensions,
			&config.extensions_size) ?:
	      attach_choose(&config, info->extack);
	if (err)
		return err;
	id = probe_add(&config, info->extack);
	if (id < 0)
		return id;

	/* A caller that is told of a failure must find no probe. */
	err = reply_sized(info, KTRACE_A_ID, &id, sizeof(id), probe_footprint(probe_by_id(id)));
	if (err) {
		list_add(&probe_by_id(id)->batch, &batch);
		probes_delete(&batch);
	}
	return err;
}

static int do_probe_batch(struct genl_info *info)
{
	unsigned int i, count;
	struct probe *probe;
	LIST_HEAD(batch);
	const u32 *ids;
	int err;

	if (!info->attrs[KTRACE_A_IDS])
		return refuse(info->extack, -EINVAL, "the request names no probes");
	err = get_array(info, KTRACE_A_IDS, sizeof(*ids), (const void **)&ids, &count);
	if (err)
		return err;
	for (i = 0; i < count; i++) {
		probe = probe_by_id(ids[i]);
		if (!probe)
			return refuse(info->extack, -ENOENT, "there is no such probe");
		INIT_LIST_HEAD(&probe->batch);
	}
	/* A move, since an id may come twice. */
	for (i = 0; i < count; i++)
		list_move_tail(&probe_by_id(ids[i])->batch, &batch);

	if (info->genlhdr->cmd == KTRACE_CMD_PROBE_ENABLE)
		return probes_enable(&batch, info->extack);
	if (info->genlhdr->cmd == KTRACE_CMD_PROBE_DISABLE)
		probes_disable(&batch);
	else
		probes_delete(&batch);
	return 0;
}

static int do_check(struct genl_info *info)
{
	static u8 verdicts[KTRACE_MAX_BATCH];
	const void *addresses;
	unsigned int count;

	return get_array(info, KTRACE_A_ADDRESSES, sizeof(u64), &addresses, &count) ?:
	       sites_validate(addresses, verdicts, count) ?:
	       reply(info, KTRACE_A_VERDICTS, verdicts, count);
}

static int do_set_orc(struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[KTRACE_A_ADDRESSES];
	u64 addresses[3];

	if (!attr || nla_len(attr) != sizeof(addresses))
		return refuse(info->extack, -EINVAL, "the ORC tables have three addresses");
	nla_memcpy(addresses, attr, sizeof(addresses));
	return stack_set_tables(addresses, info->extack);
}

static int (* const handlers[])(struct genl_info *info) = {
	[KTRACE_CMD_STATUS] = do_status,
	[KTRACE_CMD_BUFFER_CREATE] = do_buffer_create,
	[KTRACE_CMD_BUFFER_DESTROY] = do_buffer_destroy,
	[KTRACE_CMD_BUFFER_SET] = do_buffer_set,
	[KTRACE_CMD_START] = do_run,
	[KTRACE_CMD_STOP] = do_run,
	[KTRACE_CMD_PROBE_ADD] = do_probe_add,
	[KTRACE_CMD_PROBE_DEL] = do_probe_batch,
	[KTRACE_CMD_PROBE_ENABLE] = do_probe_batch,
	[KTRACE_CMD_PROBE_DISABLE] = do_probe_batch,
	[KTRACE_CMD_CHECK] = do_check,
	[KTRACE_CMD_SET_ORC] = do_set_orc,
	[KTRACE_CMD_BUDGET] = do_budget,
	[KTRACE_CMD_MARK] = do_mark,
	[KTRACE_CMD_REGION] = do_region,
	[KTRACE_CMD_KALLSYMS] = do_kallsyms,
	[KTRACE_CMD_VERSION] = do_version,
};

/* Commands that patch the kernel, or ask where it could be. */
#define NEEDS_FTRACE	(BIT(KTRACE_CMD_PROBE_ADD) | BIT(KTRACE_CMD_PROBE_DEL) | \
			 BIT(KTRACE_CMD_PROBE_ENABLE) | BIT(KTRACE_CMD_PROBE_DISABLE) | \
			 BIT(KTRACE_CMD_CHECK))

static int do_request(struct sk_buff *skb, struct genl_info *info)
{
	int err = check_request(skb, info->genlhdr, info->extack);

	if (err)
		return err;
	if (mutex_lock_killable(&ktrace_lock))
		return -EINTR;
	if (BIT(info->genlhdr->cmd) & NEEDS_FTRACE && !ftrace_alive())
		err = refuse(info->extack, -ENODEV,
			     "ftrace has shut down after an error: no probe can change until a reboot");
	else
		err = handlers[info->genlhdr->cmd](info);
	mutex_unlock(&ktrace_lock);
	return err;
}

static int dump_start(struct netlink_callback *cb)
{
	size_t size = max_t(size_t, MIN_DUMP_SIZE, READ_ONCE(catalog_largest_entry));

	cb->min_dump_alloc = nlmsg_total_size(genlmsg_total_size(nla_total_size(size)));
	return check_request(cb->skb, nlmsg_data(cb->nlh), cb->extack);
}

/* Add a message with one attribute. Returns false if it does not fit. */
static bool dump_put(struct sk_buff *skb, struct netlink_callback *cb, u8 cmd, int type,
		     const void *data, size_t size)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
				   NLM_F_MULTI, cmd);

	if (!header || nla_put(skb, type, size, data)) {
		genlmsg_cancel(skb, header);
		return false;
	}
	genlmsg_end(skb, header);
	return true;
}

static bool entry_wanted(const struct ktrace_entry *entry, u32 module)
{
	if (entry->type != KTRACE_ENTRY_SYMBOLS)
		return !module;
	return container_of(entry, struct ktrace_symbols_entry, entry)->module == module;
}

/* args[0] is the next slot. */
static int dump_entries(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct nlattr *id = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, KTRACE_A_ID);
	static u64 copy[KTRACE_MAX_ENTRY / sizeof(u64)];
	u32 module = id ? nla_get_u32(id) : 0;
	struct ktrace_entry *entry;

	mutex_lock(&ktrace_lock);
	for (; cb->args[0] < KTRACE_CATALOG_SLOTS; cb->args[0]++) {
		entry = catalog_slot(cb->args[0]);
		if (!entry || !entry_wanted(entry, module))
			continue;
		probe_update_entry(entry->id);
		catalog_copy(copy, entry, entry->size);
		if (!dump_put(skb, cb, KTRACE_CMD_ENTRIES, KTRACE_A_ENTRY, copy, entry->size))
			break;
	}
	mutex_unlock(&ktrace_lock);
	/* An entry that is larger than any before it has come since dump_start(). */
	return skb->len || cb->args[0] == KTRACE_CATALOG_SLOTS ? skb->len : -EAGAIN;
}

/* args[0] is the next slot. */
static int dump_costs(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ktrace_probe_cost cost;
	struct ktrace_entry *entry;
	struct probe *probe;

	mutex_lock(&ktrace_lock);
	for (; cb->args[0] < KTRACE_CATALOG_SLOTS; cb->args[0]++) {
		entry = catalog_slot(cb->args[0]);
		probe = entry ? probe_by_id(entry->id) : NULL;
		if (!probe)
			continue;
		cost_describe(probe, &cost);
		if (!dump_put(skb, cb, KTRACE_CMD_COSTS, KTRACE_A_COST, &cost, sizeof(cost)))
			break;
	}
	mutex_unlock(&ktrace_lock);
	return skb->len;
}

/* args[1] is the next CPU. Returns false if the message is full. */
static bool dump_buffer_rings(struct sk_buff *skb, struct netlink_callback *cb,
			      struct buffer *buffer)
{
	for (; cb->args[1] < nr_cpu_ids; cb->args[1]++) {
		const struct buffer_cpu *local = buffer_cpu(buffer, cb->args[1]);
		struct ktrace_ring_stats stats;

		if (!local)
			continue;
		stats = (struct ktrace_ring_stats) {
			.buffer = buffer->entry->entry.id,
			.cpu = cb->args[1],
			.recorded = ring_recorded(&local->ring),
			.overwritten = READ_ONCE(local->ring.image->overwritten),
			.discarded = READ_ONCE(local->ring.image->discarded),
			.oldest = buffer_oldest(buffer, cb->args[1]),
		};
		if (!dump_put(skb, cb, KTRACE_CMD_RINGS, KTRACE_A_RING_STATS, &stats,
			      sizeof(stats)))
			return false;
	}
	return true;
}

/* args[0] is the id of the last buffer begun; the list is in their order. */
static int dump_rings(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct buffer *buffer;

	mutex_lock(&ktrace_lock);
	list_for_each_entry(buffer, &ktrace_buffers, list) {
		if (buffer->entry->entry.id < cb->args[0])
			continue;
		if (buffer->entry->entry.id > cb->args[0])
			cb->args[1] = 0;
		cb->args[0] = buffer->entry->entry.id;
		if (!dump_buffer_rings(skb, cb, buffer))
			break;
	}
	mutex_unlock(&ktrace_lock);
	return skb->len;
}

#define WITH_POLICY(table)	.policy = table, .maxattr = ARRAY_SIZE(table) - 1
#define REQUEST(name, table)	{ .cmd = KTRACE_CMD_##name, .doit = do_request, WITH_POLICY(table) }

static const struct genl_ops ops[] = {
	{ .cmd = KTRACE_CMD_STATUS, .doit = do_request },
	{ .cmd = KTRACE_CMD_ENTRIES, .start = dump_start, .dumpit = dump_entries,
	  WITH_POLICY(entries_policy) },
	{ .cmd = KTRACE_CMD_RINGS, .start = dump_start, .dumpit = dump_rings },
	REQUEST(BUFFER_CREATE, buffer_create_policy),
	REQUEST(BUFFER_DESTROY, buffer_policy),
	REQUEST(BUFFER_SET, buffer_set_policy),
	REQUEST(START, start_policy),
	REQUEST(STOP, buffer_policy),
	REQUEST(PROBE_ADD, probe_add_policy),
	REQUEST(PROBE_DEL, ids_policy),
	REQUEST(PROBE_ENABLE, ids_policy),
	REQUEST(PROBE_DISABLE, ids_policy),
	REQUEST(CHECK, addresses_policy),
	REQUEST(SET_ORC, addresses_policy),
	REQUEST(BUDGET, budget_policy),
	{ .cmd = KTRACE_CMD_COSTS, .start = dump_start, .dumpit = dump_costs },
	REQUEST(MARK, mark_policy),
	REQUEST(REGION, region_policy),
	REQUEST(KALLSYMS, kallsyms_policy),
	{ .cmd = KTRACE_CMD_VERSION, .doit = do_request },
};

static struct genl_family family = {
	.name = KTRACE_GENL_NAME,
	.version = KTRACE_GENL_VERSION,
	.module = THIS_MODULE,
	/* Requests wait for RCU, and must not hold up other families meanwhile. */
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

int ktrace_netlink_init(void)
{
	return genl_register_family(&family);
}

void ktrace_netlink_exit(void)
{
	genl_unregister_family(&family);
}
