/* JSON output. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>

/* Sets a member to text that may hold any byte. If it is not UTF-8, the member shows U+FFFD for
 * each stray byte, and a second member, KEY_hex, has the exact bytes. */
void put_text(json_t *object, const char *key, const char *text);

/* Sets a member, and takes over the value. */
void put(json_t *object, const char *key, json_t *value);

/* Adds to an array, and takes over the value. */
void append(json_t *array, json_t *value);

/* Makes {"name": name}. */
json_t *named_object(const char *name);

/* Prints a value as one line of printable ASCII, and frees it. */
void print_json(json_t *value);

#endif
