// SPDX-License-Identifier: GPL-2.0-only
/* Open a missing file, then make each system call with arguments that it refuses. Needs no libc. */

#ifdef __x86_64__
enum { OPENAT = 257, EXIT_GROUP = 231 };
#elif defined(__aarch64__)
enum { OPENAT = 56, EXIT_GROUP = 94 };
#else
enum { OPENAT = 295, EXIT_GROUP = 252 };
#endif

/* Those that end, fork, wait or change too much, whatever their arguments. */
static const short avoided[] = {
#ifdef __x86_64__
	15, 34, 56, 57, 58, 60, 153, 231, 335, 336, -1
#elif defined(__aarch64__)
	58, 93, 94, 139, 220, -1
#else
	1, 2, 29, 72, 111, 119, 120, 173, 190, 252, -1
#endif
};

static void call(long number, long first, long second, long rest)
{
#ifdef __x86_64__
	register long r10 asm("r10") = rest;

	asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(rest), "r"(r10)
		     : "rcx", "r11", "memory");
#elif defined(__aarch64__)
	register long x0 asm("x0") = first, x1 asm("x1") = second, x2 asm("x2") = rest;
	register long x3 asm("x3") = rest, x8 asm("x8") = number;

	asm volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
#else
	asm volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(rest), "S"(rest)
		     : "memory");
#endif
}

void _start(void);

void _start(void)
{
	const short *avoid = avoided;
	volatile char path[] = "/no/such/file";

	call(OPENAT, -100, (long)path, 2);
	for (long number = 0; number < 470; number++)
		if (number == *avoid)
			avoid++;
		else
			call(number, -1, -1, -1);
	call(EXIT_GROUP, 0, 0, 0);
}
