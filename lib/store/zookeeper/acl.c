/* Reads an ACL as ZooKeeper's own shell writes it: scheme:id:rights, with commas between. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/config.h"
#include "util/message.h"
#include "util/text.h"

/* In the order of the bits from ZOO_PERM_READ to ZOO_PERM_ADMIN. */
static const char rights[] = "rwcda";

static bool parse_rule(char *text, struct ACL *rule)
{
    char *id = strchr(text, ':');
    char *letters = strrchr(text, ':');
    if (!id || id == text || id == letters || !letters[1])
        return false;
    *id++ = '\0';
    *letters++ = '\0';
    *rule = (struct ACL){.id = {.scheme = text, .id = id}};
    for (; *letters; letters++) {
        const char *right = strchr(rights, tolower((unsigned char)*letters));
        if (!right)
            return false;
        rule->perms |= 1 << (right - rights);
    }
    return true;
}

zklock_status zk_acl_parse(struct zk_config *config, const char *text, char *message)
{
    if (!text)
        text = config->credentials ? "auth::cdrwa" : "world:anyone:cdrwa";
    config->acl_text = strdup(text);
    config->acl.data = calloc(strlen(text) / strlen("s::r,") + 2, sizeof(struct ACL));
    if (!config->acl_text || !config->acl.data)
        return zkl_no_memory(message);

    int granted = 0;
    for (char *rest = config->acl_text; rest;) {
        struct ACL *rule = &config->acl.data[config->acl.count++];
        if (!parse_rule(zkl_trim(strsep(&rest, ",")), rule))
            return zkl_invalid(message,
                               "rule %d of the ACL is not scheme:id:rights, as in "
                               "world:anyone:r or auth::cdrwa",
                               config->acl.count);
        if (strcmp(rule->id.scheme, "auth") == 0 && !config->credentials)
            return zkl_invalid(message, "the ACL's auth rule needs a user and a password");
        granted |= rule->perms;
    }
    if ((granted | ZOO_PERM_ADMIN) != ZOO_PERM_ALL)
        return zkl_invalid(message,
                           "the ACL must give the rights c, d, r and w, which a lock needs");
    return ZKLOCK_OK;
}
