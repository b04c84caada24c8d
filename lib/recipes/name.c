/* Builds a name from parts. Escaping leaves no delimiter inside a part, and no text that reads as a
 * number, so the parts could be read back from the name: that is why no two lists share one. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/error.h"
#include "util/text.h"

static const char delimiters[] = "!\"#$&'()*+,-./:;<=>?@[\\]^_`{|}~";

static bool reads_as_number(const char *text)
{
    text += *text == '-';
    return *text && text[strspn(text, "0123456789")] == '\0';
}

/* Writes at most ZKL_ESCAPED_SIZE(ZKLOCK_NAME_MAX + 1) bytes. Returns the end. */
static char *write_part(char *out, const zklock_part *part, char delimiter)
{
    const char also[] = {delimiter, '/', '\0'};
    char number[24];
    if (part->is_number) {
        int length = snprintf(number, sizeof number, "%" PRId64, part->number);
        return zkl_escape(out, number, (size_t)length, also);
    }
    const char *text = part->text;
    size_t length = strnlen(text, ZKLOCK_NAME_MAX + 1);
    if (length == 0)
        return stpcpy(out, "%");
    if (reads_as_number(text) || strcmp(text, ".") == 0 || strcmp(text, "..") == 0) {
        /* Where '-' is the delimiter, a number's own sign is escaped, so escape a digit as well. */
        size_t marked = *text == '-' ? 2 : 1;
        for (; marked > 0; marked--, length--)
            out = zkl_escape_byte(out, *text++);
    }
    return zkl_escape(out, text, length, also);
}

zklock_status zklock_make_name(char *name, size_t size, const char *prefix, char delimiter,
                               const zklock_part *parts, size_t count)
{
    if (!name || size == 0)
        return zkl_fail(ZKLOCK_INVALID, "there is no buffer for the name");
    *name = '\0';
    if (!parts && count > 0)
        return zkl_fail_null("parts");
    if (!delimiter || !strchr(delimiters, delimiter))
        return zkl_fail(ZKLOCK_INVALID, "the delimiter must be ASCII punctuation other than '%%'");

    /* One byte more than a name may have, since a leading '/' does not count. */
    enum { LONGEST = ZKLOCK_NAME_MAX + 1 };
    char text[LONGEST + 1 + ZKL_ESCAPED_SIZE(LONGEST)];
    char *end = prefix ? mempcpy(text, prefix, strnlen(prefix, LONGEST + 1)) : text;
    *end = '\0';
    for (size_t i = 0; i < count && end - text <= LONGEST; i++) {
        if (!parts[i].is_number && !parts[i].text)
            return zkl_fail(ZKLOCK_INVALID, "the text of part %zu is NULL", i + 1);
        if (end > text && end[-1] != delimiter)
            *end++ = delimiter;
        end = write_part(end, &parts[i], delimiter);
    }

    const char *checked = text;
    zklock_status status = zkl_check_name(&checked);
    if (status != ZKLOCK_OK)
        return status;
    if ((size_t)(end - text) >= size)
        return zkl_fail(ZKLOCK_INVALID, "the name needs %td bytes, and the buffer has %zu",
                        end - text + 1, size);
    stpcpy(name, text);
    return ZKLOCK_OK;
}
