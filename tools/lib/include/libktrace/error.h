/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unless it says otherwise, a function that fails returns NULL or a negative
 * errno, sets errno, and leaves a message for ktrace_error().
 */
#ifndef LIBKTRACE_ERROR_H
#define LIBKTRACE_ERROR_H

/**
 * ktrace_error() - say why this thread's last failed call failed
 *
 * Return: a message that lasts until the next failure.
 */
const char *ktrace_error(void);

/**
 * ktrace_set_note_handler() - hear of things that are no failure
 * @handler: gets each note, such as that a probe was moved or data is missing;
 *	NULL drops them
 * @context: passed to @handler
 */
void ktrace_set_note_handler(void (*handler)(const char *note, void *context), void *context);

#endif
