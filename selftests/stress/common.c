// SPDX-License-Identifier: GPL-2.0-only
#include "../guest/test_arch.h"
#include "common.h"

const struct probe_kind kinds[NR_KINDS] = {
	[KIND_ENTRY] = { "entry", EVENT, FETCHES(PLAIN), 0, true },
	[KIND_FILTERED] = { "filtered", EVENT, FETCHES(PLAIN, TEXT), 0, true, "sum & 1" },
	[KIND_STACK] = { "stack", EVENT, FETCHES(PLAIN), KTRACE_PROBE_STACK, true },
	[KIND_TRACEPOINT] = { "tracepoint", "tracepoint:ktrace_stress:stress_point",
			      FETCHES(PLAIN, TEXT), 0, true },
	[KIND_KPROBE] = { "kprobe", EVENT, FETCHES(PLAIN), KTRACE_PROBE_KPROBE },
	[KIND_OFFSET] = { "offset", EVENT, FETCHES("id=" REG1 ":u64", "sum=" REG2 ":u64") },
	[KIND_RETURN] = { "return", EVENT, FETCHES(RETURNED), KTRACE_PROBE_RETURN },
	/* So few that they run out now and then. */
	[KIND_KRETPROBE] = { "kretprobe", EVENT, FETCHES(RETURNED), KTRACE_PROBE_RETURN,
			     .max_active = 4 },
	[KIND_CALLS] = { "calls", EVENT, FETCHES(PLAIN, TEXT), .options = KTRACE_SPEC_CALLS },
	[KIND_EXITS] = { "calls__return", .flags = KTRACE_PROBE_RETURN },
	[KIND_PENDING] = { "pending", VISITOR, FETCHES(PLAIN, TEXT), KTRACE_PROBE_PENDING },
	[KIND_PENDING_RETURN] = { "pending-return", VISITOR, FETCHES(RETURNED),
				  KTRACE_PROBE_PENDING | KTRACE_PROBE_RETURN },
};

struct score *score;
struct ktrace_control *control;
GRand *chance;
const char *role = "main";

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "stress: %s: %s\n", role, g_strdup_vprintf(format, args));
	va_end(args);
	if (score)
		score->failed = true;
	_exit(EXIT_FAILURE);
}

void add_to(uint64_t *counter, uint64_t amount)
{
	__atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

void did(enum deed deed)
{
	add_to(&score->deeds[deed], 1);
}

unsigned int pick(unsigned int count)
{
	return g_rand_int_range(chance, 0, count);
}

void nap(unsigned int most_ms)
{
	g_usleep(pick(most_ms * 1000));
}

void await_others(void)
{
	require(!score->failed, "giving up");
	g_usleep(10000);
}

void *new_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap: %m");
	return memory;
}

pid_t spawn(const char *name)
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

void reap(pid_t child, int wanted)
{
	int status;

	require(waitpid(child, &status, 0) == child, "waitpid: %m");
	require(status == wanted, "a child ended with status %#x", status);
}

void connect_to_module(void)
{
	control = ktrace_control_open();
	require(control, "%s", ktrace_error());
}

struct ktrace_inventory *take_inventory(void)
{
	struct ktrace_inventory *inventory = ktrace_control_inventory(control);

	require(inventory, "inventory: %s", ktrace_error());
	return inventory;
}

void write_number(const char *path, unsigned int number)
{
	FILE *file = fopen(path, "w");

	require(file && fprintf(file, "%u\n", number) > 0 && !fclose(file), "%s: %m", path);
}

void read_numbers(const char *path, uint64_t *numbers, unsigned int count)
{
	FILE *file = fopen(path, "r");

	require(file, "%s: %m", path);
	for (unsigned int i = 0; i < count; i++)
		require(fscanf(file, "%lu,", &numbers[i]) == 1, "%s has too few numbers", path);
	fclose(file);
}

void plan_probe(struct ktrace_plan *plan, const char *buffer, enum kind kind)
{
	g_autofree char *name = g_strconcat(buffer, ".", kinds[kind].name, NULL);
	struct ktrace_location *location;
	uint64_t offset = 0;

	if (!kinds[kind].location)
		return;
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
		.options = kinds[kind].options,
		.max_active = kinds[kind].max_active,
	}));
	ktrace_location_destroy(location);
}

enum kind kind_named(const char *name)
{
	const char *dot = strchr(name, '.');

	for (enum kind kind = 0; dot && kind < NR_KINDS; kind++)
		if (!strcmp(dot + 1, kinds[kind].name))
			return kind;
	die("the probe %s is not ours", name);
}
