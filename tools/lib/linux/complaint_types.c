// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "complaint_types.h"

#define DETAIL(start, part, ...)	{ start, part, KT_WARNING, KT_DETAIL, __VA_ARGS__ }
#define WARNING(start, part, ...)	{ start, part, KT_WARNING, KT_HEADLINE, __VA_ARGS__ }
#define OOPS(start, part, ...)		{ start, part, KT_OOPS, KT_HEADLINE, __VA_ARGS__ }
#define DIE(part, ...)			{ NULL, part, KT_OOPS, KT_DIE, __VA_ARGS__ }
#define LOCKDEP(part, ...)		WARNING(NULL, part, "bug", __VA_ARGS__)
#define OTHER(class, start, part, kind, name) \
	{ start, part, class, KT_HEADLINE, kind, name, NULL }

#define LIST	"corruption", "List corruption"
#define STACK	"stack-overflow", "Stack overflow", NULL
#define ATOMIC	"bug", "Sleeping in atomic context"
#define POINTER	"bad-pointer", "Bad pointer", NULL

/* The first that matches counts. */
static const struct kt_complaint_type types[] = {
	OTHER(KT_PANIC, "Kernel panic - ", NULL, "panic", "Panic"),
	DETAIL("list_add double add", NULL, LIST, "The entry is on that list already."),
	DETAIL("list_del corruption", "LIST_POISON", LIST, "The entry had been deleted already."),
	DETAIL("list_", " is NULL", LIST, "The list or the entry was zeroed, or never set up."),
	DETAIL("list_", " corruption", LIST, NULL),
	DETAIL("refcount_t: underflow", NULL, "use-after-free", "Reference count underflow",
	       "More references were dropped than taken, so the object has been freed already."),
	DETAIL("refcount_t: addition on 0", NULL, "use-after-free", "Reference to a dead object",
	       "A reference was taken after the last one had been dropped."),
	DETAIL("refcount_t: decrement hit 0", NULL, "bug", "Reference count error",
	       "refcount_dec() dropped the last reference, so nothing frees the object."),
	DETAIL("refcount_t: ", NULL, "bug", "Reference count overflow",
	       "References are leaked, or the count was overwritten."),
	DETAIL("usercopy: ", NULL, "corruption", "Bad copy to or from user space",
	       "The copy reaches beyond the object, or beyond the part that users may see."),
	DETAIL("skbuff: skb_over_panic", NULL, "corruption", "Overrun of an sk_buff",
	       "skb_put() was asked for more room than the buffer has at its tail."),
	DETAIL("skbuff: skb_under_panic", NULL, "corruption", "Underrun of an sk_buff",
	       "skb_push() was asked for more room than the buffer has at its head."),
	DETAIL(NULL, "detected buffer overflow", "corruption", "Buffer overflow",
	       "FORTIFY_SOURCE stopped a copy that is larger than its buffer."),
	DETAIL("memcpy: detected field-spanning", NULL, "corruption", "Write beyond a member",
	       NULL),
	DETAIL("kernel tried to execute NX-protected", NULL, POINTER),
	DETAIL("unable to execute userspace code", NULL, POINTER),
	DETAIL(NULL, ": Corrupted page table at address", "corruption", "Corrupt page table",
	       "An entry has reserved bits set, from a stray write or from faulty memory."),
	DETAIL("BUG: ", "stack guard page was hit", STACK),
	DETAIL("Insufficient stack space to handle", NULL, STACK),
	DETAIL("Missing ENDBR", NULL, "bad-pointer", "Call to an address that is no function",
	       NULL),
	DETAIL("CFI failure at ", NULL, "bad-pointer", "Call to a function of another type", NULL),
	DETAIL("UBSAN: array-index", NULL, "corruption", "Array index out of bounds", NULL),
	DETAIL("UBSAN: ", NULL, "bug", "Undefined behaviour", NULL),
	DETAIL("ODEBUG: ", " object", "bug", "Misuse of a timer or a work item", NULL),
	DETAIL("Trying to vfree() ", NULL, "bug", "Bad vfree()",
	       "The address is not from vmalloc(), or has been freed already."),

	OOPS("BUG: kernel NULL pointer", NULL, "bad-pointer", "NULL pointer dereference", NULL),
	OOPS("Unable to handle kernel NULL", NULL, "bad-pointer", "NULL pointer dereference", NULL),
	OOPS("BUG: unable to handle ", NULL, POINTER),
	OOPS("Unable to handle kernel ", NULL, POINTER),
	OOPS("kernel BUG at ", NULL, "bug", "BUG", NULL),
	OOPS(NULL, "PANIC: double fault", "bug", "Double fault", NULL),
	OOPS("PANIC: ", NULL, "bug", "Early exception", NULL),
	WARNING("BUG: scheduling while atomic", NULL, ATOMIC,
		"It slept in an interrupt, under a spinlock, or with preemption off."),
	WARNING("BUG: sleeping function called", NULL, ATOMIC,
		"It may sleep in an interrupt, under a spinlock, or with preemption off."),
	WARNING("bad: scheduling from the idle thread", NULL, ATOMIC,
		"It slept in an interrupt of the idle task."),
	DETAIL("Voluntary context switch within RCU", NULL, ATOMIC,
	       "It slept inside rcu_read_lock()."),
	WARNING("BUG: K", "use-after-free", "use-after-free", "Use after free", NULL),
	WARNING("BUG: K", "-free in ", "use-after-free", "Double or invalid free", NULL),
	WARNING("BUG: KASAN: vmalloc-out-of-bounds", NULL, "corruption",
		"Access outside any vmalloc area",
		"The area has been freed, was an unloaded module's, or ends before that address."),
	WARNING("BUG: K", "out-of-bounds", "corruption", "Access out of bounds", NULL),
	WARNING("BUG: K", "memory corruption", "corruption", "Memory corruption", NULL),
	WARNING("BUG: KASAN: ", NULL, "bug", "Bad access", NULL),
	WARNING("BUG: Bad page ", NULL, "corruption", "Bad page",
		"A page was freed twice or while in use, or its struct page was overwritten."),
	WARNING("BUG ", "): Object already free", "use-after-free", "Double free", NULL),
	WARNING("BUG ", "): Poison overwritten", "use-after-free", "Write to a freed object",
		"The code that found it is not the code that wrote."),
	WARNING("BUG ", " overwritten", "corruption", "Overrun of a slab object", NULL),
	WARNING("BUG ", ": Objects remaining", "bug", "Slab cache destroyed while in use", NULL),
	WARNING("irq ", ": nobody cared", "irq-storm", "Unhandled interrupt",
		"No handler claims it, so the kernel has switched the line off."),
	WARNING("BUG: workqueue leaked", NULL, "bug", "A work item left a lock held", NULL),
	OTHER(KT_LOCKUP, "BUG: workqueue lockup", NULL, "starvation", "Workqueue lockup"),
	OTHER(KT_LOCKUP, NULL, "BUG: soft lockup", "lockup", "Soft lockup"),
	OTHER(KT_LOCKUP, NULL, "atchdog detected hard LOCKUP", "lockup", "Hard lockup"),
	LOCKDEP(": possible recursive locking", "Recursive locking",
		"It takes a lock of a class that it holds already."),
	LOCKDEP(": possible circular locking", "Locks taken in opposite orders",
		"Two paths take the same locks in opposite orders, and could deadlock."),
	LOCKDEP(": inconsistent lock state", "Lock taken in and outside interrupts",
		"An interrupt that wants the lock could stop the code that holds it."),
	LOCKDEP(": bad unlock balance", "Release of a lock that is not held", NULL),
	LOCKDEP(": suspicious RCU usage", "Misuse of RCU", NULL),
	LOCKDEP(": suspicious rcu_", "Misuse of RCU", NULL),
	WARNING("BUG: ", NULL, "bug", "BUG", NULL),
	WARNING("WARNING: ", " at ", "bug", "WARNING", NULL),
	WARNING("WARNING: ", "detected", "bug", "Locking error", NULL),

	OTHER(KT_HUNG_TASK, "INFO: task ", " for more than ", "stuck-task", "Hung task"),
	OTHER(KT_RCU_STALL, "rcu: INFO: ", "stall", "rcu-stall", "RCU stall"),
	OTHER(KT_RCU_STALL, "INFO: rcu_", "stall", "rcu-stall", "RCU stall"),
	OTHER(KT_OOM, NULL, " invoked oom-killer: ", "oom", "Out of memory"),
	{ "Out of memory", NULL, KT_OOM, KT_DIE, "oom", "Out of memory", NULL },
	{ "Memory cgroup out of memory", NULL, KT_OOM, KT_DIE, "oom", "Out of memory", NULL },
	OTHER(KT_OOM, NULL, ": page allocation failure: ", "oom", "Allocation failure"),
	OTHER(KT_HARDWARE, "mce: [Hardware Error]: CPU", NULL, "hardware", "Machine check"),
	OTHER(KT_HARDWARE, NULL, "Hardware error from APEI", "hardware", "Hardware error"),
	OTHER(KT_HARDWARE, "EDAC ", " UE ", "hardware", "Uncorrected memory error"),
	OTHER(KT_HARDWARE, "EDAC ", " CE ", "hardware", "Corrected memory error"),
	OTHER(KT_HARDWARE, NULL, "PCIe Bus Error: severity=Cor", "hardware",
	      "Corrected PCIe error"),
	OTHER(KT_HARDWARE, NULL, "PCIe Bus Error: severity=", "hardware", "Uncorrected PCIe error"),
	OTHER(KT_HARDWARE, "SError Interrupt ", NULL, "hardware", "SError"),
	OTHER(KT_HARDWARE, "NMI: PCI system error", NULL, "hardware", "PCI system error"),
	OTHER(KT_BY_HAND, "NMI: IOCK error", NULL, "by-hand", "NMI"),
	OTHER(KT_BY_HAND, "Uhhuh. NMI received", NULL, "by-hand", "NMI"),
	OTHER(KT_BY_HAND, "sysrq: ", "Trigger a crash", "by-hand", "SysRq"),

	DIE("general protection fault", POINTER),
	DIE("stack segment: ", POINTER),
	DIE("stack guard page: ", STACK),
	DIE("divide error: ", "bug", "Division by zero", NULL),
	DIE("invalid opcode: ", "bug", "Invalid instruction", NULL),
	DIE("ndefined instruction", "bug", "Invalid instruction", NULL),
	DIE("int3: ", "bug", "Stray breakpoint", NULL),
	DIE("double fault: ", "bug", "Double fault", NULL),
	DIE("Bad pagetable: ", "corruption", "Corrupt page table", NULL),
	DIE("external abort", "hardware", "External abort",
	    "A device or the memory answered that access with an error."),
	/* Its error code or its syndrome follows. */
	DIE("Oops: 0", "bug", "Page fault", NULL),
	DIE("Oops: 9", "bug", "Page fault", NULL),
	DIE(": ", "bug", "Oops", NULL),
};

/* Such as "Oops: 0002 [#1] SMP". */
static bool is_die_line(const char *line)
{
	const char *count = strstr(line, " [#");

	return count && count - line > 4 && g_ascii_isxdigit(count[-1]) &&
	       g_ascii_isdigit(count[3]) && count[3 + strspn(count + 3, G_CSET_DIGITS)] == ']';
}

const struct kt_complaint_type *kt_complaint_type_of(const char *line)
{
	bool dies = is_die_line(line);

	for (const struct kt_complaint_type *type = types; type < types + G_N_ELEMENTS(types);
	     type++)
		if ((type->start ? *line == *type->start && g_str_has_prefix(line, type->start) :
				   type->stage != KT_DIE || dies) &&
		    (!type->part || strstr(line, type->part)))
			return type;
	return NULL;
}
