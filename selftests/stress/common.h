/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of guest/stress.c share: the score, chance, and how to fail. */
#ifndef STRESS_COMMON_H
#define STRESS_COMMON_H

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <libktrace/error.h>
#include <libktrace/probe.h>
#include <libktrace/trace.h>

#include "../guest/module/stress_event.h"

#define PARAMETERS	"/sys/module/ktrace_stress/parameters/"

/* Each of these must happen, or the run proves too little. */
enum deed {
	DID_ADD, DID_DELETE, DID_CLEAR, DID_DISABLE, DID_ENABLE,
	DID_CREATE_OVERWRITE, DID_CREATE_DISCARD, DID_DESTROY, DID_STOP, DID_START,
	DID_SNAPSHOT, DID_READ, DID_FOLLOW, DID_PAUSE, DID_KILL,
	DID_OFFLINE, DID_ONLINE, DID_LOAD, DID_UNLOAD,
	DID_BALANCE, DID_AUDIT, DID_OVERWRITE, DID_DISCARD,
	NR_DEEDS
};

enum kind {
	KIND_ENTRY, KIND_FILTERED, KIND_STACK, KIND_TRACEPOINT, KIND_KPROBE, KIND_OFFSET,
	KIND_RETURN, KIND_PENDING, KIND_PENDING_RETURN,
	NR_KINDS
};

#define FETCHES(...)	((const char *const []){ __VA_ARGS__, NULL })
#define PLAIN		"id=$arg1:u64", "sum=$arg2:u64"
#define RETURNED	"id=$arg1:u64", "sum=$retval:u64"
#define TEXT		"text=+0($arg3):string"
#define EVENT		"ktrace_stress:stress_event"
#define VISITOR		"ktrace_visitor:visitor_event"

static const struct probe_kind {
	const char *name;
	const char *location;
	const char *const *fetches;
	uint32_t flags;
	/* Each call is a hit. kprobes counts its misses with no lock, and modules go away. */
	bool exact;
	const char *filter;
} kinds[NR_KINDS] = {
	[KIND_ENTRY] = { "entry", EVENT, FETCHES(PLAIN), 0, true },
	[KIND_FILTERED] = { "filtered", EVENT, FETCHES(PLAIN, TEXT), 0, true, "sum & 1" },
	[KIND_STACK] = { "stack", EVENT, FETCHES(PLAIN), KTRACE_PROBE_STACK, true },
	[KIND_TRACEPOINT] = { "tracepoint", "tracepoint:ktrace_stress:stress_point",
			      FETCHES(PLAIN, TEXT), 0, true },
	[KIND_KPROBE] = { "kprobe", EVENT, FETCHES(PLAIN), KTRACE_PROBE_KPROBE },
	[KIND_OFFSET] = { "offset", EVENT, FETCHES("id=%di:u64", "sum=%si:u64") },
	[KIND_RETURN] = { "return", EVENT, FETCHES(RETURNED), KTRACE_PROBE_RETURN },
	[KIND_PENDING] = { "pending", VISITOR, FETCHES(PLAIN, TEXT), KTRACE_PROBE_PENDING },
	[KIND_PENDING_RETURN] = { "pending-return", VISITOR, FETCHES(RETURNED),
				  KTRACE_PROBE_PENDING | KTRACE_PROBE_RETURN },
};

static struct score {
	uint64_t deeds[NR_DEEDS];
	uint64_t by_stream[STRESS_STREAMS];	/* events checked */
	uint64_t by_kind[NR_KINDS];
	uint64_t lanes_ready;
	volatile bool ending;
	volatile bool failed;
} *score;

/* Each process has its own. */
static struct ktrace_control *control;
static GRand *chance;
static const char *role = "main";

static G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "stress: %s: %s\n", role, g_strdup_vprintf(format, args));
	va_end(args);
	if (score)
		score->failed = true;
	_exit(EXIT_FAILURE);
}

#define require(condition, ...)	((condition) ? (void)0 : die(__VA_ARGS__))
/* No call of the library is expected to fail, whatever goes on beside it. */
#define must(call)		require((call) >= 0, "%s: %s", #call, ktrace_error())

static void add_to(uint64_t *counter, uint64_t amount)
{
	__atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

static void did(enum deed deed)
{
	add_to(&score->deeds[deed], 1);
}

static unsigned int pick(unsigned int count)
{
	return g_rand_int_range(chance, 0, count);
}

static void nap(unsigned int most_ms)
{
	g_usleep(pick(most_ms * 1000));
}

/* Between looks at what another process is to bring about. */
static void await_others(void)
{
	require(!score->failed, "giving up");
	g_usleep(10000);
}

static void *new_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap: %m");
	return memory;
}

/* As fork(). The child ends with its parent, and draws its own numbers. */
static pid_t spawn(const char *name)
{
	uint32_t seed = g_rand_int(chance);
	pid_t parent = getpid(), child = fork();

	require(child >= 0, "fork: %m");
	if (child)
		return child;
	role = name;
	g_rand_set_seed(chance, seed);
	require(!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent, "has no parent");
	return 0;
}

/* @wanted is a status as wait() gives it. */
static void reap(pid_t child, int wanted)
{
	int status;

	require(waitpid(child, &status, 0) == child, "waitpid: %m");
	require(status == wanted, "a child ended with status %#x", status);
}

static void connect_to_module(void)
{
	control = ktrace_control_open();
	require(control, "%s", ktrace_error());
}

static struct ktrace_inventory *take_inventory(void)
{
	struct ktrace_inventory *inventory = ktrace_control_inventory(control);

	require(inventory, "inventory: %s", ktrace_error());
	return inventory;
}

static void write_number(const char *path, unsigned int number)
{
	FILE *file = fopen(path, "w");

	require(file && fprintf(file, "%u\n", number) > 0 && !fclose(file), "%s: %m", path);
}

/* From a list with commas. */
static void read_numbers(const char *path, uint64_t *numbers, unsigned int count)
{
	FILE *file = fopen(path, "r");

	require(file, "%s: %m", path);
	for (unsigned int i = 0; i < count; i++)
		require(fscanf(file, "%lu,", &numbers[i]) == 1, "%s has too few numbers", path);
	fclose(file);
}

/* The probe is called BUFFER.KIND. */
static void plan_probe(struct ktrace_plan *plan, const char *buffer, enum kind kind)
{
	g_autofree char *name = g_strconcat(buffer, ".", kinds[kind].name, NULL);
	struct ktrace_location *location;
	uint64_t offset = 0;

	if (kind == KIND_OFFSET)
		read_numbers(PARAMETERS "middle", &offset, 1);
	location = ktrace_location_symbol_create(kinds[kind].location, offset);
	require(plan && location, "%s", ktrace_error());
	must(ktrace_plan_add(plan, &(struct ktrace_probe_spec) {
		.location = location,
		.fetches = kinds[kind].fetches,
		.filter = kinds[kind].filter,
		.name = name,
		.buffer = buffer,
		.flags = kinds[kind].flags,
		/* So few that they run out now and then. */
		.max_active = kinds[kind].flags & KTRACE_PROBE_RETURN ? 4 : 0,
	}));
	ktrace_location_destroy(location);
}

static enum kind kind_named(const char *name)
{
	const char *dot = strchr(name, '.');

	for (enum kind kind = 0; dot && kind < NR_KINDS; kind++)
		if (!strcmp(dot + 1, kinds[kind].name))
			return kind;
	die("the probe %s is not ours", name);
}

#endif
