// SPDX-License-Identifier: GPL-2.0-only
/* The System V calling convention, without the floating point that the kernel never passes. */
#include "abi.h"

#define REGISTER_WORDS	6

static unsigned int words_of(const struct btf *btf, uint32_t id)
{
	return (MAX(btf__resolve_size(btf, id), 0) + 7) / 8;
}

/* Does it have a number at an offset that is no multiple of its size? */
static bool is_misaligned(const struct btf *btf, uint32_t id, uint32_t offset)
{
	const struct btf_type *type = kt_btf_resolve(btf, id);

	if (btf_is_array(type))
		return btf_array(type)->nelems && is_misaligned(btf, btf_array(type)->type, offset);
	if (!btf_is_composite(type))
		return offset % MAX(btf__resolve_size(btf, id), 1);
	for (int i = 0; i < btf_vlen(type); i++)
		if (!btf_member_bitfield_size(type, i) &&
		    is_misaligned(btf, btf_members(type)[i].type,
				  offset + btf_member_bit_offset(type, i) / 8))
			return true;
	return false;
}

static bool is_class_memory(const struct btf *btf, uint32_t id)
{
	return words_of(btf, id) > 2 || is_misaligned(btf, id, 0);
}

void kt_x86_lay_out_call(const struct btf *btf, const struct btf_type *prototype,
			 struct kt_call_layout *layout)
{
	unsigned int registers, stack = REGISTER_WORDS;

	*layout = (struct kt_call_layout){
		.result_in_memory = is_class_memory(btf, prototype->type),
	};
	registers = layout->result_in_memory;
	for (int i = 0; i < MIN(btf_vlen(prototype), KTRACE_MAX_ARG_WORDS); i++) {
		uint32_t id = btf_params(prototype)[i].type;
		unsigned int words = words_of(btf, id);

		/* A value is never split, and a later one may take the registers that it left. */
		if (!is_class_memory(btf, id) && registers + words <= REGISTER_WORDS) {
			layout->words[i] = registers;
			registers += words;
		} else {
			stack += btf__align_of(btf, id) > 8 && stack % 2;
			layout->words[i] = stack;
			stack += words;
		}
	}
	layout->nr_words = stack > REGISTER_WORDS ? stack : registers;
}
