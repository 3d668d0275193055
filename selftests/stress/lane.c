// SPDX-License-Identifier: GPL-2.0-only
#include "lane.h"

struct lane_probe {
	uint32_t id;
	enum kind kind;
	const char *name;
	bool deleted;
	bool was_off;
	struct ktrace_counters last;	/* once it is deleted */
};

struct lane {
	const char *buffer;
	struct ktrace_plan *placed, *pending;
	struct ledger *ledger;
	struct lane_probe probes[MAX_ACCOUNTS];
	unsigned int nr_probes;
	pid_t follower;
	bool may_kill;
	bool counters_lost;
};

/* Some of a lane's probes. */
struct batch {
	struct lane_probe *probes[MAX_ACCOUNTS];
	uint32_t ids[MAX_ACCOUNTS];
	unsigned int count;
};

static struct ktrace_plan *plan_kinds(const char *buffer, enum kind first, enum kind end)
{
	struct ktrace_plan *plan = ktrace_plan_new(control);

	for (enum kind kind = first; kind < end; kind++)
		plan_probe(plan, buffer, kind);
	must(ktrace_plan_check(plan));
	return plan;
}

static void apply_plan(struct lane *lane, struct ktrace_plan *plan)
{
	const struct ktrace_planned *planned;

	must(ktrace_plan_apply(plan));
	for (size_t i = 0; (planned = ktrace_plan_get(plan, i)); i++) {
		lane->probes[lane->nr_probes++] = (struct lane_probe) {
			.id = planned->id, .kind = kind_named(planned->name), .name = planned->name,
		};
		did(DID_ADD);
	}
}

static void add_probes(struct lane *lane)
{
	apply_plan(lane, lane->placed);
	apply_plan(lane, lane->pending);
}

/* Each probe that is left, with a chance of one in @odds. */
static struct batch choose(struct lane *lane, unsigned int odds)
{
	struct batch batch = {};

	for (unsigned int i = 0; i < lane->nr_probes; i++) {
		if (pick(odds) || lane->probes[i].deleted)
			continue;
		batch.probes[batch.count] = &lane->probes[i];
		batch.ids[batch.count++] = lane->probes[i].id;
	}
	return batch;
}

static const struct ktrace_probe_info *listed(const struct ktrace_inventory *inventory,
					       const struct lane_probe *probe)
{
	const void *entry = ktrace_inventory_probe(inventory, probe->id);

	require(entry || probe->deleted, "%s is not listed", probe->name);
	return entry;
}

static void delete_batch(struct lane *lane, const struct batch *batch)
{
	int64_t start = g_get_monotonic_time();
	struct ktrace_inventory *inventory;

	must(ktrace_probes_delete(control, batch->ids, batch->count));
	inventory = take_inventory();
	for (unsigned int i = 0; i < batch->count; i++) {
		struct lane_probe *probe = batch->probes[i];
		const struct ktrace_probe_info *entry;

		probe->deleted = true;
		entry = listed(inventory, probe);
		if (!entry) {
			lane->counters_lost |= g_get_monotonic_time() - start >= DELETED_GRACE_US;
			continue;
		}
		require(entry->state == KTRACE_STATE_DELETED, "%s was not deleted", probe->name);
		check_balance(entry);
		probe->last = kt_probe_entry(entry)->counters;
	}
	ktrace_inventory_free(inventory);
}

static void step_delete(struct lane *lane)
{
	struct batch batch = choose(lane, 3);

	delete_batch(lane, &batch);
	add_to(&score->deeds[DID_DELETE], batch.count);
}

/* The request of "ktracectl probe clear", but sparing the probes of others. */
static void clear_probes(struct lane *lane)
{
	struct batch batch = choose(lane, 1);

	delete_batch(lane, &batch);
	did(DID_CLEAR);
}

static void step_replace(struct lane *lane)
{
	clear_probes(lane);
	add_probes(lane);
}

/* A call that was entered before may still return. */
static bool is_quiet_when_off(enum kind kind)
{
	return !(kinds[kind].flags & KTRACE_PROBE_RETURN);
}

static void step_disable(struct lane *lane)
{
	struct ktrace_inventory *before, *after;
	struct batch batch = choose(lane, 2);

	must(ktrace_probes_disable(control, batch.ids, batch.count));
	add_to(&score->deeds[DID_DISABLE], batch.count);
	before = take_inventory();
	nap(100);
	after = take_inventory();
	for (unsigned int i = 0; i < batch.count; i++) {
		struct lane_probe *probe = batch.probes[i];

		probe->was_off = true;
		if (!is_quiet_when_off(probe->kind))
			continue;
		check_balance(listed(before, probe));
		require(listed(before, probe)->counters[KTRACE_COUNTER_HITS] ==
			listed(after, probe)->counters[KTRACE_COUNTER_HITS],
			"%s was hit while it was disabled", probe->name);
	}
	ktrace_inventory_free(before);
	ktrace_inventory_free(after);
	must(ktrace_probes_enable(control, batch.ids, batch.count));
	add_to(&score->deeds[DID_ENABLE], batch.count);
}

static void step_stop(struct lane *lane)
{
	struct ktrace_inventory *before, *after;
	struct batch batch = choose(lane, 1);

	must(ktrace_buffer_run(control, lane->buffer, false));
	did(DID_STOP);
	before = take_inventory();
	nap(100);
	after = take_inventory();
	for (unsigned int i = 0; i < batch.count; i++) {
		const struct ktrace_probe_info *probe = listed(after, batch.probes[i]);

		require(probe->counters[KTRACE_COUNTER_RECORDED] ==
				listed(before, batch.probes[i])->counters[KTRACE_COUNTER_RECORDED],
			"%s recorded while its buffer was stopped", probe->name);
		require(probe->state != KTRACE_STATE_FAILED, "%s could not be placed: %s",
			probe->name, g_strerror(probe->error));
	}
	ktrace_inventory_free(before);
	ktrace_inventory_free(after);
	must(ktrace_buffer_run(control, lane->buffer, true));
	did(DID_START);
}

static void step_snapshot(struct lane *lane)
{
	check_snapshot(lane->buffer);
}

static void step_follow(struct lane *lane)
{
	if (!lane->follower)
		lane->follower = start_follower(lane->ledger, lane->buffer);
}

static void step_read(struct lane *lane)
{
	if (lane->follower && lane->may_kill)
		kill_follower(lane->ledger, lane->follower);
	else if (lane->follower)
		end_follower(lane->follower);
	lane->follower = 0;
	read_once(lane->ledger, lane->buffer);
}

static void create_buffer(struct lane *lane, enum ktrace_mode mode)
{
	memset(lane->ledger, 0, sizeof(*lane->ledger));
	lane->nr_probes = 0;
	lane->counters_lost = false;
	lane->may_kill = !pick(3);
	must(ktrace_buffer_create(control, lane->buffer, mode, 2 * SUBBUF_SIZE << pick(5),
				  SUBBUF_SIZE, 0));
	did(mode == KTRACE_MODE_DISCARD ? DID_CREATE_DISCARD : DID_CREATE_OVERWRITE);
}

/* A follower drains a buffer that is destroyed under it, and then ends. */
static void destroy_buffer(struct lane *lane)
{
	if (!lane->follower)
		read_once(lane->ledger, lane->buffer);
	must(ktrace_buffer_destroy(control, lane->buffer));
	did(DID_DESTROY);
	if (lane->follower)
		reap(lane->follower, 0);
	lane->follower = 0;
}

static void audit_lane(struct lane *lane)
{
	struct ktrace_counters total = {};

	for (unsigned int i = 0; i < lane->nr_probes; i++) {
		const struct lane_probe *probe = &lane->probes[i];
		const struct account *account = account_of(lane->ledger, probe->id, probe->name);

		ktrace_counters_add_rows(&total, &probe->last, 1);
		if (lane->ledger->kills)
			continue;
		require(account->seen <= probe->last.recorded,
			"%s: %lu events read of %llu recorded", probe->name, account->seen,
			probe->last.recorded);
		/* So each hole is a hit, which the balance and the totals account for. */
		require(!kinds[probe->kind].exact || probe->was_off ||
			account->seen + account->holes <= probe->last.hits,
			"%s: %lu events read and %lu skipped, but only %llu hits", probe->name,
			account->seen, account->holes, probe->last.hits);
	}
	check_totals(lane->ledger, lane->buffer, &total);
}

static void take_steps(struct lane *lane)
{
	void (*steps[])(struct lane *lane) = {
		step_delete, step_replace, step_disable, step_disable, step_stop, step_snapshot,
		step_follow, step_follow, step_read,
	};

	for (unsigned int left = G_N_ELEMENTS(steps); left && !score->ending; left--) {
		unsigned int i = pick(left);

		nap(50);
		steps[i](lane);
		steps[i] = steps[left - 1];
	}
}

void run_lane(unsigned int number)
{
	struct lane lane = { .buffer = role, .ledger = new_shared(sizeof(struct ledger)) };

	connect_to_module();
	for (unsigned int round = 0; !score->ending; round++) {
		create_buffer(&lane, (number + round) % 2 ? KTRACE_MODE_DISCARD :
							    KTRACE_MODE_OVERWRITE);
		/* Before the visitor first comes, so that the plan holds no address of it. */
		if (!round) {
			lane.pending = plan_kinds(lane.buffer, KIND_PENDING, NR_KINDS);
			add_to(&score->lanes_ready, 1);
		}
		if (round % ROUNDS_PER_PLAN == 0) {
			ktrace_plan_free(lane.placed);
			lane.placed = plan_kinds(lane.buffer, 0, KIND_PENDING);
		}
		add_probes(&lane);
		take_steps(&lane);
		clear_probes(&lane);
		destroy_buffer(&lane);
		if (!lane.counters_lost)
			audit_lane(&lane);
	}
}
