/* Reads zk://[user:password@]host[:port],.../root?naming=kazoo, or the same without its scheme. */
#include "store/zookeeper/config.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "util/cleanup.h"
#include "util/message.h"
#include "util/name.h"
#include "util/text.h"

enum { DEFAULT_PORT = 2181 };

static zklock_status parse_credentials(struct zk_config *config,
                                       const struct zkl_store_config *given, char *userinfo,
                                       char *message)
{
    char *url_password = userinfo;
    char *url_user = strsep(&url_password, ":");
    if ((url_user && !zkl_unescape(url_user)) || (url_password && !zkl_unescape(url_password)))
        return zkl_invalid(message,
                           "the URL's user or password has a stray '%%': write it as %%25");
    const char *user = given->user ? given->user : url_user;
    const char *password = given->password ? given->password : url_password;
    if (!user && !password)
        return ZKLOCK_OK;
    if (!user || !*user || !password)
        return zkl_invalid(message,
                           "ZooKeeper's digest credentials need a user and a password, "
                           "but the %s is missing",
                           password ? "user" : "password");
    if (strchr(user, ':'))
        return zkl_invalid(message, "a ZooKeeper user cannot have ':' in it");
    config->credentials = zkl_format("%s:%s", user, password);
    return config->credentials ? ZKLOCK_OK : zkl_no_memory(message);
}

static bool is_host_name(const char *host)
{
    for (const char *c = host; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr(".-_", *c))
            return false;
    }
    return *host;
}

/* Adds one server to config->hosts. A bad one is not quoted: it may be half of a password. */
static zklock_status parse_server(struct zk_config *config, char *server, int number, char *message)
{
    char *port = server;
    const char *host = NULL;
    if (*server == '[') {
        struct in6_addr address;
        host = strsep(&port, "]") + 1;
        if (!port || (*port && *port != ':') || inet_pton(AF_INET6, host, &address) != 1)
            return zkl_invalid(message,
                               "server %d of the URL is not an IPv6 address such as "
                               "[::1]:2181",
                               number);
        port = *port ? port + 1 : NULL;
    } else {
        host = strsep(&port, ":");
        if (!is_host_name(host))
            return zkl_invalid(message,
                               "server %d of the URL has no valid host: write host:port "
                               "or [IPv6]:port, with commas between servers",
                               number);
    }
    char *end = "";
    long port_number = port ? strtol(port, &end, 10) : DEFAULT_PORT;
    if (*end || port_number < 1 || port_number > UINT16_MAX)
        return zkl_invalid(message,
                           "server %d of the URL has a bad port: write host:port with a "
                           "number from 1 to 65535, and commas between servers",
                           number);
    sprintf(strchr(config->hosts, '\0'), "%s%s:%ld", number > 1 ? "," : "", host, port_number);
    return ZKLOCK_OK;
}

static zklock_status parse_servers(struct zk_config *config, char *servers, char *message)
{
    /* At worst each "h," grows into "h:2181,". */
    config->hosts = calloc(strlen(servers) + 2, 4);
    if (!config->hosts)
        return zkl_no_memory(message);
    int count = 0;
    while (servers) {
        char *server = zkl_trim(strsep(&servers, ","));
        zklock_status status = *server ? parse_server(config, server, ++count, message) : ZKLOCK_OK;
        if (status != ZKLOCK_OK)
            return status;
    }
    if (count == 0)
        return zkl_invalid(message, "the URL names no host: write zk://host:2181/root");
    return ZKLOCK_OK;
}

static zklock_status parse_root(struct zk_config *config, char *root, char *message)
{
    size_t length = root ? strlen(root) : 0;
    while (length > 0 && root[length - 1] == '/')
        root[--length] = '\0';
    if (length > 0) {
        if (!zkl_unescape(root))
            return zkl_invalid(message, "the URL's root has a stray '%%': write it as %%25");
        const char *fault = zkl_name_fault(root);
        if (fault)
            return zkl_invalid(message, "the URL's root %s", fault);
        if (!zkl_is_plain(root))
            return zkl_invalid(message, "the URL's root has a character that ZooKeeper forbids");
    }
    config->root = zkl_format("%s%s", length ? "/" : "", length ? root : "");
    return config->root ? ZKLOCK_OK : zkl_no_memory(message);
}

static zklock_status parse_parameters(struct zk_config *config, char *query, char *message)
{
    while (query) {
        char *value = strsep(&query, "&");
        const char *name = zkl_trim(strsep(&value, "="));
        if (!*name && !value)
            continue;
        if (strcasecmp(name, "naming") != 0)
            return zkl_invalid(message,
                               "the URL has an unknown parameter \"%s\": ZooKeeper takes "
                               "lease_ms and naming",
                               ZKL_QUOTE(name));
        if (value && strcasecmp(value, "kazoo") == 0)
            config->naming = ZK_NAMING_KAZOO;
        else if (value && strcasecmp(value, "curator") == 0)
            config->naming = ZK_NAMING_CURATOR;
        else
            return zkl_invalid(message, "the URL's naming must be curator or kazoo");
    }
    return ZKLOCK_OK;
}

zklock_status zk_config_parse(struct zk_config *config, const struct zkl_store_config *given,
                              char *message)
{
    *config = (struct zk_config){.lease_ms = given->lease_ms};
    const char *after_scheme = strstr(given->url, "://");
    if (!after_scheme && strstr(given->url, ":/"))
        return zkl_invalid(message, "the URL has \":/\" where it needs \"://\", or a port");
    ZKL_AUTO_FREE char *url = strdup(after_scheme ? after_scheme + 3 : given->url);
    if (!url)
        return zkl_no_memory(message);
    /* A password with a bare '/' or '?' would otherwise be taken for a root, and end up in logs. */
    if (strchr(url + strcspn(url, "/?"), '@'))
        return zkl_invalid(message, "the URL has an '@' after a '/' or '?': in a password write "
                                    "those as %%2F and %%3F, and in a root write '@' as %%40");

    char *query = url;
    char *root = strsep(&query, "?");
    char *authority = strsep(&root, "/");
    char *at = strrchr(authority, '@');
    if (at)
        *at = '\0';
    zklock_status status = parse_credentials(config, given, at ? authority : NULL, message);
    if (status == ZKLOCK_OK)
        status = parse_servers(config, at ? at + 1 : authority, message);
    /* NOLINTNEXTLINE(*.Malloc): authority points into url, which frees itself */
    if (status == ZKLOCK_OK)
        status = parse_root(config, root, message);
    if (status == ZKLOCK_OK)
        status = parse_parameters(config, query, message);
    if (status == ZKLOCK_OK)
        status = zk_acl_parse(config, given->acl, message);
    return status;
}

void zk_config_clear(struct zk_config *config)
{
    free(config->hosts);
    free(config->root);
    free(config->credentials);
    free(config->acl_text);
    free(config->acl.data);
}
