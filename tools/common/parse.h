/* The values of command-line options. A bad one is explained on stderr, under the name in `what`
 * (such as "--timeout"), and the program exits with EX_USAGE. */
#ifndef TOOLS_PARSE_H
#define TOOLS_PARSE_H

#include <stdint.h>

/* Reads 1.5 (seconds), 500ms, 2m, 1h30m or "10 sec". The result is rounded, but only zero gives 0.
 */
int parse_duration_ms(const char *what, const char *text);

/* Reads a decimal number from min to max. */
int64_t parse_number(const char *what, const char *text, int64_t min, int64_t max);

#endif
