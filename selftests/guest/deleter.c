// SPDX-License-Identifier: GPL-2.0-only
/*
 * Delete a file at the end of a chain of calls. Print the function and the line of each call,
 * innermost first, and how many frames the compiler's own unwinder finds.
 *
 *   deleter plain|thread|signal|fork|deep|generated|pause|busy FILE
 */
#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define separate	__attribute__((noipa))

/* The line is printed after the call, which also keeps that from being a jump. */
#define CALL(call) do {						\
	call;							\
	printf("%s:%d\n", __func__, __LINE__);			\
} while (0)

static const char *victim;
static int depth;

static separate void remove_victim(void)
{
	void *frames[1024];

	CALL(unlinkat(-100, victim, 0));
	depth = backtrace(frames, 1024);
}

static inline __attribute__((always_inline)) void inlined(void)
{
	CALL(remove_victim());
}

/* Its frame has pages that are never touched, and the next one's size is only known as it runs. */
static separate void large(void)
{
	char unused[20000];

	asm volatile("" : : "r" (unused) : "memory");
	CALL(inlined());
}

static separate void variable(size_t size)
{
	asm volatile("" : : "r" (alloca(size)) : "memory");
	CALL(large());
}

static separate int compare(const void *one, const void *other)
{
	CALL(variable(strlen(victim)));
	return 0;
}

static separate void *sort(void *unused)
{
	int two[] = { 2, 1 };

	CALL(qsort(two, 2, sizeof(*two), compare));
	return NULL;
}

static separate void handle(int number)
{
	CALL(variable(number));
}

static separate void recurse(int left)
{
	if (left)
		recurse(left - 1);
	else
		remove_victim();
	asm volatile("");
}

/* The generated function makes a frame, and calls its argument. */
static void call_through_generated_code(void)
{
#ifdef __x86_64__
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
	static const unsigned int code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
					     0xd65f03c0 };
#endif
	char *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	((void (*)(void (*)(void)))page)(remove_victim);
	asm volatile("");
}

/* Keep changing the tree of mappings. */
static void *map_and_unmap(void *unused)
{
	static void *pages[300];

	for (unsigned int i = 0;; i = (i + 7) % 300) {
		if (pages[i])
			munmap(pages[i], 1);
		pages[i] = mmap(NULL, 1, i % 2 ? PROT_READ : PROT_EXEC,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		return 2;
	victim = argv[2];
	if (!strcmp(argv[1], "fork") && fork())
		return wait(NULL) < 0;
	if (!strcmp(argv[1], "thread")) {
		pthread_create(&thread, NULL, sort, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(argv[1], "signal")) {
		signal(SIGUSR1, handle);
		CALL(raise(SIGUSR1));
	} else if (!strcmp(argv[1], "deep")) {
		recurse(1000);
	} else if (!strcmp(argv[1], "generated")) {
		call_through_generated_code();
	} else if (!strcmp(argv[1], "busy")) {
		pthread_create(&thread, NULL, map_and_unmap, NULL);
		for (int i = 0; i < 500; i++)
			CALL(sort(NULL));
	} else {
		CALL(sort(NULL));
	}
	printf("frames %d\n", depth);
	fflush(stdout);
	return strcmp(argv[1], "pause") ? 0 : pause();
}
