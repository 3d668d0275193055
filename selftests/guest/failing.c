// SPDX-License-Identifier: GPL-2.0-only
/* Make three system calls that fail, each twice, and then move to CPU 0, CPU 1 and back. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <netinet/in.h>
#include <sys/mount.h>

static void expect(int result, int error, const char *call)
{
	if (result != -1 || errno != error)
		err(1, "%s gave %d", call, result);
}

int main(void)
{
	int tcp = socket(AF_INET, SOCK_STREAM, 0);
	struct timeval bad = { .tv_usec = 2000000 };
	cpu_set_t cpus;

	for (int i = 0; i < 2; i++) {
		expect(mount("none", ".", "tmpfs", 0, "size=x"), EINVAL, "mount");
		expect(setsockopt(tcp, SOL_SOCKET, SO_RCVTIMEO, &bad, sizeof(bad)), EDOM, "setsockopt");
		expect(open("/proc", O_WRONLY), EISDIR, "open");
	}
	for (int i = 0; i < 3; i++) {
		CPU_ZERO(&cpus);
		CPU_SET(i % 2, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "cannot move to CPU %d", i % 2);
	}
	return 0;
}
