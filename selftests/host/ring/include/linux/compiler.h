/* SPDX-License-Identifier: GPL-2.0-only */
/* What orders the ring's accesses. With SHIM_STEPS, a test can interrupt each. */
#ifndef SHIM_LINUX_COMPILER_H
#define SHIM_LINUX_COMPILER_H

#include <linux/types.h>

#ifdef SHIM_STEPS
void shim_step(void);
#else
static inline void shim_step(void) { }
#endif

#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

#define OPTIMIZER_HIDE_VAR(var)	asm("" : "+r" (var))

static inline void barrier(void)
{
	shim_step();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* On x86, both order only the compiler. */
#define smp_rmb()	({ shim_step(); __atomic_thread_fence(__ATOMIC_ACQUIRE); })
/* A release fence is a little stronger than the kernel's. */
#define smp_wmb()	({ shim_step(); __atomic_thread_fence(__ATOMIC_RELEASE); })

#define READ_ONCE(x)	({ shim_step(); *(const __volatile__ typeof(x) *)&(x); })

#define WRITE_ONCE(x, value)					\
	do {							\
		typeof(x) __value = (value);			\
								\
		shim_step();					\
		*(__volatile__ typeof(x) *)&(x) = __value;	\
		shim_step();					\
	} while (0)

/* The ring releases only 64-bit words. */
static inline void smp_store_release(u64 *p, u64 value)
{
	__atomic_thread_fence(__ATOMIC_RELEASE);
	WRITE_ONCE(*p, value);
}

/* Likewise. */
static inline u64 smp_load_acquire(const u64 *p)
{
	u64 value = READ_ONCE(*p);

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return value;
}

static inline u64 cmpxchg64_local(u64 *p, u64 old, u64 new)
{
	shim_step();
	/* With no lock prefix, as in the kernel. */
	asm volatile("cmpxchgq %2, %1" : "+a" (old), "+m" (*p) : "r" (new) : "memory", "cc");
	shim_step();
	return old;
}

#endif
