// SPDX-License-Identifier: GPL-2.0-only
/*
 * Convert the catalog entries of version 1. Only a probe's differs from today's:
 *
 * - A fetch gave its source and offsets in members of its own. It had steps, in an
 *   extension, only if those members could not express them.
 * - Records had an origin only if an extension said so. Two fetches stood in for it.
 * - The count of throttled hits was in an extension, and in a second table of rows.
 * - In a region, one row with the sums followed its state.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <glib.h>
#include <ktrace/extension.h>

#include "version1.h"

#define V1_MAX_DEREFS		8
#define V1_ORIGIN_FETCHES	2
#define V1_ROW_SIZE		64

enum {
	V1_EXT_COUNTERS = 1,
	V1_EXT_STEPS = 5,
	V1_EXT_ORIGIN = 7,
	V1_EXT_FPROBE = 14,
	V1_EXT_SAME_STACK = 15,
};

struct v1_fetch {
	char name[KTRACE_FETCH_NAME_LEN];
	uint64_t operand;
	int32_t offsets[V1_MAX_DEREFS];
	uint16_t user;		/* bit N: read number N is of user memory */
	uint16_t max_length;
	uint8_t nr_derefs, source, type, size, count, bit_offset, bit_width, hidden;
	uint32_t reserved;
};

/* Tests, text and extensions follow the fetches, as they do today. */
struct v1_probe {
	struct ktrace_entry entry;
	uint64_t counters[V1_ROW_SIZE / sizeof(uint64_t)];
	uint64_t address;
	uint16_t state, attach;
	uint32_t error;
	char name[KTRACE_NAME_LEN];
	char module[KTRACE_MODULE_LEN];
	char symbol[KTRACE_SYMBOL_LEN];
	uint32_t offset, flags, buffer, max_active;
	uint16_t nr_fetches, nr_tests;
	uint32_t text_size;
	struct v1_fetch fetches[];
};

struct v1_counters {
	struct ktrace_extension extension;
	uint32_t count, stride;
	uint64_t throttled;
};

struct v1_steps {
	struct ktrace_extension extension;
	uint64_t fetch;
	struct ktrace_step steps[];
};

/* The extensions of a probe, sorted. */
struct v1_extensions {
	const struct v1_steps *steps[KTRACE_MAX_FETCHES];
	const struct v1_counters *counters;
	bool has_origin;
	GByteArray *kept;
};

static void sort_extensions(const struct v1_probe *old, __u64 offset, struct v1_extensions *found)
{
	const struct ktrace_extension *extension;

	while ((extension = ktrace_extension_next(old, old->entry.size, &offset))) {
		const struct v1_steps *steps = (const void *)extension;

		switch (extension->tag) {
		case V1_EXT_COUNTERS:
			if (extension->size >= sizeof(*found->counters))
				found->counters = (const void *)extension;
			break;
		case V1_EXT_STEPS:
			if (extension->size >= sizeof(*steps) && steps->fetch < old->nr_fetches)
				found->steps[steps->fetch] = steps;
			break;
		case V1_EXT_ORIGIN:
			found->has_origin = true;
			break;
		case V1_EXT_FPROBE:
		case V1_EXT_SAME_STACK:
			break;
		default:
			g_byte_array_append(found->kept, (const void *)extension, extension->size);
		}
	}
}

/* The steps that the members of @fetch stand for. Returns how many there are. */
static unsigned int decode_offsets(const struct v1_fetch *fetch, struct ktrace_step *steps)
{
	struct ktrace_step *step = steps;
	int i;

	*step = (struct ktrace_step){
		.op = KTRACE_OP_SOURCE, .size = fetch->source, .operand = fetch->operand,
	};
	for (i = 0; i < MIN(fetch->nr_derefs, V1_MAX_DEREFS); i++)
		*++step = (struct ktrace_step){
			.op = KTRACE_OP_LOAD, .size = sizeof(uint64_t),
			.operand = fetch->offsets[i],
			.flags = fetch->user >> i & KTRACE_STEP_USER,
		};
	if (fetch->count || fetch->type == KTRACE_TYPE_STRING) {
		step->size = 0;
		step->op = fetch->size ? KTRACE_OP_ARRAY :
			   fetch->count ? KTRACE_OP_STRINGS : KTRACE_OP_STRING;
		if (step->op == KTRACE_OP_STRINGS && fetch->user >> i & 1)
			step->flags |= KTRACE_STEP_USER_STRINGS;
		return step - steps + 1;
	}
	if (i)
		step->size = fetch->size;
	if (fetch->bit_width)
		*++step = (struct ktrace_step){
			.op = KTRACE_OP_BITS, .size = fetch->bit_width,
			.operand = fetch->bit_offset,
			.flags = fetch->type == KTRACE_TYPE_SIGNED ? KTRACE_STEP_SIGNED : 0,
		};
	*++step = (struct ktrace_step){ .op = KTRACE_OP_VALUE };
	return step - steps + 1;
}

static struct ktrace_fetch convert_fetch(const struct v1_fetch *old, const struct v1_steps *own,
					 GArray *all_steps)
{
	struct ktrace_step steps[KTRACE_MAX_STEPS];
	struct ktrace_fetch fetch = {
		.max_length = old->max_length, .type = old->type, .size = old->size,
		.count = old->count, .has_state = old->nr_derefs > 0, .hidden = old->hidden,
	};

	memcpy(fetch.name, old->name, sizeof(fetch.name));
	if (old->source == KTRACE_SRC_DURATION)
		g_strlcpy(fetch.name, "duration_ns", sizeof(fetch.name));
	fetch.nr_steps = own ? MIN((own->extension.size - sizeof(*own)) / sizeof(*steps),
				   KTRACE_MAX_STEPS) :
			       decode_offsets(old, steps);
	g_array_append_vals(all_steps, own ? own->steps : steps, fetch.nr_steps);
	return fetch;
}

static struct ktrace_counters convert_counters(const struct v1_probe *old,
					       const struct v1_counters *more, const uint8_t *rows)
{
	struct ktrace_counters sum = { .throttled = more ? more->throttled : 0 };
	uint64_t row[KTRACE_PROBE_ROW_SIZE / sizeof(uint64_t)] = { 0 };
	size_t nr_rows = rows ? old->entry.nr_rows : 0;

	memcpy(&sum, old->counters, sizeof(old->counters));
	for (size_t cpu = 0; cpu < nr_rows; cpu++) {
		memcpy(row, rows + cpu * V1_ROW_SIZE, V1_ROW_SIZE);
		if (more)
			memcpy(&row[KTRACE_COUNTER_THROTTLED], rows + (nr_rows + cpu) * V1_ROW_SIZE,
			       sizeof(*row));
		ktrace_counters_add_rows(&sum, row, 1);
	}
	return sum;
}

static struct ktrace_probe_entry convert_head(const struct v1_probe *old)
{
	struct ktrace_probe_entry head = {
		.entry = old->entry, .address = old->address, .state = old->state,
		.attach = old->attach, .error = old->error, .offset = old->offset,
		.flags = old->flags, .buffer = old->buffer, .max_active = old->max_active,
		.nr_tests = old->nr_tests, .text_size = old->text_size,
	};

	head.entry.constant = offsetof(struct ktrace_probe_entry, name);
	memcpy(head.name, old->name, sizeof(head.name));
	memcpy(head.module, old->module, sizeof(head.module));
	memcpy(head.symbol, old->symbol, sizeof(head.symbol));
	return head;
}

/* Where the fetches that stood in for the origin are: just before the hidden ones. */
static int find_origin(const struct v1_probe *old)
{
	int recorded = old->nr_fetches;

	while (recorded && old->fetches[recorded - 1].hidden)
		recorded--;
	return recorded - V1_ORIGIN_FETCHES;
}

static struct ktrace_entry *convert_probe(const struct v1_probe *old, size_t body, const void *rows)
{
	const struct ktrace_test *tests = (const void *)(old->fetches + old->nr_fetches);
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct ktrace_step));
	g_autoptr(GByteArray) kept = g_byte_array_new();
	struct ktrace_probe_entry head = convert_head(old);
	GString *new = g_string_new_len((const char *)&head, sizeof(head));
	struct v1_extensions extensions = { .kept = kept };
	int origin;

	sort_extensions(old, body, &extensions);
	origin = extensions.has_origin ? find_origin(old) : -1;
	for (int i = 0; i < old->nr_fetches; i++) {
		struct ktrace_fetch fetch;

		if (origin >= 0 && i >= origin && i < origin + V1_ORIGIN_FETCHES)
			continue;
		fetch = convert_fetch(&old->fetches[i], extensions.steps[i], steps);
		g_string_append_len(new, (const char *)&fetch, sizeof(fetch));
		head.nr_fetches++;
	}
	g_string_append_len(new, steps->data, (gssize)(steps->len * sizeof(struct ktrace_step)));
	for (int i = 0; i < old->nr_tests; i++) {
		struct ktrace_test test = tests[i];

		if (origin >= 0 && test.fetch >= origin)
			test.fetch -= V1_ORIGIN_FETCHES;
		g_string_append_len(new, (const char *)&test, sizeof(test));
	}
	/* The text, with its padding. */
	g_string_append_len(new, (const char *)(tests + old->nr_tests),
			    (const char *)old + body - (const char *)(tests + old->nr_tests));
	g_string_append_len(new, (const char *)kept->data, kept->len);

	head.entry.size = new->len;
	head.counters = convert_counters(old, extensions.counters, rows);
	head.flags |= origin < 0 ? KTRACE_PROBE_NO_ORIGIN : 0;
	head.nr_steps = steps->len;
	memcpy(new->str, &head, sizeof(head));
	return (void *)g_string_free(new, false);
}

const char *kt_entry_from_version1(struct ktrace_entry **entry, const void *rows)
{
	struct v1_probe *old = (void *)*entry;
	uint64_t body;

	if ((*entry)->type == KTRACE_ENTRY_PROBE) {
		if (old->entry.size < sizeof(*old) ||
		    old->entry.constant != offsetof(struct v1_probe, name))
			return "its size does not suit its type";
		body = sizeof(*old) + old->nr_fetches * sizeof(*old->fetches) +
		       old->nr_tests * sizeof(struct ktrace_test) +
		       ((old->text_size + 7ULL) & ~7ULL);
		if (body > MIN(old->entry.size, KTRACE_MAX_ENTRY) ||
		    old->nr_fetches > KTRACE_MAX_FETCHES)
			return "its parts do not fit";
		*entry = convert_probe(old, body, rows);
		g_free(old);
	}
	(*entry)->version = KTRACE_CATALOG_VERSION;
	(*entry)->checksum = ktrace_entry_checksum(*entry);
	return NULL;
}
