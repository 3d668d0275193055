// SPDX-License-Identifier: GPL-2.0-only
/* The remedies that differ between distributions. */
#include <glob.h>
#include <stdint.h>
#include <string.h>
#include <glib.h>

#include "doctor_system.h"

#define DUMP_LEVEL_USER_DATA	8

static const struct remedies debian = {
	.load_crash_kernel = "install kdump-tools, then 'kdump-config load'",
	.reserve_crash_memory =
		"install kdump-tools, and reboot with crashkernel=256M on the kernel's command line",
	.keep_user_pages = "put MAKEDUMP_ARGS=\"-c -d 23\" in /etc/default/kdump-tools, and run 'kdump-config reload'",
	.boot_with_dollar = "in /etc/default/grub, write \\\\\\$ for the $",
};

/* kdumpctl moved from kexec-tools to kdump-utils, so its path names the package. */
static const struct remedies red_hat = {
	.load_crash_kernel = "run 'dnf install /usr/bin/kdumpctl', then 'systemctl enable --now kdump'",
	.reserve_crash_memory =
		"run 'dnf install /usr/bin/kdumpctl' and 'kdumpctl reset-crashkernel --kernel=ALL', and reboot",
	.keep_user_pages = "give core_collector in /etc/kdump.conf -d 23, and run 'kdumpctl restart'",
	.boot_with_dollar = "use 'grubby --update-kernel=ALL --args', and check that /proc/cmdline keeps the $",
};

static const struct remedies other = {
	.load_crash_kernel = "install this system's kdump service, and start it",
	.reserve_crash_memory =
		"install this system's kdump service, and reboot with crashkernel=256M on the kernel's command line",
	.keep_user_pages = "have kdump run it with -d 23",
	.boot_with_dollar = "GRUB needs the $ escaped; check that /proc/cmdline keeps it",
};

/* Is this the distribution @id, or one that derives from it? */
static bool is_like(const char *id)
{
	g_autofree char *own = g_get_os_info("ID");
	g_autofree char *like = g_get_os_info("ID_LIKE");
	g_auto(GStrv) parents = g_strsplit(like ?: "", " ", -1);

	return !g_strcmp0(own, id) || g_strv_contains((const char *const *)parents, id);
}

const struct remedies *system_remedies(void)
{
	if (is_like("debian") || is_like("ubuntu"))
		return &debian;
	return is_like("rhel") || is_like("fedora") ? &red_hat : &other;
}

/* DKMS's settings are shell scripts, in which the last assignment counts. Returns NULL if none. */
static char *configured_certificate(void)
{
	char *certificate = NULL;
	glob_t files = { 0 };

	glob("/etc/dkms/framework.conf{,.d/*.conf}", GLOB_BRACE, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		g_autofree char *text = NULL;
		char *rest, *line;

		if (!g_file_get_contents(files.gl_pathv[i], &text, NULL, NULL))
			continue;
		for (rest = text; (line = strsep(&rest, "\n"));) {
			g_auto(GStrv) words = NULL;

			if (!g_shell_parse_argv(line, NULL, &words, NULL) ||
			    !g_str_has_prefix(words[0], "mok_certificate="))
				continue;
			g_free(certificate);
			certificate = g_strdup(strchr(words[0], '=') + 1);
		}
	}
	globfree(&files);
	return certificate;
}

char *signing_remedy(void)
{
	g_autofree char *configured = configured_certificate();
	const char *usual = is_like("ubuntu") ? "/var/lib/shim-signed/mok/MOK.der" :
						"/var/lib/dkms/mok.pub";

	return g_strdup_printf("sign it with a key that the kernel trusts; for DKMS's, 'mokutil --import %s' and reboot",
			       configured && *configured ? configured : usual);
}

/* Both distributions leave out all that they can, unless their file has a level. */
static bool drops_user_pages(void)
{
	static const char *const paths[] = { "/etc/default/kdump-tools", "/etc/kdump.conf" };
	g_autoptr(GRegex) option = g_regex_new("^[^#\\n]*[ \\t\"']-d[ \\t]*(\\d+)",
					       G_REGEX_MULTILINE, 0, NULL);
	uint64_t level = DUMP_LEVEL_USER_DATA;

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autoptr(GMatchInfo) match = NULL;
		g_autofree char *text = NULL;

		if (!g_file_get_contents(paths[i], &text, NULL, NULL))
			continue;
		for (g_regex_match(option, text, 0, &match); g_match_info_matches(match);
		     g_match_info_next(match, NULL)) {
			g_autofree char *number = g_match_info_fetch(match, 1);

			level = g_ascii_strtoull(number, NULL, 10);
		}
	}
	return level & DUMP_LEVEL_USER_DATA;
}

bool makedumpfile_drops_slab(const char *release)
{
	/* From each of these kernels on, it has to be at least of that version. */
	static const struct {
		const char *kernel, *version;
	} needs[] = { { "6.10", "1.7.6" }, { "7.3", "1.7.7" } };
	g_autofree char *said = NULL;
	const char *version;

	g_spawn_command_line_sync("makedumpfile -v", &said, NULL, NULL, NULL);
	version = said ? strstr(said, "version ") : NULL;
	for (size_t i = 0; version && i < G_N_ELEMENTS(needs); i++)
		if (strverscmp(release, needs[i].kernel) >= 0 &&
		    strverscmp(version + strlen("version "), needs[i].version) < 0)
			return drops_user_pages();
	return false;
}
