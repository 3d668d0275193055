// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress SECONDS SEED
 *
 * Do everything to ktrace at once, while ktrace_stress.ko fires, and check all
 * that comes out. stress_test.sh sets the stage.
 *
 * This process keeps the steady probes, which must account for every call. Its
 * children are the lanes, and one each for hotplug, the visiting module and
 * snapshots. The seed fixes what each of them chooses, but not how they interleave.
 */
#include <fcntl.h>
#include <sys/syscall.h>

#include "lane.h"

#define NR_LANES	2
/* How long a slow machine may go on for all to have happened once, and then take to end. */
#define OVERTIME_S	150
#define STEADY_SIZE	(4 * SUBBUF_SIZE)

static const char *const deed_names[NR_DEEDS] = {
	[DID_ADD] = "probes added",
	[DID_DELETE] = "probes deleted",
	[DID_CLEAR] = "clears of a buffer's probes",
	[DID_DISABLE] = "probes disabled",
	[DID_ENABLE] = "probes enabled",
	[DID_CREATE_OVERWRITE] = "overwrite buffers created",
	[DID_CREATE_DISCARD] = "discard buffers created",
	[DID_DESTROY] = "buffers destroyed",
	[DID_STOP] = "stops",
	[DID_START] = "starts",
	[DID_SNAPSHOT] = "snapshots",
	[DID_READ] = "reads",
	[DID_FOLLOW] = "followers started",
	[DID_PAUSE] = "followers paused",
	[DID_KILL] = "followers killed",
	[DID_OFFLINE] = "CPUs taken offline",
	[DID_ONLINE] = "CPUs brought online",
	[DID_LOAD] = "module loads",
	[DID_UNLOAD] = "module unloads",
	[DID_BALANCE] = "probes' counters balanced",
	[DID_AUDIT] = "buffers audited",
	[DID_OVERWRITE] = "events reported overwritten",
	[DID_DISCARD] = "events reported discarded",
};

static const char *const context_names[NR_CONTEXTS] = { "task", "softirq", "IRQ", "NMI" };

static struct steady {
	const char *buffer;
	enum ktrace_mode mode;
	enum kind kind;
	bool killed;
	struct ledger *ledger;
	pid_t follower;
	uint32_t probe;
} steadies[] = {
	{ STEADY "discard", KTRACE_MODE_DISCARD, KIND_ENTRY },
	{ STEADY "overwrite", KTRACE_MODE_OVERWRITE, KIND_TRACEPOINT },
	{ STEADY "killed", KTRACE_MODE_OVERWRITE, KIND_ENTRY, true },
};

#define for_each_steady(s)	for (struct steady *s = steadies; s < steadies + NR_STEADIES; s++)
#define NR_STEADIES		G_N_ELEMENTS(steadies)

static unsigned int nr_cpus;

static void set_online(unsigned int cpu, bool online)
{
	g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%u/online", cpu);

	write_number(path, online);
	did(online ? DID_ONLINE : DID_OFFLINE);
}

/* CPU 0 cannot go. */
static void run_hotplug(unsigned int unused)
{
	while (!score->ending) {
		unsigned int gone = pick((1U << (nr_cpus - 1)) - 1) + 1;

		nap(3000);
		for (unsigned int cpu = 1; cpu < nr_cpus; cpu++)
			if (gone >> (cpu - 1) & 1)
				set_online(cpu, false);
		nap(500);
		for (unsigned int cpu = 1; cpu < nr_cpus; cpu++)
			if (gone >> (cpu - 1) & 1)
				set_online(cpu, true);
	}
}

static void run_visitor(unsigned int unused)
{
	char *path = g_strconcat(getenv("KTRACE_TEST_MODULES") ?: ".", "/ktrace_visitor.ko", NULL);
	int fd = open(path, O_RDONLY);

	require(fd >= 0, "%s: %m", path);
	while (__atomic_load_n(&score->lanes_ready, __ATOMIC_RELAXED) < NR_LANES)
		await_others();
	while (!score->ending) {
		require(!syscall(SYS_finit_module, fd, "", 0), "cannot load: %m");
		did(DID_LOAD);
		nap(1500);
		/* Placing a kprobe holds the module for a moment. */
		while (syscall(SYS_delete_module, "ktrace_visitor", O_NONBLOCK)) {
			require(errno == EWOULDBLOCK, "cannot unload: %m");
			await_others();
		}
		did(DID_UNLOAD);
		nap(300);
	}
}

static void run_snapshots(unsigned int unused)
{
	while (!score->ending) {
		check_snapshot(pick(4) ? steadies[pick(NR_STEADIES)].buffer : NULL);
		nap(600);
	}
}

static const struct worker {
	const char *name;
	void (*run)(unsigned int number);
} workers[] = {
	{ "lane0", run_lane },
	{ "lane1", run_lane },
	{ "hotplug", run_hotplug },
	{ "visitor", run_visitor },
	{ "snapshots", run_snapshots },
};

static void start_steadies(void)
{
	struct ktrace_plan *plan;

	for_each_steady(s)
		must(ktrace_buffer_create(control, s->buffer, s->mode, STEADY_SIZE,
					  SUBBUF_SIZE, 0));
	plan = ktrace_plan_new(control);
	for_each_steady(s)
		plan_probe(plan, s->buffer, s->kind);
	must(ktrace_plan_apply(plan));
	for_each_steady(s)
		s->probe = ktrace_plan_get(plan, s - steadies)->id;
	ktrace_plan_free(plan);
	for_each_steady(s) {
		s->ledger = new_shared(sizeof(*s->ledger));
		s->follower = start_follower(s->ledger, s->buffer);
	}
}

static void harass(struct steady *s)
{
	pause_follower(s->follower);
	nap(300);
	if (s->killed) {
		kill_follower(s->ledger, s->follower);
		s->follower = start_follower(s->ledger, s->buffer);
	}
}

static uint64_t in_context(const uint64_t *by_stream, enum context context)
{
	uint64_t sum = 0;

	for (unsigned int cpu = 0; cpu < STRESS_CPUS; cpu++)
		sum += by_stream[cpu * NR_CONTEXTS + context];
	return sum;
}

/* Returns something that has yet to happen, for g_free(); or NULL. */
static char *find_omission(void)
{
	for (enum deed deed = 0; deed < NR_DEEDS; deed++)
		if (!score->deeds[deed])
			return g_strdup(deed_names[deed]);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (!score->by_kind[kind])
			return g_strdup_printf("events of a probe of kind %s", kinds[kind].name);
	for (unsigned int stream = 0; stream < nr_cpus * NR_CONTEXTS; stream++)
		if (!score->by_stream[stream])
			return g_strdup_printf("%s events on CPU %u",
					       context_names[stream % NR_CONTEXTS],
					       stream / NR_CONTEXTS);
	return NULL;
}

static bool time_is_up(int64_t end)
{
	int64_t late = g_get_monotonic_time() - end;
	g_autofree char *omission = find_omission();
	siginfo_t child = {};

	waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
	require(!child.si_pid, "a child ended early, with code or signal %d", child.si_status);
	require(!score->failed, "giving up");
	require(!omission || late < OVERTIME_S * G_USEC_PER_SEC, "there were no %s", omission);
	return late >= 0 && !omission;
}

static void audit_steadies(const uint64_t *calls)
{
	struct ktrace_inventory *inventory = take_inventory();
	const struct ktrace_probe_info *probe;
	uint64_t total = 0;

	for (enum context context = 0; context < NR_CONTEXTS; context++)
		total += in_context(calls, context);
	for_each_steady(s) {
		end_follower(s->follower);
		probe = ktrace_inventory_probe(inventory, s->probe);
		require(probe, "%s has lost its probe", s->buffer);
		require(probe->counters[KTRACE_COUNTER_HITS] == total, "%s: %lu hits, but %lu calls",
			probe->name, probe->counters[KTRACE_COUNTER_HITS], total);
		check_balance(probe);
		check_holes(s->ledger, probe);
		check_totals(s->ledger, s->buffer, &kt_probe_entry(probe)->counters);
		must(ktrace_probes_delete(control, &s->probe, 1));
		must(ktrace_buffer_destroy(control, s->buffer));
	}
	ktrace_inventory_free(inventory);
}

static void print_summary(const uint64_t *calls)
{
	uint64_t nested[STRESS_STREAMS];

	read_numbers(PARAMETERS "nested", nested, STRESS_STREAMS);
	for (enum deed deed = 0; deed < NR_DEEDS; deed++)
		printf("%-28s %12lu\n", deed_names[deed], score->deeds[deed]);
	printf("\n%-15s %12s %12s %15s\n", "context", "calls", "nested", "events checked");
	for (enum context context = 0; context < NR_CONTEXTS; context++)
		printf("%-15s %12lu %12lu %15lu\n", context_names[context],
		       in_context(calls, context), in_context(nested, context),
		       in_context(score->by_stream, context));
	printf("\n%-25s %15s\n", "probe", "events checked");
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		printf("%-25s %15lu\n", kinds[kind].name, score->by_kind[kind]);
}

static bool in_guest(void)
{
	g_autofree char *line = NULL;

	return g_file_get_contents("/proc/cmdline", &line, NULL, NULL) &&
	       strstr(line, "ktrace_selftest_guest");
}

int main(int argc, char **argv)
{
	uint64_t seconds, seed, calls[STRESS_STREAMS];
	pid_t children[G_N_ELEMENTS(workers)];
	int64_t end;

	require(argc == 3 && g_ascii_string_to_unsigned(argv[1], 10, 0, 1000000, &seconds, NULL) &&
		g_ascii_string_to_unsigned(argv[2], 10, 0, UINT32_MAX, &seed, NULL),
		"usage: stress SECONDS SEED");
	require(in_guest(), "could harm this machine; 'make stress' runs it in a guest");
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	require(nr_cpus >= 2 && nr_cpus <= STRESS_CPUS, "needs 2 to %d CPUs", STRESS_CPUS);
	score = new_shared(sizeof(*score));
	chance = g_rand_new_with_seed(seed);
	/* Whatever hangs, the run ends. */
	alarm(seconds + 2 * OVERTIME_S);

	connect_to_module();
	start_steadies();
	write_number(PARAMETERS "seed", seed);
	write_number(PARAMETERS "fire", true);
	end = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
	for (unsigned int i = 0; i < G_N_ELEMENTS(workers); i++) {
		children[i] = spawn(workers[i].name);
		if (!children[i]) {
			workers[i].run(i);
			_exit(EXIT_SUCCESS);
		}
	}
	for (unsigned int turn = 0; !time_is_up(end); turn++)
		harass(&steadies[turn % NR_STEADIES]);

	score->ending = true;
	for (unsigned int i = 0; i < G_N_ELEMENTS(workers); i++)
		reap(children[i], 0);
	write_number(PARAMETERS "fire", false);
	read_numbers(PARAMETERS "calls", calls, STRESS_STREAMS);
	audit_steadies(calls);
	printf("%.0f seconds on %u CPUs, from seed %lu\n\n",
	       seconds + (double)(g_get_monotonic_time() - end) / G_USEC_PER_SEC, nr_cpus, seed);
	print_summary(calls);
	return EXIT_SUCCESS;
}
