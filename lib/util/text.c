/* Escapes, trims and formats text. */
#include "util/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ZooKeeper's characters: no controls, nothing from the surrogates to the end of the private use
 * area, and nothing from U+FFF0 on. That leaves UTF-8 of at most three bytes. */
static const struct {
    unsigned first, last;
    size_t bytes;
} allowed[] = {{0x20, 0x7e, 1}, {0xa0, 0x7ff, 2}, {0x800, 0xd7ff, 3}, {0xf900, 0xffef, 3}};

/* The bytes in the character that text starts with, or 0 if it is not allowed. */
static size_t allowed_length(const unsigned char *text, size_t length)
{
    size_t bytes = *text < 0x80 ? 1 : *text >> 5 == 0x6 ? 2 : *text >> 4 == 0xe ? 3 : 0;
    if (bytes == 0 || bytes > length)
        return 0;
    unsigned code = bytes == 1 ? *text : *text & (0x7fU >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if (text[i] >> 6 != 0x2)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++) {
        if (code >= allowed[i].first && code <= allowed[i].last && bytes == allowed[i].bytes)
            return bytes;
    }
    return 0;
}

char *zkl_escape_byte(char *out, char byte)
{
    return out + snprintf(out, ZKL_ESCAPED_SIZE(1), "%%%02X", (unsigned char)byte);
}

char *zkl_escape(char *out, const char *text, size_t length, const char *also)
{
    for (const char *end = text + length; text < end;) {
        size_t bytes = allowed_length((const unsigned char *)text, (size_t)(end - text));
        if (bytes == 0 || *text == '%' || (*also && strchr(also, *text)))
            out = zkl_escape_byte(out, *text++);
        else
            for (; bytes > 0; bytes--)
                *out++ = *text++;
    }
    *out = '\0';
    return out;
}

bool zkl_unescape(char *text)
{
    char *out = text;
    for (; *text; out++) {
        if (*text != '%') {
            *out = *text++;
            continue;
        }
        if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
            return false;
        *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        if (*out == '\0')
            return false;
        text += 3;
    }
    *out = '\0';
    return true;
}

bool zkl_is_plain(const char *text)
{
    size_t bytes = 1;
    for (size_t left = strlen(text); left > 0 && bytes > 0; left -= bytes, text += bytes)
        bytes = allowed_length((const unsigned char *)text, left);
    return bytes > 0;
}

char *zkl_trim(char *text)
{
    static const char space[] = " \t\r\n";
    text += strspn(text, space);
    for (char *end = strchr(text, '\0'); end > text && strchr(space, end[-1]);)
        *--end = '\0';
    return text;
}

const char *zkl_quote(char *out, const char *text)
{
    size_t length = strnlen(text, ZKL_QUOTE_MAX);
    stpcpy(zkl_escape(out, text, length, ""), text[length] ? "..." : "");
    return out;
}

char *zkl_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

char *zkl_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = zkl_vformat(format, arguments);
    va_end(arguments);
    return text;
}
