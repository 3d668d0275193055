// SPDX-License-Identifier: GPL-2.0-only
/* Arguments and their members by name, with types from the kernel's BTF. */
#include <bpf/btf.h>

#include "program.h"
#include "scan.h"

struct prototype {
	const struct btf *btf;
	const struct btf_param *params;
	unsigned int nr_params;
	uint32_t returns;
};

static const char *name_of(const struct btf *btf, uint32_t offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static bool name_is(const char *name, const char *text, size_t length)
{
	return !strncmp(name, text, length) && !name[length];
}

static int find_prototype(struct kt_program *program, struct prototype *prototype)
{
	g_autofree char *name = NULL;
	const struct kt_place *place = program->place;
	const struct btf *btf = kt_kernel_btf(program->kernel, place->module);
	const struct btf_type *type;

	if (!btf && program->pending && !kt_kernel_has_module(program->kernel, place->module))
		return kt_fail(ENODATA,
			       "names come from the BTF of %s, which is not loaded: use $argN, or add the probe while it is loaded",
			       place->module);
	if (!btf)
		return kt_fail(ENODATA, "names need BTF, so use $argN; %s", ktrace_error());
	/* A clone goes by its original. A tracepoint's iterator has its arguments, and one more. */
	name = g_strdup_printf("%s%.*s", place->tracepoint ? "__traceiter_" : "",
			       (int)strcspn(place->symbol, "."), place->symbol);
	type = kt_kernel_function(program->kernel, btf, name);
	if (!type)
		return kt_fail(ENODATA, "BTF does not describe %s, so use $argN", place->symbol);
	type = btf__type_by_id(btf, type->type);
	*prototype = (struct prototype) {
		.btf = btf,
		.params = btf_params(type) + place->tracepoint,
		.nr_params = btf_vlen(type) - MIN(btf_vlen(type), place->tracepoint),
		.returns = type->type,
	};
	/* The "..." of a variadic function. */
	if (prototype->nr_params && !prototype->params[prototype->nr_params - 1].type)
		prototype->nr_params--;
	return 0;
}

static bool is_plain_char(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type;

	/* u8 is unsigned char too, but holds bytes. */
	for (type = btf__type_by_id(btf, id); btf_is_mod(type);
	     type = btf__type_by_id(btf, type->type))
		;
	return btf_is_int(type) && g_str_has_suffix(name_of(btf, type->name_off), "char");
}

static bool infer_scalar(const struct btf *btf, const struct btf_type *type,
			 struct ktrace_fetch *fetch)
{
	if (btf_is_ptr(type)) {
		fetch->type = btf_is_func_proto(kt_btf_resolve(btf,
							       type->type)) ? KTRACE_TYPE_SYMBOL :
									    KTRACE_TYPE_HEX;
		fetch->size = sizeof(uint64_t);
		return true;
	}
	if ((!btf_is_int(type) && !btf_is_any_enum(type)) || type->size > sizeof(uint64_t))
		return false;
	fetch->size = type->size;
	if (btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED : btf_kflag(type))
		fetch->type = KTRACE_TYPE_SIGNED;
	else
		fetch->type = KTRACE_TYPE_UNSIGNED;
	return true;
}

static void infer(const struct btf *btf, uint32_t id, struct kt_value *value)
{
	const struct btf_type *type = kt_btf_resolve(btf, id);
	struct ktrace_fetch *fetch = &value->fetch;
	int depth;

	/* Such as atomic_t and kuid_t, which wrap one number. */
	for (depth = 0; depth < KT_BTF_MAX_NESTING && btf_is_struct(type) && btf_vlen(type) == 1 &&
	     !btf_member_bitfield_size(type, 0); depth++)
		type = kt_btf_resolve(btf, btf_members(type)->type);

	if (btf_is_array(type) && is_plain_char(btf, btf_array(type)->type)) {
		fetch->type = KTRACE_TYPE_STRING;
		fetch->size = 0;
		fetch->max_length = MIN(btf_array(type)->nelems, KTRACE_MAX_STRING);
	} else if (btf_is_array(type)) {
		const struct btf_array *array = btf_array(type);

		value->aggregate = !array->nelems || array->nelems > KTRACE_MAX_ARRAY ||
				   !infer_scalar(btf, kt_btf_resolve(btf, array->type), fetch);
		fetch->count = value->aggregate ? 0 : array->nelems;
	} else {
		value->aggregate = !infer_scalar(btf, type, fetch);
		value->points_to_string = btf_is_ptr(type) && is_plain_char(btf, type->type);
	}
	/* A pointer is where a string's address is, not where the string is. */
	if (btf_is_ptr(type))
		value->in_place = false;
}

static int fail_no_member(const struct btf *btf, const struct btf_type *type, const char *name)
{
	g_autofree char *names = kt_btf_member_names(btf, type);

	return kt_fail(ENOENT, "%s %s has no member '%s'; it has %s",
		       btf_is_union(type) ? "union" : "struct", name_of(btf, type->name_off), name,
		       names);
}

/* Add @bytes to where @value is read from. */
static int advance(struct kt_value *value, uint64_t bytes)
{
	__s32 *offset = &value->fetch.offsets[value->fetch.nr_derefs - 1];

	if (bytes > INT32_MAX || *offset + (int64_t)bytes > INT32_MAX)
		return kt_fail(ERANGE, "an offset must fit 32 bits");
	*offset += bytes;
	return 0;
}

static int take_bitfield(const struct btf *btf, const struct kt_member *member,
			 struct kt_value *value)
{
	struct ktrace_fetch *fetch = &value->fetch;
	unsigned int unit;

	infer(btf, member->type, value);
	/* In a packed struct it may straddle the words of its type. */
	unit = fetch->size * 8;
	if (member->bit_offset % unit + member->bit_width > unit) {
		fetch->size = sizeof(uint64_t);
		unit = 8;
	}
	fetch->bit_offset = member->bit_offset % unit;
	fetch->bit_width = member->bit_width;
	return advance(value, (member->bit_offset - fetch->bit_offset) / 8);
}

/* Step into the member at @text. Returns 1 after a bitfield, which ends a path. */
static int parse_member(const struct btf *btf, uint32_t *id, const char **text,
			struct kt_value *value)
{
	const struct btf_type *type = kt_btf_resolve(btf, *id);
	g_autofree char *name = g_strndup(*text, kt_identifier_length(*text));
	struct kt_member member;

	/* Either operator will do: the type says which is meant. */
	if (btf_is_ptr(type)) {
		type = kt_btf_resolve(btf, type->type);
		if (kt_value_follow(value, 0, false))
			return kt_errno();
	}
	if (!btf_is_composite(type))
		return kt_fail(EINVAL, "'%s' has no members that BTF knows", value->fetch.name);
	if (!value->fetch.nr_derefs)
		return kt_fail(EINVAL, "'%s' is passed by value: fetch it whole",
			       value->fetch.name);
	if (!kt_btf_member(btf, type, name, &member))
		return fail_no_member(btf, type, name);

	g_strlcpy(value->fetch.name, name, sizeof(value->fetch.name));
	*text += strlen(name);
	*id = member.type;
	if (member.bit_width)
		return take_bitfield(btf, &member, value) ?: 1;
	return advance(value, member.bit_offset / 8);
}

static int parse_index(const struct btf *btf, uint32_t *id, const char **text,
		       struct kt_value *value)
{
	const struct btf_type *type = kt_btf_resolve(btf, *id);
	uint64_t index;
	int64_t size;

	if (!kt_scan_number(text, &index) || !kt_scan(text, "]") || index > INT32_MAX)
		return kt_fail(EINVAL, "an index is a number in brackets");
	if (!btf_is_ptr(type) && !btf_is_array(type))
		return kt_fail(EINVAL, "'%s' is no array or pointer", value->fetch.name);
	*id = btf_is_ptr(type) ? type->type : btf_array(type)->type;
	size = btf__resolve_size(btf, *id);
	if (size <= 0)
		return kt_fail(EINVAL, "the elements of '%s' have no size", value->fetch.name);
	if (btf_is_ptr(type) && kt_value_follow(value, 0, false))
		return kt_errno();
	return advance(value, index * size);
}

/* Follow ->member, .member and [index] from a value of type @id. */
static int parse_path(const struct btf *btf, uint32_t id, const char **text, struct kt_value *value)
{
	int err = 0;

	while (!err) {
		if (kt_scan(text, "->") || kt_scan(text, "."))
			err = parse_member(btf, &id, text, value);
		else if (kt_scan(text, "["))
			err = parse_index(btf, &id, text, value);
		else
			break;
	}
	if (err)
		return MIN(err, 0);
	infer(btf, id, value);
	/* What fits no type of ours but came in a register is shown as that register. */
	if (!value->fetch.nr_derefs &&
	    (value->aggregate || value->fetch.count || !value->fetch.size)) {
		value->fetch.type = KTRACE_TYPE_HEX;
		value->fetch.size = sizeof(uint64_t);
		value->fetch.count = 0;
		value->fetch.max_length = 0;
		value->aggregate = false;
	}
	return 0;
}

/* After a struct that takes two registers, or goes on the stack, counting fails. */
static bool argument_is_in_order(const struct prototype *prototype, unsigned int index)
{
	unsigned int i;

	for (i = 0; i <= index; i++)
		if (btf__resolve_size(prototype->btf, prototype->params[i].type) >
		    (int)sizeof(uint64_t))
			return false;
	return index < KTRACE_MAX_ARGS;
}

int kt_btf_argument_names(struct kt_program *program, GPtrArray *names)
{
	struct prototype prototype;
	unsigned int i;

	if (kt_need_entry(program, "an argument") || find_prototype(program, &prototype))
		return kt_errno();
	for (i = 0; i < prototype.nr_params; i++) {
		const char *name = name_of(prototype.btf, prototype.params[i].name_off);

		if (!argument_is_in_order(&prototype, i)) {
			kt_note("%s: leaving out '%s' and what follows, which are not passed a word each",
				program->place->symbol, name);
			break;
		}
		g_ptr_array_add(names, *name ? g_strdup(name) : g_strdup_printf("$arg%u", i + 1));
	}
	return 0;
}

static int fail_no_argument(struct kt_program *program, const char *text, size_t length)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *list = NULL;

	kt_btf_argument_names(program, names);
	g_ptr_array_add(names, NULL);
	list = g_strjoinv(", ", (char **)names->pdata);
	return kt_fail(ENOENT, "%s has no argument '%.*s'; it has %s", program->place->symbol,
		       (int)length, text, *list ? list : "none");
}

int kt_btf_argument(struct kt_program *program, const char **text, struct kt_value *value)
{
	size_t length = kt_identifier_length(*text);
	struct prototype prototype;
	unsigned int i;

	if (kt_need_entry(program, "an argument's name") || find_prototype(program, &prototype))
		return kt_errno();
	for (i = 0; i < prototype.nr_params; i++)
		if (name_is(name_of(prototype.btf, prototype.params[i].name_off), *text, length))
			break;
	if (i == prototype.nr_params)
		return fail_no_argument(program, *text, length);
	if (!argument_is_in_order(&prototype, i))
		return kt_fail(EINVAL,
			       "it is, or follows, a struct passed by value: fetch a register");

	value->fetch.source = KTRACE_SRC_ARGUMENT;
	value->fetch.operand = i;
	g_strlcpy(value->fetch.name, *text, MIN(length + 1, sizeof(value->fetch.name)));
	*text += length;
	return parse_path(prototype.btf, prototype.params[i].type, text, value);
}

int kt_btf_retval(struct kt_program *program, const char **text, struct kt_value *value)
{
	bool has_path = **text == '.' || **text == '[' || !strncmp(*text, "->", 2);
	struct prototype prototype;

	/* A type or a ')' follows: the user says what it is. */
	if (**text && !has_path)
		return KT_BTF_ABSENT;
	if (find_prototype(program, &prototype))
		return has_path ? kt_errno() : KT_BTF_ABSENT;
	if (!prototype.returns && !has_path)
		return KT_BTF_VOID;
	return parse_path(prototype.btf, prototype.returns, text, value);
}
