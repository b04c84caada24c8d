/* Text for people to read. Call setlocale(LC_CTYPE, "") first, or only ASCII counts as printable.
 */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Copies text, with \xNN for each byte that a terminal might act on or could not show: control
 * characters, changes of writing direction and broken sequences. The caller frees the copy. */
char *text_printable(const char *text);

/* Counts the terminal columns that printable text takes up. */
size_t text_columns(const char *printable);

struct duration_text {
    char text[32];
};

/* Writes a duration as 250ms, 1.5s, 42s, 3m05s, 2h10m or 4d03h. */
struct duration_text text_duration(int64_t ms);

#endif
