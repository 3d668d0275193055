/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_EXPAND_H
#define KT_EXPAND_H

#include "decode.h"

/* Give every record of @packet its comm. Its records then lie in @room. */
void kt_packet_expand(struct kt_packet *packet, struct kt_decoder *decoder, GByteArray *room);

/* A packet whose one event, of id 0, is that marker. */
GByteArray *kt_panic_packet(const struct ktrace_marker *marker);

#endif
