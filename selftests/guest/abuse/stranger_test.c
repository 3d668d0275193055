// SPDX-License-Identifier: GPL-2.0-only
/* What the module leaves where those who may not use it can look: /sys, /proc and the log. */
#include <glib.h>
#include <ftw.h>
#include <kselftest_harness.h>

#include "../request.h"

static enum stranger stranger;
static unsigned int files_read;

/* Names of probes, buffers and what is probed, and kernel addresses. */
static bool tells(const char *text)
{
	return strstr(text, OUR_NAME) || strstr(text, "mem_lseek") || strstr(text, "ffffffff");
}

static int file_tells(const char *path, const struct stat *status, int type, struct FTW *unused)
{
	g_autofree char *text = NULL;

	if (type != FTW_F || !g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	files_read++;
	/* To uid 0 the parameters are its own files, whatever its capabilities. */
	if (!tells(text) && !(stranger == PLAIN_USER && strstr(path, "/parameters/")))
		return 0;
	warnx("%s holds %s", path, text);
	return 1;
}

static bool files_tell_nothing(void *unused)
{
	return !nftw("/sys/module/ktrace", file_tells, 8, FTW_PHYS) &&
	       !nftw("/sys/devices/virtual/misc/ktrace", file_tells, 8, FTW_PHYS) &&
	       !file_tells("/proc/modules", NULL, FTW_F, NULL) && files_read > 5;
}

static bool is_refused(void *unused)
{
	connect_module();
	return submit(request(KTRACE_CMD_ENTRIES)) == EPERM &&
	       submit(probe_request("mem_lseek")) == EPERM && open(KTRACE_DEVICE, O_RDONLY) < 0;
}

TEST(files_and_log_tell_nothing)
{
	char line[8192];
	ssize_t length;
	int log;

	if (!in_guest())
		SKIP(return, NEEDS_GUEST);
	log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	ASSERT_LE(0, log);
	ASSERT_EQ(0, lseek(log, 0, SEEK_END));

	connect_module();
	ASSERT_NE(0, create_buffer());
	ASSERT_EQ(0, submit(probe_request("mem_lseek")) ?:
		     command_probe(KTRACE_CMD_PROBE_ENABLE, answer.probe));
	EXPECT_EQ(EEXIST, submit(probe_request("mem_lseek")));
	lseek_to(NULL);
	for (stranger = 0; stranger < NR_STRANGERS; stranger++) {
		EXPECT_TRUE(holds_for(stranger, is_refused, NULL));
		EXPECT_TRUE(holds_for(stranger, files_tell_nothing, NULL));
	}

	/* Neither use nor a refusal is logged, so nobody can flood the log either. */
	while ((length = read(log, line, sizeof(line) - 1)) > 0) {
		line[length] = '\0';
		EXPECT_FALSE(tells(line) || strstr(line, "ktrace") || strstr(line, "netlink"))
			TH_LOG("%s", line);
	}
	EXPECT_EQ(EAGAIN, errno);
}

TEST_HARNESS_MAIN
