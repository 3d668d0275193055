// SPDX-License-Identifier: GPL-2.0-only
/* Verdicts from logs that no emulator gives. guest/outside/oopses_test.sh has real dumps. */
#include <libktrace/report.h>

#include "fake_core.h"
#include "../harness.h"

#define SECOND	1000000000ULL
#define TASK_LINE	"CPU: 1 PID: 77 Comm: a task Tainted: G   W  O  6.8.0 #1\n"
#define TRACE(function)	TASK_LINE "RIP: 0010:" function "+0x9/0x30 [drv]\n" \
	"Call Trace:\n <TASK>\n ? stale+0x1/0x2\n caller+0x1/0x2\n </TASK>\n" \
	"Modules linked in: drv(O)\n---[ end trace 0000000000000000 ]---\n"
#define WARNING(function)	"------------[ cut here ]------------\n" \
	"WARNING: CPU: 1 PID: 77 at a.c:1 " function "+0x9/0x30 [drv]\n" TRACE(function)
#define PANIC(message)		"Kernel panic - not syncing: " message "\n"

/* Each ends in a crash. Those with no panic line are as kdump leaves them after an oops. */
static const struct {
	const char *log, *kind, *title, *told;
} crashes[] = {
	{ "BUG: kernel NULL pointer dereference, address: 0000000000000008\n"
	  "#PF: supervisor read access in kernel mode\nOops: 0000 [#1] SMP\n" TRACE("rx"),
	  "bad-pointer", "NULL pointer dereference in rx [drv]", "which is out of tree" },
	{ "general protection fault, probably for non-canonical address 0x6b6b6b6b6b6b6b7b: 0000 [#1]\n"
	  TRACE("rx"), "use-after-free", "Use after free in rx [drv]", "POISON_FREE" },
	{ "BUG: unable to handle page fault for address: ffffffffc06ea010\n"
	  "#PF: supervisor instruction fetch in kernel mode\n"
	  "#PF: error_code(0x0010) - not-present page\nOops: 0010 [#1] SMP\n"
	  "Modules linked in: drv(O) [last unloaded: gone(O)]\n" TRACE("drv_init"),
	  "bad-pointer", "caller called into the unloaded module gone",
	  "0xffffffffc06ea010 <- caller" },
	{ "a task: Corrupted page table at address 7f0000001000\nBad pagetable: 000c [#1] SMP\n"
	  TRACE("rx"), "corruption", "Corrupt page table in rx [drv]", "reserved bits" },
	{ "traps: PANIC: double fault, error_code: 0x0\ndouble fault: 0000 [#1] SMP\n" TRACE("rx"),
	  "bug", "Double fault in rx [drv]", "a task:77" },
	{ "Oops: divide error: 0000 [#1] SMP\n" TRACE("first") "Oops: invalid opcode: 0000 [#2] SMP\n"
	  TRACE("second") PANIC("Fatal exception"), "bug", "Division by zero in first [drv]",
	  "followed by" },
	{ "{1}[Hardware Error]: Hardware error from APEI Generic Hardware Error Source: 4\n"
	  "{1}[Hardware Error]: event severity: fatal\n{1}[Hardware Error]:  fru_text: DIMM B2\n"
	  "{1}[Hardware Error]:   section_type: memory error\n" PANIC("Fatal hardware error!"),
	  "hardware", "The firmware reports a memory error", "DIMM B2" },
	{ "EDAC MC1: 1 UE memory read error on CPU1_DIMM3 (channel:2 slot:0)\n"
	  PANIC("UE memory read error on CPU1_DIMM3"), "hardware", "Uncorrected memory error",
	  "on CPU1_DIMM3" },
	{ "nvme 0000:5e:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer\n"
	  "nvme 0000:5e:00.0:    [14] CmpltTO (First)\nsysrq: Trigger a crash\n"
	  PANIC("sysrq triggered crash"), "hardware", "Uncorrected PCIe error",
	  "nvme 0000:5e:00.0" },
	{ "SError Interrupt on CPU3, code 0x00000000be000411 -- SError\npc : rx+0x9/0x30\n"
	  PANIC("Asynchronous SError Interrupt"), "hardware", "SError interrupt", "unrecoverable" },
	{ "mce: [Hardware Error]: CPU 2: Machine Check Exception: f Bank 1: bd80000000100134\n"
	  PANIC("Fatal local machine check"), "hardware", "Machine check in the level 0 cache",
	  "Bank 1 of CPU 2 reports an uncorrected error during a read of data" },
	{ PANIC("Attempted to kill init! exitcode=0x00007f00"), "init-died",
	  "Process 1 exited with status 127", "missing command" },
	{ WARNING("rx") PANIC("kernel: panic_on_warn set ..."),
	  "bug", "WARNING in rx [drv]", "a.c:1" },
	{ "swapper/1: page allocation failure: order:0, mode:0x820(GFP_ATOMIC), nodemask=(null)\n"
	  TRACE("rx") "sysrq: Trigger a crash\n" PANIC("sysrq triggered crash"),
	  "oom", "An atomic allocation failed in rx [drv]", "could not wait" },
	{ "Uhhuh. NMI received for unknown reason 21 on CPU 0.\n" PANIC("NMI: Not continuing"),
	  "by-hand", "Crashed by hand, with an NMI", "operator" },
};

static const char *const old_troubles[] = {
	WARNING("old"), "EDAC MC0: 1 CE memory read error on DIMM_A1 (channel:0)\n",
	"INFO: task old:5 blocked for more than 120 seconds.\n", "eth0: link is up\n",
	"old invoked oom-killer: gfp_mask=0x0\nOut of memory: Killed process 5 (old)\n",
	"BUG: unable to handle page fault for address: ffff0000\nOops: 0000 [#1]\n" TRACE("old"),
};

static void add_lines(struct kt_state *state, uint64_t time, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (char **line = lines; line[1]; line++)
		kt_state_add_line(state, time += 1000, *line);
}

/* "KIND|TITLE|all else that is said|SIGNATURE", for g_free(). */
static char *judge(struct kt_state *state, const char *log)
{
	struct ktrace_trace *trace = trace_with_state(state);
	const struct ktrace_finding *verdict;
	g_autofree char *evidence = NULL;
	struct ktrace_report *report;
	char *all;

	add_lines(state, 1000 * SECOND, log);
	kt_put(kt_state_machine(state), "now_ns", KTRACE_COLUMN_DURATION, 1001 * SECOND);
	kt_put(kt_state_machine(state), "panic_cpu", KTRACE_COLUMN_SIGNED, 1);
	report = ktrace_report_new(trace);
	verdict = report->findings[0];
	evidence = g_strjoinv(" ", (char **)verdict->evidence);
	all = g_strdup_printf("%s|%s|%s %s|%s", verdict->kind, verdict->title, verdict->text,
			      evidence, verdict->signature);
	ktrace_report_free(report);
	ktrace_trace_close(trace);
	return all;
}

TEST(each_crash_is_named)
{
	for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++) {
		g_autofree char *start = g_strdup_printf("%s|%s|", crashes[i].kind,
							 crashes[i].title);
		g_autofree char *got = judge(kt_state_new(), crashes[i].log);

		EXPECT_TRUE(g_str_has_prefix(got, start) && strstr(got, crashes[i].told))
			TH_LOG("%s", got);
	}
}

TEST(old_trouble_never_changes_a_verdict)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(31);

	for (size_t round = 0; round < 20 * G_N_ELEMENTS(crashes); round++) {
		const char *log = crashes[round % G_N_ELEMENTS(crashes)].log;
		g_autofree char *alone = judge(kt_state_new(), log), *got = NULL;
		struct kt_state *state = kt_state_new();

		for (uint64_t time = 0; (time += g_rand_int_range(random, 1, 200)) < 930;)
			add_lines(state, time * SECOND,
				  old_troubles[g_rand_int_range(random, 0,
								G_N_ELEMENTS(old_troubles))]);
		/* A warning is no cause even if it comes just before. */
		add_lines(state, 1000 * SECOND - SECOND / 2, WARNING("old"));
		got = judge(state, log);
		EXPECT_STREQ(alone, got);
	}
}

TEST(recursion_is_found_at_any_period)
{
	static const char *const names[] = { "a", "b", "c", "d", "e", "f", "g" };
	struct ktrace_chain_frame frames[G_N_ELEMENTS(names) + 1] = { { "leaf" } }, *list[100];
	const struct ktrace_chain chain = { list, G_N_ELEMENTS(list) };
	uint32_t period;

	for (uint32_t length = 1; length <= G_N_ELEMENTS(names); length++) {
		frames[length].name = names[length - 1];
		for (uint32_t i = 0; i < chain.nr_frames; i++)
			list[i] = &frames[i ? 1 + i % length : 0];
		EXPECT_EQ(1, ktrace_chain_repeats(&chain, 0, &period));
		EXPECT_EQ(99 / length, ktrace_chain_repeats(&chain, 1, &period));
		EXPECT_EQ(length, period);
	}
}

TEST_HARNESS_MAIN
