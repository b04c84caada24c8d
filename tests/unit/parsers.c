/* What must hold of each parser for any input. The seeded tests and the fuzzer both come here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/info.h"
#include "store/zookeeper/path.h"
#include "util/name.h"
#include "util/target.h"

#define require(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "broken: %s\n", #condition), abort()))

/* A name can be read back from its path, so no two names share one. */
static void check_name(const char *name)
{
    const struct zk_config config = {.root = "/root"};
    char path[ZK_PATH_SIZE];
    char back[ZK_PATH_SIZE];
    struct zkl_item item;
    zk_key_parse(name, ZK_NAMING_CURATOR, &item);
    if (zkl_name_fault(name))
        return;
    size_t length = (size_t)(zk_path_of_queue(path, &config, name) - path);
    require(zkl_is_plain(path) && !strstr(path, "//") && !strstr(path, "/%value"));
    require(zk_key_parse(strrchr(path, '/') + 1, ZK_NAMING_CURATOR, &item) != ZK_CHILD_ENTRY);
    require(zk_name_of_path(back, &config, path, length) && strcmp(back, name) == 0);

    zk_path_of_value(path, &config, name);
    char *level = path + strlen("/root/%value/");
    require(zkl_is_plain(level) && !strchr(level, '/'));
    require(zkl_unescape(level) && strcmp(level, name) == 0);
}

static void check_url(const char *text, const char *acl)
{
    struct zkl_target url;
    char message[ZKL_MESSAGE_SIZE] = "";
    if (zkl_target_parse(text, &url, message) == ZKLOCK_OK && !strcmp(url.store, ZKL_ZOOKEEPER)) {
        struct zk_config config;
        zklock_status status = zk_config_parse(
            &config, &(struct zkl_store_config){.url = url.url, .acl = acl}, message);
        if (status == ZKLOCK_OK)
            require(*config.hosts && !strpbrk(config.hosts, "/@ ") && zkl_is_plain(config.root));
        else
            require(status == ZKLOCK_INVALID && *message && zkl_is_plain(message));
        zk_config_clear(&config);
    }
    free(url.url);
}

static void check_note(char *note)
{
    zklock_entry entry;
    if (strlen(note) <= ZKLOCK_NOTE_MAX) {
        char *owner = zkl_info_owner("host", 7, note);
        char *info = zkl_info_new(owner, 3, note);
        zkl_info_parse(info, &entry);
        require(!strcmp(entry.note, note) && !strcmp(entry.label, note));
        require(!strcmp(entry.host, "host") && entry.pid == 7 && entry.claims == 3);
        free(owner);
        free(info);
    }
    zkl_info_parse(note, &entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    check_name(text);
    check_url(text, NULL);
    check_url("zk://user:secret@host", text);
    check_note(text);
    free(text);
    return 0;
}
