// SPDX-License-Identifier: GPL-2.0-only
/*
 * What current has mapped at an address, and which build of which file that is. A hit may come
 * under mmap_lock or in the scheduler, so this takes no lock and no reference, and trusts no
 * pointer.
 */
#include <linux/elf.h>
#include <linux/mm.h>

#include "compat/compat.h"
#include "guard.h"
#include "lock.h"
#include "mapping.h"
#include "path.h"
#include "peek.h"

#define CACHE_SLOTS	15
#define MAX_HEADERS	32
#define MAX_NOTES	16
#define MAX_TREE_DEPTH	12
#define FS_TYPE_LEN	16
#define NOTE_BUILD_ID	3

/* Describing a file takes thousands of instructions, so each CPU keeps the result for a second. */
struct described {
	unsigned int next;
	u64 names[CACHE_SLOTS];		/* These are the addresses of dentries. */
	struct described_slot {
		const struct inode *inode;
		unsigned long since;	/* This is in jiffies. */
		u64 file[31];		/* This is a struct ktrace_user_file. */
	} slots[CACHE_SLOTS];
};

static struct described __percpu *caches;

/* This is a quicker peek_member() for a word, of a structure that has passed arch_may_peek(). */
#define peek_word(to, pointer, member)	arch_peek(to, (unsigned long)&(pointer)->member)

#ifdef HAVE_MM_MAPLE_TREE
/*
 * quirk_maple_walk: 6.1 to 7.3
 *
 * As mtree_load(), which before 6.4 needs mmap_lock. It also narrows @mapping to the range of the
 * entry. While another thread changes the tree, the result may be anything.
 */
static const struct vm_area_struct *quirk_maple_walk(struct mapping *mapping, unsigned long address)
{
	u64 entry = (__force unsigned long)READ_ONCE(current->mm->mm_mt.ma_root), pivot;
	unsigned long first = 0, last = TASK_SIZE_MAX;
	unsigned int depth, type, count, i;
	const unsigned long *pivots;

	for (depth = 0; depth < MAX_TREE_DEPTH; depth++) {
		type = entry >> MAPLE_NODE_TYPE_SHIFT & MAPLE_NODE_TYPE_MASK;
		count = (type == maple_arange_64 ? MAPLE_ARANGE64_SLOTS : MAPLE_RANGE64_SLOTS) - 1;
		pivots = ((const struct maple_node *)(entry & ~MAPLE_NODE_MASK))->mr64.pivot;
		if (!arch_may_peek((unsigned long)pivots))
			break;
		for (i = 0; i < count; i++) {
			if (!arch_peek(&pivot, (unsigned long)(pivots + i)))
				return NULL;
			if (pivot >= address)
				last = pivot;
			if (pivot >= address || (i && !pivot))
				break;
			first = pivot + 1;
		}
		if (!arch_peek(&entry, (unsigned long)(pivots + count + i)))
			break;
		if (type == maple_leaf_64) {
			mapping->start = first;
			mapping->size = last - first + 1;
			return (const void *)entry;
		}
	}
	return NULL;
}
#else
static const struct vm_area_struct *quirk_maple_walk(struct mapping *mapping, unsigned long address)
{
	return NULL;
}
#endif

void mapping_find(struct mapping *mapping, unsigned long address)
{
	u64 mm, start, end, flags, file, pgoff, anon;
	const struct vm_area_struct *vma;

	*mapping = (struct mapping) {};
	vma = quirk_maple_walk(mapping, address);
	if (!arch_may_peek((unsigned long)vma) || !peek_word(&mm, vma, vm_mm) ||
	    !peek_word(&start, vma, vm_start) || !peek_word(&end, vma, vm_end) ||
	    !peek_word(&flags, vma, vm_flags) || !peek_word(&file, vma, vm_file) ||
	    !peek_word(&pgoff, vma, vm_pgoff) || !peek_word(&anon, vma, anon_vma))
		return;
	if (mm == (unsigned long)current->mm && address >= start && address < end)
		*mapping = (struct mapping) {
			start, end - start, pgoff << PAGE_SHIFT, (const void *)file,
			flags & VM_EXEC,
			!anon && (flags & (VM_READ | VM_HUGETLB | VM_IO | VM_PFNMAP)) == VM_READ,
		};
}

/* Returns the address of the page with that @index, or NULL unless the page cache has its data. */
static const void *cached_page(const struct inode *inode, pgoff_t index)
{
	const struct address_space *pages;
	const struct xa_node *node;
	const struct folio *folio;
	pgoff_t rest = index, first;
	unsigned long flags;
	unsigned int depth;
	void *entry;
	u8 shift;

	if (!peek_member(&pages, inode, i_mapping) ||
	    !peek_member(&entry, pages, i_pages.xa_head) ||
	    (index && !xa_is_node(entry)))
		return NULL;
	for (depth = 0; depth < MAX_TREE_DEPTH && xa_is_node(entry); depth++) {
		node = xa_to_node(entry);
		if (!peek_member(&shift, node, shift) || shift >= BITS_PER_LONG ||
		    rest >> shift > XA_CHUNK_MASK ||
		    !peek_member(&entry, node, slots[rest >> shift]) ||
		    (xa_is_sibling(entry) &&
		     !peek_member(&entry, node, slots[xa_to_sibling(entry)])))
			return NULL;
		rest &= BIT(shift) - 1;
	}
	folio = entry;
	if (!folio || !IS_ALIGNED((unsigned long)folio, sizeof(long)) ||
	    !peek_member(&flags, folio, flags) || !(flags & BIT(PG_uptodate)) ||
	    !peek_member(&first, folio, index) || index - first >= PTRS_PER_PTE)
		return NULL;
	return page_to_virt((struct page *)folio) + (index - first) * PAGE_SIZE;
}

/* A private mapping that has ever been written to may have its own copy of the page in swap. */
static const void *untouched_data(unsigned long address)
{
	const struct inode *inode;
	struct mapping mapping;
	const void *page;

	mapping_find(&mapping, address);
	if (!mapping.file || !mapping.mirrors_file || !peek_member(&inode, mapping.file, f_inode))
		return NULL;
	page = cached_page(inode, (address - mapping.start + mapping.offset) >> PAGE_SHIFT);
	return page ? page + offset_in_page(address) : NULL;
}

/*
 * Read what current would find at @address, in a page of a file that it has not touched yet.
 * The mapping, the file or the page may be reused meanwhile, so the way there is checked
 * afterwards.
 */
bool mapping_peek_untouched(void *to, unsigned long address, size_t size)
{
	const void *data;

	if (!current->mm || address >= TASK_SIZE_MAX || size > PAGE_SIZE - offset_in_page(address))
		return false;
	data = untouched_data(address);
	if (!data)
		return false;
	if (!copy_from_kernel_nofault(to, data, size)) {
		/* The check must not be read before the data. */
		smp_rmb();
		if (untouched_data(address) == data)
			return true;
	}
	memset(to, 0, size);
	return false;
}

static bool read_page(void *to, const void *page, u64 offset, size_t size)
{
	return offset <= PAGE_SIZE - size && !copy_from_kernel_nofault(to, page + offset, size);
}

/* Returns the size of the build ID among the notes of @segment, or 0. It reads at most @left. */
static size_t read_notes(u8 *to, const void *page, const Elf64_Phdr *segment, int *left)
{
	struct {
		Elf64_Nhdr header;
		char name[4];
	} note;
	u64 at = segment->p_offset;

	while (at - segment->p_offset < segment->p_filesz && --*left >= 0 &&
	       read_page(&note, page, at, sizeof(note))) {
		size_t size = note.header.n_descsz;

		at += sizeof(note.header) + ALIGN((u64)note.header.n_namesz, 4);
		if (note.header.n_type == NOTE_BUILD_ID && !memcmp(note.name, "GNU", 4))
			return size <= KTRACE_MAX_BUILD_ID && read_page(to, page, at, size) ?
			       size : 0;
		at += ALIGN(size, 4);
	}
	return 0;
}

static size_t read_build_id(u8 *to, const struct inode *inode)
{
	const void *page = cached_page(inode, 0);
	int notes_left = MAX_NOTES;
	size_t size = 0, i;
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	if (!page || !read_page(&header, page, 0, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
		return 0;
	for (i = 0; !size && i < min_t(size_t, header.e_phnum, MAX_HEADERS); i++)
		if (read_page(&segment, page, header.e_phoff + i * sizeof(segment),
			      sizeof(segment)) &&
		    segment.p_type == PT_NOTE)
			size = read_notes(to, page, &segment, &notes_left);
	/* The page may have been reclaimed meanwhile. */
	smp_rmb();
	if (cached_page(inode, 0) == page)
		return size;
	memset(to, 0, KTRACE_MAX_BUILD_ID);
	return 0;
}

/* Before 6.7, a file in an overlay has the overlay's dentry and the inode of the layer's file. */
static const struct dentry *real_dentry(const struct file *file, const struct inode *inode)
{
	const struct hlist_node *alias;
	const struct dentry *dentry = NULL;
	const struct inode *named;

	if (peek_member(&dentry, file, f_path.dentry) && peek_member(&named, dentry, d_inode) &&
	    named != inode && peek_member(&alias, inode, i_dentry.first) && alias)
		return compat_dentry_of_alias(alias);
	return dentry;
}

/* Fill in all but the size and the ctime of the file. A path that does not fit loses its start. */
static noinline void describe(struct ktrace_user_file *to, size_t room, const struct file *file,
			      const struct inode *inode)
{
	static const struct ktrace_step of_dentry = { .op = KTRACE_OP_PATH, .size = 1 };
	const struct file_system_type *type;
	const struct super_block *sb;
	char *text = to->text;
	const char *name;
	size_t length;

	to->build_id_size = read_build_id(to->build_id, inode);
	if (peek_member(&sb, inode, i_sb) && peek_member(&type, sb, s_type) &&
	    peek_member(&name, type, name) && !copy_from_kernel_nofault(text, name, FS_TYPE_LEN))
		text += strnlen(text, FS_TYPE_LEN - 1);
	*text++ = ':';
	path_read(text, &of_dentry, (unsigned long)real_dentry(file, inode),
		  (char *)to + room - text - 1, &length);
	text += length;
	to->text_size = ALIGN(text + 1 - to->text, sizeof(u64));
	memset(text, 0, to->text + to->text_size - text);
}

static size_t size_of(const struct ktrace_user_file *file)
{
	return sizeof(*file) + file->text_size;
}

/* The slot of @name, which is taken from another if it has none. */
static struct described_slot *slot_for(u64 name)
{
	struct described *cache = raw_cpu_ptr(caches);
	struct described_slot *slot = cache->slots;
	u64 *known = cache->names;
	unsigned int oldest;

	for (; known != cache->names + CACHE_SLOTS; known++, slot++)
		if (*known == name)
			return slot;
	oldest = cache->next++ % CACHE_SLOTS;
	cache->names[oldest] = name;
	cache->slots[oldest].inode = NULL;
	return &cache->slots[oldest];
}

static void describe_by_cache(struct ktrace_user_file *to, size_t room, const struct file *file,
			      const struct inode *inode, u64 name)
{
	struct described_slot *slot = slot_for(name);
	const struct ktrace_user_file *known = (const void *)slot->file;
	const u64 *from = slot->file;
	size_t word;

	if (slot->inode == inode && known->ctime == to->ctime &&
	    known->file_size == to->file_size &&
	    jiffies - slot->since <= HZ) {
		/* A string instruction is slow to start. */
		for (word = size_of(known) / sizeof(u64); word--;)
			((u64 *)to)[word] = READ_ONCE(from[word]);
		return;
	}
	describe(to, room, file, inode);
	if (size_of(to) <= sizeof(slot->file)) {
		slot->inode = inode;
		slot->since = jiffies;
		memcpy(slot->file, to, size_of(to));
	}
}

/* Returns the size of the description. @room is a multiple of 8. */
size_t mapping_describe(struct ktrace_user_file *to, size_t room, const struct file *file)
{
	u64 pointer, name, size, seconds, nanoseconds;
	const struct inode *inode = NULL;

	*to = (struct ktrace_user_file) {};
	if (arch_may_peek((unsigned long)file) && peek_word(&pointer, file, f_inode))
		inode = (const void *)pointer;
	if (arch_may_peek((unsigned long)inode) && peek_word(&size, inode, i_size) &&
	    peek_word(&seconds, inode, COMPAT_CTIME_SEC) &&
	    peek_word(&nanoseconds, inode, COMPAT_CTIME_NSEC)) {
		to->file_size = size;
		to->ctime = seconds * NSEC_PER_SEC + (nanoseconds & COMPAT_CTIME_NSEC_MASK);
	}

	/*
	 * A nested hit leaves the cache alone, as the outer one may be changing it. The cache goes
	 * by dentries, as hard links share their inode.
	 */
	if (guard_depth() == 1 && room > sizeof_field(struct described_slot, file) + NAME_MAX &&
	    inode && peek_word(&name, file, f_path.dentry))
		describe_by_cache(to, room, file, inode, name);
	else
		describe(to, room, file, inode);
	return size_of(to);
}

/* Call this before a probe that needs mapping_describe() is armed. */
int mappings_prepare(void)
{
	lockdep_assert_held(&ktrace_lock);
	caches = caches ?: alloc_percpu(struct described);
	return caches ? 0 : -ENOMEM;
}

void mappings_exit(void)
{
	free_percpu(caches);
}
