/* Text for people to read. */
#include "common/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "common/must.h"

/* The C library calls these printable, but they reorder the rest of the line. */
static bool changes_direction(wchar_t c)
{
    return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Gives the size of the character that text starts with, or 0 if it is not printable. */
static size_t read_printable(const char *text, wchar_t *c)
{
    size_t size = mbrtowc(c, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){0});
    return size <= MB_CUR_MAX && iswprint((wint_t)*c) && !changes_direction(*c) ? size : 0;
}

char *text_printable(const char *text)
{
    char *copy = must(calloc(strlen(text) + 1, strlen("\\xNN")));
    for (char *end = copy; *text;) {
        wchar_t c = 0;
        size_t size = read_printable(text, &c);
        if (size > 0)
            end = mempcpy(end, text, size);
        else
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        text += size > 0 ? size : 1;
    }
    return copy;
}

size_t text_columns(const char *printable)
{
    size_t columns = 0;
    wchar_t c = 0;
    for (size_t size; *printable && (size = read_printable(printable, &c)) > 0; printable += size)
        columns += (size_t)wcwidth(c);
    return columns;
}

struct duration_text text_duration(int64_t ms)
{
    struct duration_text out;
    int64_t seconds = ms / 1000;
    int64_t minutes = seconds / 60;
    int64_t hours = minutes / 60;
    size_t size = sizeof out.text;
    if (seconds == 0)
        snprintf(out.text, size, "%" PRId64 "ms", ms);
    else if (seconds < 10 && ms % 1000 >= 100)
        snprintf(out.text, size, "%" PRId64 ".%" PRId64 "s", seconds, ms % 1000 / 100);
    else if (minutes == 0)
        snprintf(out.text, size, "%" PRId64 "s", seconds);
    else if (hours == 0)
        snprintf(out.text, size, "%" PRId64 "m%02" PRId64 "s", minutes, seconds % 60);
    else if (hours < 24)
        snprintf(out.text, size, "%" PRId64 "h%02" PRId64 "m", hours, minutes % 60);
    else
        snprintf(out.text, size, "%" PRId64 "d%02" PRId64 "h", hours / 24, hours % 24);
    return out;
}
