// SPDX-License-Identifier: GPL-2.0-only
/* Put a probe's fetches together: the defaults, $args and $fields, and what its options add. */
#include "arch/choose.h"
#include "arguments.h"
#include "compiler.h"
#include "expr/extensions.h"
#include "expr/fetch.h"
#include "expr/filter.h"
#include "fields.h"
#include "namespaces.h"

/* Room for the extensions that the plan adds. */
#define PLAN_EXTENSIONS	2048

struct kt_compiler *kt_compiler_new(struct kt_target *target)
{
	struct kt_compiler *compiler = g_new0(struct kt_compiler, 1);

	compiler->scope = (struct kt_probe_scope){
		.base = { .kernel = target->kernel,
			  .arch = kt_native_arch,
			  .locals = &kt_probe_locals,
			  .pid_namespace = kt_pid_namespace() },
		.target = target,
	};
	kt_program_init(&compiler->program, &compiler->scope.base);
	compiler->extensions = g_byte_array_new();
	return compiler;
}

void kt_compiler_free(struct kt_compiler *compiler)
{
	kt_program_clear(&compiler->program);
	g_byte_array_unref(compiler->extensions);
	g_free(compiler);
}

static int add_fetch(struct kt_compiler *compiler, const char *text, bool named_by_user)
{
	struct kt_program *program = &compiler->program;
	const char *name = program->fetches[program->nr_fetches].record.name;

	if (program->nr_fetches - compiler->scope.on_return == KT_MAX_USER_FETCHES)
		return kt_fail(E2BIG, "a probe has at most %d fetches", KT_MAX_USER_FETCHES);
	if (kt_fetch_parse(program->scope, text, program->fetches, program->nr_fetches))
		return kt_fail(errno, "fetch '%s': %s", text, ktrace_error());
	if (named_by_user && kt_program_find(program, name))
		return kt_fail(EEXIST, "two fetches are named '%s'", name);
	kt_program_keep(program, false);
	return 0;
}

static int add_all_arguments(struct kt_compiler *compiler)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	int err = kt_argument_fetches(&compiler->scope, texts);

	if (err)
		kt_set_error(-err, "fetch '$args': %s", ktrace_error());
	for (unsigned int i = 0; i < texts->len && !err; i++)
		err = add_fetch(compiler, texts->pdata[i], false);
	return err;
}

static int add_all_fields(struct kt_compiler *compiler)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	int err = 0;

	/* tracefs's fields of a system call are its arguments. */
	if (compiler->scope.place->syscall.name)
		return add_all_arguments(compiler);
	if (!compiler->scope.event)
		return kt_fail(ENOENT, "only a tracepoint has $fields");
	kt_field_names(&compiler->scope, names);
	compiler->first_printed = compiler->program.nr_fetches;
	compiler->nr_printed = names->len;
	for (unsigned int i = 0; i < names->len && !err; i++)
		err = add_fetch(compiler, names->pdata[i], true);
	return err;
}

/* Who the task is, beyond its name and its id, which every event has. */
static int add_who(struct kt_compiler *compiler)
{
	static const char *const texts[] = {
		"parent=current->real_parent->comm",
		"ppid=current->real_parent->tgid",
		"grandparent=current->real_parent->real_parent->comm",
		"cgroup=current->cgroups->dfl_cgrp->kn->name",
	};
	int err = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(texts) && !err; i++)
		err = add_fetch(compiler, texts[i], true);
	return err;
}

/* Without fetches, a return has its value, and a tracepoint or a system call its arguments. */
static const char *const *default_fetches(const struct kt_probe_scope *scope)
{
	static const char *const all[] = { "$args", "$retval", NULL }, *const args[] = { "$args",
											 NULL };
	static const char *const fields[] = { "$fields", NULL };
	const struct kt_place *place = scope->place;

	if (place->syscall.name)
		return scope->on_return ? all : args;
	if (scope->on_return)
		return &all[1 + kt_returns_void(scope)];
	if (scope->event)
		return fields;
	if (place->tracepoint && kt_kernel_btf(scope->base.kernel, place->module))
		return args;
	if (place->tracepoint && scope->base.pending)
		kt_warn(&scope->base,
			"the events of %s will have no values, as their names are not known while %s is not loaded; fetch $argN",
			place->symbol, place->module);
	return &args[1];
}

/* Put a test before the filter's, that @source is 1. */
static int require(struct kt_compiler *compiler, enum ktrace_source source, uint64_t operand)
{
	const struct kt_builtin builtin = { "scope", source, 1, operand };
	struct kt_program *program = &compiler->program;
	const struct kt_fetch *fetch = kt_program_add_builtin(program, &builtin, true);

	return fetch ? kt_filter_require(&program->filter, fetch - program->fetches) : kt_errno();
}

/* The bytes that its catalog entry takes before the extensions. */
static size_t body_size(const struct kt_program *program)
{
	size_t size = sizeof(struct ktrace_probe_entry) + program->text.size +
		      program->filter.nr_tests * sizeof(struct ktrace_test);

	for (unsigned int i = 0; i < program->nr_fetches; i++)
		size += sizeof(struct ktrace_fetch) +
			program->fetches[i].record.nr_steps * sizeof(struct ktrace_step);
	return size;
}

static int add_extensions(struct kt_compiler *compiler)
{
	const struct kt_event *event = compiler->scope.event;
	GByteArray *all = compiler->extensions;
	size_t body = body_size(&compiler->program), room, used;

	if (body > KTRACE_MAX_ENTRY - 2 * PLAN_EXTENSIONS)
		return kt_fail(E2BIG, "the fetches have too many steps in all: a probe takes up to %d KiB",
			       (KTRACE_MAX_ENTRY - 2 * PLAN_EXTENSIONS) / 1024);
	room = MIN(KTRACE_MAX_ENTRY - body, KTRACE_MAX_EXTENSIONS) - PLAN_EXTENSIONS;
	if (event)
		kt_extension_add(all, KTRACE_EXT_FIELDS, event->subsystem,
				 strlen(event->subsystem));
	if (event && compiler->nr_printed && all->len + strlen(event->format) < room * 3 / 4)
		kt_extension_add_print(all, event->format, compiler->first_printed,
				       compiler->nr_printed);
	for (unsigned int i = 0; i < compiler->program.nr_fetches; i++) {
		unsigned int before = all->len;

		if (!compiler->program.fetches[i].record.hidden)
			kt_extension_add_format(all, &compiler->program.fetches[i], i);
		if (all->len <= room)
			continue;
		g_byte_array_set_size(all, before);
		kt_warn(&compiler->scope.base,
			"'%s' will show as a number: a probe has room for %d KiB of names",
			compiler->program.fetches[i].record.name, KTRACE_MAX_EXTENSIONS / 1024);
	}
	/* Without these, a reader's filter can still test each value by its name. */
	used = all->len;
	kt_extension_add_expressions(all, compiler->program.fetches, compiler->program.nr_fetches);
	if (all->len > room)
		g_byte_array_set_size(all, used);
	return 0;
}

static bool makes_a_task(const struct kt_place *place)
{
	static const char *const calls[] = { "clone", "clone3", "fork", "vfork", NULL };

	return place->syscall.name && !place->optional &&
	       g_strv_contains(calls, place->syscall.name);
}

static int compile(struct kt_compiler *compiler, const char *const *fetches, const char *filter)
{
	static const struct kt_builtin duration = { "duration_ns", KTRACE_SRC_DURATION, 8, 0 };
	struct kt_program *program = &compiler->program;
	g_auto(GStrv) texts = NULL;
	g_autofree char *shown = NULL;
	int err = 0;

	kt_program_reset(program);
	compiler->nr_printed = 0;
	g_byte_array_set_size(compiler->extensions, 0);
	if (compiler->scope.on_return)
		kt_program_add_builtin(program, &duration, false);
	texts = g_strdupv(
		(char **)(fetches && *fetches ? fetches : default_fetches(&compiler->scope)));
	for (char **text = texts; *text; text++)
		g_strstrip(*text);
	shown = g_strjoinv(" ", texts);
	if (kt_text_add(&program->text, shown) < 0 || kt_text_add(&program->text, filter ?: "") < 0)
		return kt_errno();
	for (char **text = texts; *text && !err; text++)
		if (!strcmp(*text, "$args") || !strcmp(*text, "$arg*"))
			err = add_all_arguments(compiler);
		else if (!strcmp(*text, "$fields"))
			err = add_all_fields(compiler);
		else if (!strcmp(*text, "$who"))
			err = add_who(compiler);
		else
			err = add_fetch(compiler, *text, kt_fetch_is_named(*text));
	if (!err && filter)
		err = kt_filter_compile(program, filter);
	if (!err && compiler->scope.place->syscall.checks_abi)
		err = require(compiler, KTRACE_SRC_IN_ABI,
			      compiler->scope.place->syscall.word_size);
	if (!err && compiler->scope.on_return && makes_a_task(compiler->scope.place))
		kt_warn(&compiler->scope.base,
			"only the parent returns from %s; tracepoint:sched_process_fork has each child",
			compiler->scope.place->syscall.name);
	if (!err && compiler->cgroup)
		err = require(compiler, KTRACE_SRC_IN_CGROUP, compiler->cgroup);
	if (!err && compiler->in_tree)
		err = require(compiler, KTRACE_SRC_IN_TREE, 0);
	if (!err && compiler->under)
		err = require(compiler, KTRACE_SRC_UNDER, 0);
	return err ?: add_extensions(compiler);
}

/* A tracepoint's arguments cost less than its fields, so they come first. */
int kt_compile(struct kt_compiler *compiler, const char *const *fetches, const char *filter)
{
	struct kt_probe_scope *scope = &compiler->scope;
	g_autofree char *why = NULL;
	bool asked = fetches && g_strv_contains(fetches, "$fields");
	int err, second;

	scope->base.function = scope->place->symbol;
	scope->base.module = scope->place->module;
	scope->base.is_tracepoint = scope->place->tracepoint;
	scope->event = NULL;
	err = compile(compiler, fetches, filter);
	if (!err || !scope->place->tracepoint)
		return err;
	why = g_strdup(ktrace_error());
	if (scope->base.pending)
		kt_set_error(EINVAL,
			     "fields are not for --pending, as they keep their module loaded");
	else
		scope->event = kt_tracefs_event(&scope->target->tracefs, scope->place->symbol);
	second = scope->event ? compile(compiler, fetches, filter) : kt_errno();
	if (!second || asked || !strcmp(why, ktrace_error()))
		return second;
	if (!scope->event)
		return kt_fail(-err, "%s", why);
	return kt_fail(-second,
		       "%s\nA probe has either a tracepoint's arguments or its fields, and of those: %s",
		       why, ktrace_error());
}

static bool reads_arguments(const struct kt_value *value)
{
	for (unsigned int i = 0; i < value->nr_steps; i++)
		if (value->steps[i].op == KTRACE_OP_SOURCE &&
		    value->steps[i].size <= KTRACE_SRC_ARGUMENT)
			return true;
	return false;
}

bool kt_compiler_reads_arguments(const struct kt_compiler *compiler, bool tested)
{
	for (unsigned int i = 0;
	     i < (tested ? compiler->program.filter.nr_tests : compiler->program.nr_fetches); i++)
		if (reads_arguments(
			    &compiler->program
				     .fetches[tested ? compiler->program.filter.tests[i].fetch : i]
				     .value))
			return true;
	return false;
}
