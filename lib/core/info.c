/* Writes and reads an entry's owner information. */
#include "core/info.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define MAGIC "zklock "

char *zkl_info_owner(const char *host, int64_t pid, const char *label)
{
    char safe_host[ZKL_ESCAPED_SIZE(ZKLOCK_NOTE_MAX)];
    char safe_label[ZKL_ESCAPED_SIZE(ZKLOCK_NOTE_MAX)];
    zkl_escape(safe_host, host, strnlen(host, ZKLOCK_NOTE_MAX), "");
    zkl_escape(safe_label, label, strnlen(label, ZKLOCK_NOTE_MAX), "");
    return zkl_format(MAGIC "1\nhost=%s\npid=%" PRId64 "\nlabel=%s\n", safe_host, pid, safe_label);
}

char *zkl_info_new(const char *owner, int claims, const char *note)
{
    char safe_note[ZKL_ESCAPED_SIZE(ZKLOCK_NOTE_MAX)];
    zkl_escape(safe_note, note ? note : "", note ? strnlen(note, ZKLOCK_NOTE_MAX) : 0, "");
    return zkl_format("%sclaims=%d\nnote=%s", owner, claims, safe_note);
}

void zkl_info_parse(char *info, zklock_entry *entry)
{
    bool ours = strncmp(info, MAGIC, strlen(MAGIC)) == 0;
    entry->host = "";
    entry->label = "";
    entry->note = ours ? "" : info;
    entry->pid = 0;
    entry->claims = 1;
    while (ours && info) {
        char *value = strsep(&info, "\n");
        const char *field = strsep(&value, "=");
        if (!value || !zkl_unescape(value))
            continue;
        if (strcmp(field, "host") == 0)
            entry->host = value;
        else if (strcmp(field, "label") == 0)
            entry->label = value;
        else if (strcmp(field, "note") == 0)
            entry->note = value;
        else if (strcmp(field, "pid") == 0)
            entry->pid = strtoll(value, NULL, 10);
        else if (strcmp(field, "claims") == 0)
            entry->claims = (int)strtol(value, NULL, 10);
    }
}
