// SPDX-License-Identifier: GPL-2.0-only
/* Open a missing file, then make each system call with arguments that it refuses. Needs no libc. */

/* Those that end, fork, wait or change too much, whatever their arguments. */
static const short avoided[] = {
#ifdef __x86_64__
	15, 34, 56, 57, 58, 60, 153, 231, 335, 336, -1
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
#else
	asm volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(rest), "S"(rest)
		     : "memory");
#endif
}

void _start(void);

void _start(void)
{
	const int is_64 = sizeof(long) == 8;
	const short *avoid = avoided;
	volatile char path[] = "/no/such/file";

	call(is_64 ? 257 : 295, -100, (long)path, 2);
	for (long number = 0; number < 470; number++)
		if (number == *avoid)
			avoid++;
		else
			call(number, -1, -1, -1);
	call(is_64 ? 231 : 252, 0, 0, 0);
}
