/* The values of command-line options. */
#include "common/parse.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sysexits.h>

#include "common/text.h"

#define BLANKS " \t"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const struct unit {
    double ms;
    const char *names[6];
} units[] = {
    {1, {"ms", "msec", "millisecond", "milliseconds"}},
    {1e3, {"s", "sec", "secs", "second", "seconds"}},
    {60e3, {"m", "min", "mins", "minute", "minutes"}},
    {3600e3, {"h", "hr", "hrs", "hour", "hours"}},
    {86400e3, {"d", "day", "days"}},
};

/* 0 for a word that is no unit. */
static double unit_ms(const char *word, size_t length)
{
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        for (const char *const *name = units[i].names; *name; name++)
            if (strlen(*name) == length && strncasecmp(*name, word, length) == 0)
                return units[i].ms;
    return 0;
}

static bool sum_terms(const char *text, double *total_ms)
{
    text += strspn(text, BLANKS);
    const char *first = text;
    do {
        /* Left to itself, strtod would also take a sign, "inf" and hexadecimal. */
        size_t digits = strspn(text, "0123456789.");
        char *end = NULL;
        double number = strtod(text, &end);
        if (digits == 0 || end != text + digits)
            return false;

        const char *word = end + strspn(end, BLANKS);
        size_t length = strspn(word, LETTERS);
        /* Only a lone number means seconds: 1h30 would be misread. */
        double scale = text == first && !*word ? 1e3 : unit_ms(word, length);
        if (scale == 0)
            return false;
        *total_ms += number * scale;
        text = word + length + strspn(word + length, BLANKS);
    } while (*text);
    return true;
}

int parse_duration_ms(const char *what, const char *text)
{
    double ms = 0;
    if (!sum_terms(text, &ms))
        errx(EX_USAGE, "%s: '%s' is not a duration: write 1.5 (seconds), 500ms, 2m or 1h30m", what,
             text_printable(text));
    if (ms > INT_MAX)
        errx(EX_USAGE, "%s: '%s' is too long: the most is 24 days", what, text_printable(text));
    int nearest = (int)(ms + 0.5);
    return nearest == 0 && ms > 0 ? 1 : nearest;
}

int64_t parse_number(const char *what, const char *text, int64_t min, int64_t max)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoimax(text, &end, 10);
    if (errno || end == text || end[strspn(end, BLANKS)] || number < min || number > max)
        errx(EX_USAGE, "%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, what,
             text_printable(text), min, max);
    return number;
}
