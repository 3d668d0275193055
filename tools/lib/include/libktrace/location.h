/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a probe goes: a symbol and an offset, or an address. */
#ifndef LIBKTRACE_LOCATION_H
#define LIBKTRACE_LOCATION_H

#include <stdint.h>

struct ktrace_location;

/**
 * enum ktrace_location_kind - how a location names its place
 * @KTRACE_LOCATION_UNKNOWN: the argument was no location
 * @KTRACE_LOCATION_SYMBOL: by a name and an offset
 * @KTRACE_LOCATION_ADDRESS: by an address
 */
enum ktrace_location_kind {
	KTRACE_LOCATION_UNKNOWN = -1,
	KTRACE_LOCATION_SYMBOL = 0,
	KTRACE_LOCATION_ADDRESS = 1,
};

/**
 * ktrace_location_symbol_create() - make a location from a name
 * @name: "symbol" or "module:symbol", either of which may be a glob, or
 *	"tracepoint:[subsystem:]name" or "syscall:name"; it is copied
 * @offset: bytes from the symbol's start
 *
 * Return: the location, or NULL.
 */
struct ktrace_location *ktrace_location_symbol_create(const char *name, uint64_t offset);

/**
 * ktrace_location_address_create() - make a location from an address
 * @address: in the running kernel
 *
 * Return: the location, or NULL.
 */
struct ktrace_location *ktrace_location_address_create(uint64_t address);

/**
 * ktrace_location_parse() - read a location as users type it
 * @text: "NAME", "NAME+OFFSET" with a hex or decimal offset, or "0xADDRESS". A
 *	frame of a kernel backtrace, "symbol+0x10/0x90 [module]", will do too
 *
 * Return: the location, or NULL.
 */
struct ktrace_location *ktrace_location_parse(const char *text);

/**
 * ktrace_location_format() - write a location so that it can be parsed again
 * @location: the location
 *
 * Return: a string for free(), or NULL.
 */
char *ktrace_location_format(const struct ktrace_location *location);

/**
 * ktrace_location_get_kind() - tell the two kinds apart
 * @location: the location, or NULL
 *
 * Return: its kind; %KTRACE_LOCATION_UNKNOWN for NULL.
 */
enum ktrace_location_kind ktrace_location_get_kind(const struct ktrace_location *location);

/**
 * ktrace_location_get_name() - get the name of a symbol location
 * @location: the location
 *
 * Return: a string that @location owns; NULL for a bad argument or the wrong kind.
 */
const char *ktrace_location_get_name(const struct ktrace_location *location);

/**
 * ktrace_location_get_offset() - get the offset of a symbol location
 * @location: the location
 * @offset: receives it
 *
 * Return: 0, or -1 for a bad argument or the wrong kind.
 */
int ktrace_location_get_offset(const struct ktrace_location *location, uint64_t *offset);

/**
 * ktrace_location_get_address() - get the address of an address location
 * @location: the location
 * @address: receives it
 *
 * Return: 0, or -1 for a bad argument or the wrong kind.
 */
int ktrace_location_get_address(const struct ktrace_location *location, uint64_t *address);

/**
 * ktrace_location_destroy() - free a location
 * @location: or NULL
 */
void ktrace_location_destroy(struct ktrace_location *location);

#endif
