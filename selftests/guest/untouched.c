// SPDX-License-Identifier: GPL-2.0-only
/* Give access() a path from pages of a file that this process has mapped, and has never touched. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* untouched FILE OFFSET [forbidden|written] */
int main(int argc, char **argv)
{
	const char *how = argc > 3 ? argv[3] : "";
	int fd = argc > 2 ? open(argv[1], O_RDONLY) : -1;
	char *file = mmap(NULL, lseek(fd, 0, SEEK_END),
			  strcmp(how, "forbidden") ? PROT_READ | PROT_WRITE : 0,
			  MAP_PRIVATE, fd, 0);

	if (file == MAP_FAILED)
		err(1, "cannot map the file");
	if (!strcmp(how, "written"))
		file[0] = 1;
	syscall(SYS_faccessat, AT_FDCWD, file + atol(argv[2]), R_OK);
	return 0;
}
