// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "orc.h"

#define NR_VERSIONS	4
#define MAX_ENTRIES	(1 << 24)
#define MIN_ENTRIES	1000
#define MAX_SEARCH	(128 << 20)
#define HASH_SIZE	8
#define BATCH		4096

/* How the header starts. It is a hash of the kernel's definitions, and version 1 has none. */
static const char *const hashes[NR_VERSIONS + 1] = {
	[2] = "\xdb\x84\xae\xd4\x10\x3b\x31\xdd",
	[3] = "\xfe\x5d\x32\xbf\x58\x1b\xd6\x3b",
	[4] = "\x13\x7c\x36\xad\x76\x27\xc4\xdd",
};

static const enum kt_orc_register registers_v1[16] = {
	KT_ORC_UNDEFINED, KT_ORC_PREV_SP, KT_ORC_DX, KT_ORC_DI, KT_ORC_BP, KT_ORC_SP, KT_ORC_R10,
	KT_ORC_R13, KT_ORC_BP_INDIRECT, KT_ORC_SP_INDIRECT,
};

static const enum kt_orc_register registers_v4[16] = {
	KT_ORC_UNDEFINED, KT_ORC_AX, KT_ORC_DX, KT_ORC_SP, KT_ORC_BP, KT_ORC_DI, KT_ORC_R10,
	KT_ORC_R13, KT_ORC_PREV_SP, KT_ORC_SP_INDIRECT, KT_ORC_BP_INDIRECT,
};

/* Before 6.4, an entry without a rule was told by its register and not by its type. */
static bool decode_old_type(int version, unsigned int bits, struct kt_orc *orc)
{
	unsigned int type = bits & 3, end = version == 1 ? 4 : 8;

	orc->signal = version == 1 ? type : bits & 4;
	if (type == 3 || bits >= 2 * end)
		return false;
	if (orc->sp_reg != KT_ORC_UNDEFINED) {
		orc->type = KT_ORC_CALL + type;
		return true;
	}
	orc->type = bits & end ? KT_ORC_END : KT_ORC_NO_RULE;
	return true;
}

/* Returns false if the bytes are no entry of that version, which is 1 to 4. */
static bool decode_entry(int version, const uint8_t *bytes, struct kt_orc *orc)
{
	const enum kt_orc_register *registers = version < 4 ? registers_v1 : registers_v4;
	unsigned int bits = bytes[5];

	*orc = (struct kt_orc) {
		.sp_offset = (int16_t)(bytes[0] | bytes[1] << 8),
		.bp_offset = (int16_t)(bytes[2] | bytes[3] << 8),
		.sp_reg = registers[bytes[4] & 15],
		.bp_reg = registers[bytes[4] >> 4],
	};
	if (orc->sp_reg == KT_ORC_INVALID || orc->bp_reg == KT_ORC_INVALID)
		return false;
	if (version < 3)
		return decode_old_type(version, bits, orc);
	orc->type = bits & 7;
	orc->signal = bits & 8;
	return bits < 16 && orc->type <= KT_ORC_REGS_PARTIAL;
}

/* What a table looks like if it is taken to be of one version. */
struct fit {
	uint64_t ordinary;	/* calls that count from SP: most of any real table */
	uint64_t odd;
};

static bool measure(const struct kt_space *space, const struct kt_orc_table *table, int version,
		    struct fit *fit)
{
	uint8_t batch[BATCH][KT_ORC_ENTRY_SIZE];
	struct kt_orc orc;

	*fit = (struct fit){ 0 };
	for (uint64_t done = 0, count; done < table->count; done += count) {
		count = MIN(table->count - done, BATCH);
		if (!kt_space_read(space, table->entries + done * KT_ORC_ENTRY_SIZE, batch,
				   count * KT_ORC_ENTRY_SIZE))
			continue;
		for (uint64_t i = 0; i < count; i++) {
			/* An end of version 1 looks like a signal from nowhere in version 2. */
			if (!decode_entry(version, batch[i], &orc) ||
			    (orc.signal && orc.type == KT_ORC_NO_RULE))
				fit->odd++;
			else if (orc.type == KT_ORC_CALL && orc.sp_reg == KT_ORC_SP)
				fit->ordinary++;
		}
	}
	return fit->ordinary > table->count / 4;
}

static int by_header(const struct kt_space *space, const struct kt_orc_table *table,
		     uint64_t header, const char *release)
{
	g_autoptr(GString) name = g_string_new(NULL);
	uint8_t hash[KT_ORC_HEADER_SIZE];
	struct fit fit;

	if (!kt_space_read(space, header, hash, sizeof(hash)))
		return kt_fail(EBADMSG, "the ORC header is missing");
	for (int version = 2; version <= NR_VERSIONS; version++) {
		if (memcmp(hash, hashes[version], HASH_SIZE) != 0)
			continue;
		if (measure(space, table, version, &fit))
			return version;
		return kt_fail(EBADMSG,
			       "the ORC table is damaged, or not of version %d as its header says",
			       version);
	}
	for (size_t i = 0; i < sizeof(hash); i++)
		g_string_append_printf(name, "%02x", hash[i]);
	return kt_fail(EPROTONOSUPPORT,
		       "kernel %s has the unknown ORC version %s; this tool reads 1 to %d", release,
		       name->str, NR_VERSIONS);
}

static int version_of_release(const char *release)
{
	char *rest;
	unsigned long number = strtoul(release, &rest, 10) * 1000;

	number += *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
	return 1 + (number >= 6003) + (number >= 6004) + (number >= 7001);
}

/* Vendors backport, so the release only decides between versions that fit equally well. */
static int by_release(const struct kt_space *space, const struct kt_orc_table *table,
		      const char *release)
{
	int expected = version_of_release(release), best = 0;
	uint64_t fewest = UINT64_MAX;
	struct fit fit;

	for (int i = 0; i < NR_VERSIONS && fewest; i++) {
		int version = (expected - 1 + i) % NR_VERSIONS + 1;

		if (measure(space, table, version, &fit) && fit.odd < fewest) {
			fewest = fit.odd;
			best = version;
		}
	}
	return best ?: kt_fail(EPROTONOSUPPORT,
			       "the ORC table of kernel %s is damaged or of an unknown version",
			       release);
}

int kt_orc_version(const struct kt_space *space, const struct kt_orc_table *table,
		   uint64_t header)
{
	const char *line = kt_vmcoreinfo_text(space, "OSRELEASE") ?: "?";
	char release[65];
	size_t length;

	/* It goes into messages. */
	for (length = 0; length < sizeof(release) - 1 && g_ascii_isgraph(line[length]); length++)
		release[length] = line[length];
	release[length] = '\0';
	if (!table->count || table->count > MAX_ENTRIES)
		return kt_fail(EBADMSG, "the size of the ORC table makes no sense");
	return header ? by_header(space, table, header, release) :
			by_release(space, table, release);
}

/*
 * Between the text and the init sections, the addresses of the entries are by far the longest run
 * of offsets that lead to ever later code. The entries follow them at once.
 */
void kt_orc_search(const struct kt_space *space, const struct kt_symtab *symtab,
		   struct kt_orc_table *table)
{
	uint64_t text = kt_symtab_address(symtab, "_stext"), last = 0, run = 0,
		 longest = MIN_ENTRIES;
	uint64_t start = kt_symtab_address(symtab, "_etext") & ~3ULL;
	uint64_t end = MIN(kt_symtab_address(symtab, "_sinittext"), start + MAX_SEARCH);

	for (uint64_t at = start; at < end; at += sizeof(int32_t)) {
		int32_t offset = 0;
		uint64_t target;

		if (!kt_space_read(space, at, &offset, sizeof(offset)))
			at += KT_MIN_PAGE_SIZE - sizeof(offset) - at % KT_MIN_PAGE_SIZE;
		target = at + offset;
		if (target < text || (target > start + sizeof(offset) && target < end) ||
		    target > end + MAX_SEARCH)
			run = 0;
		else
			run = target >= last ? run + 1 : 1;
		last = target;
		if (run <= longest)
			continue;
		longest = run;
		table->count = run;
		table->entries = at + sizeof(offset);
		table->ips = table->entries - run * sizeof(offset);
	}
}

bool kt_orc_find(const struct kt_space *space, const struct kt_orc_table *table, int version,
		 uint64_t address, struct kt_orc *orc)
{
	uint64_t low = 0, high = table->count, found = 0;
	uint8_t bytes[KT_ORC_ENTRY_SIZE];

	/* Of several entries for one address the last counts: the others end sections. */
	while (low < high) {
		uint64_t middle = low + (high - low) / 2, place = table->ips + 4 * middle;
		int32_t offset;

		if (!kt_space_read(space, place, &offset, sizeof(offset)))
			return false;
		if (place + offset <= address) {
			found = place + offset;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	if (!low || found < table->start) {
		*orc = (struct kt_orc){ .type = KT_ORC_NO_RULE };
		return true;
	}
	return kt_space_read(space, table->entries + (low - 1) * KT_ORC_ENTRY_SIZE, bytes,
			     sizeof(bytes)) && decode_entry(version, bytes, orc);
}
