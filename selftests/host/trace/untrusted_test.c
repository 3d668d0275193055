// SPDX-License-Identifier: GPL-2.0-only
/* Parts of a saved trace that are programs of a kind: tracepoints' formats, and user stacks. */
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "../harness.h"
#include "fixture.h"
#include "user/binary.h"

#define FIRST_PROBE	3
#define FIELDS								\
	"name: t\nID: 1\nformat:\n"					\
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"	\
	"\tfield:unsigned long n;\toffset:8;\tsize:8;\tsigned:0;\n\nprint fmt: "

static const char sound_format[] =
	FIELDS "\"is %lu %s %pS\", REC->n * 2, __print_flags(REC->n, \"|\", { 1, \"A\" }, { 4, \"B\" }), REC->n\n";

FIXTURE(untrusted) {
	char *scratch;
	struct ktrace_trace *trace;
	struct rig rig;
	uint64_t time;
};

FIXTURE_SETUP(untrusted)
{
	self->scratch = enter_scratch();
	self->trace = new_trace();
	rig_start(&self->rig, 0, 1 << 16, 8, KTRACE_MODE_OVERWRITE);
}

FIXTURE_TEARDOWN(untrusted)
{
	rig_stop(&self->rig);
	leave_scratch(self->scratch);
}

static void hit(FIXTURE_DATA(untrusted) * self, uint32_t probe, const void *payload, size_t size)
{
	g_assert_true(rig_write(&self->rig,
				&(struct hit){ probe, ++self->time, 1, "task", payload, size }));
}

static void save_trace(FIXTURE_DATA(untrusted) * self)
{
	g_assert_false(add_image(self->trace, 0, self->rig.image, self->rig.size));
	g_assert_false(save(self->trace, "t", KTRACE_FORM_STREAMS));
}

/* Add a probe with that format, and an event of it whose n is 5. */
static void add_format(FIXTURE_DATA(untrusted) * self, const char *format)
{
	static const struct ktrace_fetch n = { "n", .size = 8 };
	static const uint8_t padding[8];
	uint32_t id = FIRST_PROBE + self->time, span[] = { 0, 1 };
	g_autoptr(GByteArray) print = g_byte_array_append(g_byte_array_new(), (void *)span,
							  sizeof(span));

	g_byte_array_append(print, (const void *)format, strlen(format));
	g_byte_array_append(print, padding, 8 - print->len % 8);
	add_probe(self->trace,
		  extend(new_probe(id, "p", 0, &n, 1), KTRACE_EXT_PRINT, print->data, print->len));
	hit(self, id, &(uint64_t){ 5 }, sizeof(uint64_t));
}

TEST_F(untrusted, a_format_that_crashes_or_spins_costs_only_its_own_text)
{
	add_format(self, FIELDS "\"%lu\", REC->n[2000000000]\n");
	add_format(self, FIELDS "\"%s\", __print_hex(REC->n, 2000000000)\n");
	add_format(self, FIELDS "\"%2000000000lu\", REC->n\n");
	add_format(self, sound_format);
	save_trace(self);
	EXPECT_OUT("n=5\nis 10 A|B 0x5\n", "ktracectl show t | sed -n '1s/.* p //p; 4s/.* p //p'");
	EXPECT_NE(NULL, strstr(err, "libtraceevent has failed"));
}

TEST_F(untrusted, damaged_formats_lose_no_event)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int i = 0; i < 300; i++) {
		g_autofree char *format = g_strdup(sound_format);

		for (int left = g_rand_int_range(dice, 1, 4); left; left--)
			format[g_rand_int_range(dice, 0, sizeof(sound_format) - 1)] =
				sound_format[g_rand_int_range(dice, 0, sizeof(sound_format))];
		add_format(self, format);
	}
	save_trace(self);
	EXPECT_OUT("300\n", "ktracectl show t > shown && wc -l < shown");
}

/* Its one file is @path, and its words point anywhere in that and in the stack. */
static size_t make_user_stack(struct ktrace_user_stack *stack, GRand *dice, const char *path)
{
	struct ktrace_user_file *file;
	struct stat status;

	*stack = (struct ktrace_user_stack){ .nr_words = 40, .nr_files = 1 };
	g_assert_false(stat(path, &status));
	for (unsigned int i = 0; i < stack->nr_words; i++) {
		bool is_code = !i || g_rand_boolean(dice);

		stack->words[i] = (struct ktrace_user_word){
			is_code ? g_rand_int_range(dice, 0, status.st_size + 1) :
				  8 * g_rand_int_range(dice, 0, 40),
			!i ? KTRACE_SLOT_PC : i == 1 ? KTRACE_SLOT_REGISTER + 6 : i - 2,
			is_code ? 0 : KTRACE_TARGET_STACK,
		};
	}
	file = (void *)(stack->words + stack->nr_words);
	*file = (struct ktrace_user_file){
		.text_size = (strlen(path) + 16) & ~7, .file_size = status.st_size,
		.ctime = status.st_ctim.tv_sec * 1000000000ULL + status.st_ctim.tv_nsec,
	};
	memset(file->text, 0, file->text_size);
	strcpy(stpcpy(file->text, "none:"), path);
	stack->size = file->text + file->text_size - (char *)stack;
	return stack->size;
}

TEST_F(untrusted, user_stacks_of_chance)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	uint64_t stack[KTRACE_MAX_USER_STACK / sizeof(uint64_t)];

	add_probe(self->trace, new_probe(FIRST_PROBE, "p", KTRACE_PROBE_USER_STACK, NULL, 0));
	for (int i = 0; i < 600; i++) {
		size_t size = make_user_stack((void *)stack, dice, i % 3 ? "/bin/sh" : program);

		/* Half of them get a wrong byte anywhere but in their size. */
		if (i % 2)
			((uint8_t *)stack)[g_rand_int_range(dice, 2, i % 4 == 1 ? 8 : size)] =
				g_rand_int(dice);
		hit(self, FIRST_PROBE, stack, size);
	}
	save_trace(self);
	EXPECT_OUT("600\n", "ktracectl show t --format json > shown && grep -c user_stack shown");
	EXPECT_OUT("", "grep -q '\\[sh]\",\"' shown && grep -q '\\[untrusted_test] at ' shown");
}

/* Save a trace whose one event has a stack in the file @path. */
static void record_stack_in(FIXTURE_DATA(untrusted) * self, const char *path)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	uint64_t stack[KTRACE_MAX_USER_STACK / sizeof(uint64_t)];

	add_probe(self->trace, new_probe(FIRST_PROBE, "p", KTRACE_PROBE_USER_STACK, NULL, 0));
	hit(self, FIRST_PROBE, stack, make_user_stack((void *)stack, dice, path));
	save_trace(self);
}

TEST_F(untrusted, only_regular_files_are_opened)
{
	g_autofree char *fifo = g_canonicalize_filename("fifo\x1b", NULL);
	int watcher = inotify_init1(IN_NONBLOCK);
	char events[4096];

	ASSERT_EQ(0, mkfifo(fifo, 0600));
	ASSERT_LT(0, inotify_add_watch(watcher, fifo, IN_OPEN));
	record_stack_in(self, fifo);
	EXPECT_OUT("", "ktracectl show t | grep -q 'fifo\\\\x1b: it has changed or gone'");
	EXPECT_EQ(-1, read(watcher, events, sizeof(events)));
	close(watcher);
}

TEST_F(untrusted, files_of_sysfs_are_not_read)
{
	/* Its size and its ctime are right, so it would count as found. */
	record_stack_in(self, "/sys/devices/system/cpu/online");
	EXPECT_OUT("", "ktracectl show t | grep -q 'online: it has changed or gone'");
}

/* Build a program with @flags, and record stacks that point all over its code. */
static void record_program(FIXTURE_DATA(untrusted) * self, const char *flags, const char *then)
{
	g_autofree char *path = g_canonicalize_filename("program", NULL);
	g_autofree char *command = g_strdup_printf("cc -g %s main.c -o program && %s", flags, then);
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	uint64_t words[KTRACE_MAX_USER_STACK / sizeof(uint64_t)];
	struct ktrace_user_stack *stack = (void *)words;

	g_assert_true(g_file_set_contents("main.c", "int main(void) { return 0; }\n", -1, NULL));
	g_assert_false(system(command));
	add_probe(self->trace, new_probe(FIRST_PROBE, "p", KTRACE_PROBE_USER_STACK, NULL, 0));
	for (uint32_t offset = 0x1000; offset < 0x1200; offset += 4) {
		make_user_stack(stack, dice, path);
		stack->words[0].offset = offset;
		hit(self, FIRST_PROBE, stack, stack->size);
	}
	save_trace(self);
}

/* The other file is a FIFO, and so to open it would never end. */
TEST_F(untrusted, an_alternative_file_of_a_programs_dwarf_is_not_opened)
{
	EXPECT_OUT("", "mkfifo fifo && printf '%s\\00001234567890123456789' $PWD/fifo > link");
	record_program(self, "", "objcopy --add-section .gnu_debugaltlink=link program");
	EXPECT_OUT("", "timeout 60 ktracectl show t > shown && grep -q 'main+.*\\[program]$' shown");
}

TEST_F(untrusted, split_dwarf_gives_lines_without_its_other_file)
{
	record_program(self, "-gsplit-dwarf -no-pie", "for f in *.dwo; do rm $f && mkfifo $f; done");
	EXPECT_OUT("", "timeout 60 ktracectl show t > shown && grep -q 'main+.* at .*main.c:1$' shown");
	EXPECT_OUT("", "grep -q -e '-> 0x401[0-9a-f]* \\[program]' shown");
}

TEST_F(untrusted, a_program_may_be_overwritten_while_it_is_read)
{
	g_autofree char *path = g_canonicalize_filename("program", NULL);
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	uint64_t words[KTRACE_MAX_USER_STACK / sizeof(uint64_t)];
	struct ktrace_user_stack *stack = (void *)words;
	struct kt_binary *binary;
	unsigned int named = 0;

	record_program(self, "", ":");
	make_user_stack(stack, dice, path);
	binary = kt_binary_open((void *)(stack->words + stack->nr_words), 1);
	kt_binary_site(binary, 0x1000, true);
	ASSERT_EQ(0, truncate(path, 0));
	for (uint32_t offset = 0x1001; offset < 0x1200; offset++) {
		const struct ktrace_user_frame *frame;

		frame = (void *)kt_binary_site(binary, offset, true)->frames->data;
		named += g_str_has_suffix(frame->text, "main.c:1");
	}
	EXPECT_LT(0, named);
	kt_binary_close(binary);
}

TEST_HARNESS_MAIN
