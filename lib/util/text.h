/* Makes text. Percent-escaping turns any bytes into text that every store accepts. */
#ifndef ZKL_TEXT_H
#define ZKL_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define ZKL_ESCAPED_SIZE(length) (3 * (length) + 1)

/* Copies text, escaping '%', the bytes in `also`, invalid UTF-8 and the characters that ZooKeeper
 * forbids in a path. Returns the NUL that ends the copy. */
char *zkl_escape(char *out, const char *text, size_t length, const char *also);

/* Writes one byte as an escape. Returns the NUL after it. */
char *zkl_escape_byte(char *out, char byte);

/* Undoes the escaping in place. False for a stray '%', or an escaped NUL. */
bool zkl_unescape(char *text);

/* Whether text has only characters that ZooKeeper allows. */
bool zkl_is_plain(const char *text);

/* Cuts off the white space at both ends, in place. Returns the new start. */
char *zkl_trim(char *text);

/* A user's text for a message: escaped, and cut short if long. It lasts to the block's end. */
#define ZKL_QUOTE(text) zkl_quote((char[ZKL_QUOTE_SIZE]){0}, text)
enum { ZKL_QUOTE_MAX = 80, ZKL_QUOTE_SIZE = ZKL_ESCAPED_SIZE(ZKL_QUOTE_MAX) + 3 };
const char *zkl_quote(char *out, const char *text);

/* asprintf(), with NULL for failure. */
__attribute__((format(printf, 1, 2))) char *zkl_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *zkl_vformat(const char *format, va_list arguments);

#endif
