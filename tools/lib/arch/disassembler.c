// SPDX-License-Identifier: GPL-2.0-only
/* Opening one costs as much as decoding a hundred instructions, so a thread keeps it. */
#include <glib.h>

#include "disassembler.h"

static void close_all(void *data)
{
	csh *handles = data;

	for (int arch = 0; arch < CS_ARCH_MAX; arch++)
		if (handles[arch])
			cs_close(&handles[arch]);
	g_free(handles);
}

csh kt_disassembler(cs_arch arch, cs_mode mode)
{
	static GPrivate kept = G_PRIVATE_INIT(close_all);
	csh *handles = g_private_get(&kept);

	if (!handles) {
		handles = g_new0(csh, CS_ARCH_MAX);
		g_private_set(&kept, handles);
	}
	if (!handles[arch] && cs_open(arch, mode, &handles[arch]) == CS_ERR_OK) {
		if (arch == CS_ARCH_X86)
			cs_option(handles[arch], CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
		cs_option(handles[arch], CS_OPT_DETAIL, CS_OPT_ON);
	}
	return handles[arch];
}
