/* Opens and closes the client, with the URL and credentials of the command line or environment. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "zklock/cli.h"

#define PASSWORD_MAX 8192
#define GOODBYE_MS 3000

static const char *option_or_variable(const char *option, const char *variable)
{
    const char *value = option ? option : getenv(variable);
    return value && *value ? value : NULL;
}

const char *client_url(const struct args *args)
{
    return option_or_variable(args->url, "ZKLOCK_URL");
}

const char *client_user(const struct args *args)
{
    return option_or_variable(args->user, "ZKLOCK_USER");
}

const char *client_password_file(const struct args *args)
{
    return option_or_variable(args->password_file, "ZKLOCK_PASSWORD_FILE");
}

static _Noreturn void reject_password_file(const char *path, const char *why)
{
    say("cannot read a password from %s: %s", path, why);
    exit(EX_NOINPUT);
}

/* The password is the file's first line. Nothing beyond it is read: in a pipe, the rest may be
 * meant for the command. */
static void read_password(const char *path, char password[PASSWORD_MAX + 2])
{
    FILE *file = fopen(path, "re");
    if (!file)
        reject_password_file(path, strerror(errno));
    setbuf(file, NULL);
    if (!fgets(password, PASSWORD_MAX + 2, file) && ferror(file))
        reject_password_file(path, strerror(errno));
    fclose(file);

    size_t length = strcspn(password, "\r\n");
    if (length == 0 || length > PASSWORD_MAX)
        reject_password_file(path,
                             length ? "its first line is too long" : "its first line is empty");
    password[length] = '\0';
}

static void log_line(zklock_log_level level, const char *text, void *data)
{
    (void)level;
    (void)data;
    say("%s", text);
}

zklock_status client_try_open(const struct args *args, zklock_client **client)
{
    /* An empty --url is usually a script's unset variable. It must not select another store. */
    if (!client_url(args))
        usage_error(args, "no store is named: give --url, or set $ZKLOCK_URL");

    zklock_config config = ZKLOCK_CONFIG_INIT;
    config.lease_ms = args->lease_ms;
    config.label = args->label;
    config.acl = args->acl;
    config.user = client_user(args);
    config.password = option_or_variable(NULL, "ZKLOCK_PASSWORD");
    /* Whoever follows a queue must hear when the picture goes stale. */
    config.log = args->verbose || args->follow ? log_line : NULL;
    config.log_level = args->verbose ? ZKLOCK_LOG_INFO : ZKLOCK_LOG_WARNING;

    char password[PASSWORD_MAX + 2] = "";
    if (client_password_file(args)) {
        read_password(client_password_file(args), password);
        config.password = password;
    }
    return zklock_open(client_url(args), &config, client);
}

zklock_client *client_open(const struct args *args)
{
    zklock_client *client = NULL;
    zklock_status status = client_try_open(args, &client);
    if (status != ZKLOCK_OK)
        exit(conclude(status));
    return client;
}

zklock_stats client_stats(zklock_client *client)
{
    zklock_stats stats = ZKLOCK_STATS_INIT;
    zklock_get_stats(client, &stats);
    return stats;
}

/* A store that is out of reach is only worth waiting for if that may free a lock sooner. */
void client_close(zklock_client *client)
{
    zklock_stats stats = client_stats(client);
    zklock_close(client, stats.connected || stats.holds > stats.losses ? GOODBYE_MS : 0);
}
