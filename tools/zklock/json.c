/* JSON output. */
#include "zklock/json.h"

#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "zklock/cli.h"

#define UTF8_MAX 4
#define REPLACEMENT "\xef\xbf\xbd"

void put(json_t *object, const char *key, json_t *value)
{
    must(json_object_set_new(object, key, value) == 0 ? object : NULL);
}

void append(json_t *array, json_t *value)
{
    must(json_array_append_new(array, value) == 0 ? array : NULL);
}

/* Gives the size of the character that text starts with, or 0 if jansson would refuse it. */
static size_t character_size(const char *text)
{
    for (size_t size = 1; size <= strnlen(text, UTF8_MAX); size++) {
        json_t *character = json_stringn(text, size);
        if (character) {
            json_decref(character);
            return size;
        }
    }
    return 0;
}

static json_t *repaired(const char *text)
{
    char *copy = must(calloc(strlen(text) + 1, strlen(REPLACEMENT)));
    for (char *end = copy; *text;) {
        size_t size = character_size(text);
        end = size > 0 ? mempcpy(end, text, size) : stpcpy(end, REPLACEMENT);
        text += size > 0 ? size : 1;
    }
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

static json_t *hexadecimal(const char *text)
{
    char *digits = must(calloc(strlen(text) + 1, 2));
    for (size_t i = 0; text[i]; i++)
        sprintf(digits + 2 * i, "%02x", (unsigned char)text[i]);
    json_t *string = json_string(digits);
    free(digits);
    return string;
}

void put_text(json_t *object, const char *key, const char *text)
{
    json_t *string = json_string(text);
    put(object, key, string ? string : repaired(text));
    if (!string) {
        char *hex_key = formatted("%s_hex", key);
        put(object, hex_key, hexadecimal(text));
        free(hex_key);
    }
}

json_t *named_object(const char *name)
{
    json_t *object = json_object();
    put_text(object, "name", name);
    return object;
}

void print_json(json_t *value)
{
    char *line = must(json_dumps(value, JSON_ENSURE_ASCII));
    /* DEL is the one control character that jansson lets through. */
    for (const char *c = line; *c; c++) {
        if (*c == '\x7f')
            fputs("\\u007f", stdout);
        else
            putchar(*c);
    }
    putchar('\n');
    free(line);
    json_decref(value);
}
