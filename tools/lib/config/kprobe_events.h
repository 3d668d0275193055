/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines as tracefs's kprobe_events and dynamic_events take them. */
#ifndef KT_KPROBE_EVENTS_H
#define KT_KPROBE_EVENTS_H

#include <libktrace/probe.h>
#include <stdbool.h>

bool kt_is_kprobe_event(const char *line);
/* Returns the same probe in our own words, for g_strfreev(), and adds to the spec's @options. */
char **kt_translate_kprobe_event(const char *line, uint32_t *options);

#endif
