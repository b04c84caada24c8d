/* What an entry says about its owner. It is UTF-8 text, with each value percent-escaped:
 *
 *     zklock 1
 *     host=db7
 *     pid=4711
 *     label=billing
 *     claims=1
 *     note=nightly run
 *
 * Readers skip lines that they do not know, so a later version may add some. */
#ifndef ZKL_INFO_H
#define ZKL_INFO_H

#include <zklock.h>

/* The lines that all of a client's entries share. Returns NULL without memory. */
char *zkl_info_owner(const char *host, int64_t pid, const char *label);

/* An entry's whole text. Returns NULL without memory. */
char *zkl_info_new(const char *owner, int claims, const char *note);

/* Fills in host, pid, label, claims and note, which then point into the altered text. */
void zkl_info_parse(char *info, zklock_entry *entry);

#endif
