/* SPDX-License-Identifier: GPL-2.0-only */
/* Objects that are few. Events are many, and members.h writes those by hand. */
#ifndef KTRACECTL_JSON_LINE_H
#define KTRACECTL_JSON_LINE_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

json_object *json_string(const char *value);
void json_put_string(json_object *object, const char *key, const char *value);
void json_put_number(json_object *object, const char *key, uint64_t value);
void json_put_bool(json_object *object, const char *key, bool value);
void json_put_address(json_object *object, const char *key, uint64_t address);
/* As one line. Frees it. */
void json_print(json_object *object);

#endif
