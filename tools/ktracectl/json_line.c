// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>

#include "json_line.h"
#include "output.h"

/* Spelt as in events. json-c would let DEL, C1 controls and changes of direction through. */
json_object *json_string(const char *value)
{
	json_object *string = json_object_new_string(value);
	struct output spelling = { 0 };

	put_char(&spelling, '"');
	put_json_escaped(&spelling, value, strlen(value));
	put_bytes(&spelling, "\"", 2);
	json_object_set_serializer(string, json_object_userdata_to_json_string, spelling.data,
				   json_object_free_userdata);
	return string;
}

void json_put_string(json_object *object, const char *key, const char *value)
{
	json_object_object_add(object, key, json_string(value));
}

void json_put_number(json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

void json_put_bool(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

/* A string, as most readers of JSON would round the number; null for none. */
void json_put_address(json_object *object, const char *key, uint64_t address)
{
	char text[sizeof("0x") + 16];

	g_snprintf(text, sizeof(text), "0x%" PRIx64, address);
	json_object_object_add(object, key, address ? json_object_new_string(text) : NULL);
}

void json_print(json_object *object)
{
	puts(json_object_to_json_string_ext(object,
					    JSON_C_TO_STRING_PLAIN |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}
