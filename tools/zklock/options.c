/* Every option of zklock, and the help that is made from them. */
#include "zklock/options.h"

#include "common/table.h"

#define SETS(option_kind, member)                                                                  \
    .kind = OPTION_##option_kind, .field = offsetof(struct args, member)

const struct option_spec option_specs[OPTIONS_MAX] = {
    {FOR_RUN, 's', "shared", SETS(ON, shared), "share the lock with other readers"},
    {FOR_RUN, 'x', "exclusive", SETS(OFF, shared), "hold the lock alone (the default)"},
    {FOR_RUN, 'e', "exclusive", SETS(OFF, shared)},
    {FOR_RUN, 0, "limit", "N", SETS(NUMBER, limit), "let up to N hold it at once", 1,
     ZKLOCK_LIMIT_MAX},
    {FOR_RUN, 'n', "nonblock", SETS(ZERO, timeout_ms), "give up at once if the lock is taken"},
    {FOR_RUN, 0, "nb", SETS(ZERO, timeout_ms)},
    {FOR_RUN, 'w', "timeout", "TIME", SETS(DURATION, timeout_ms), "give up after this long"},
    {FOR_QUERY, 'w', "timeout", "TIME", SETS(DURATION, timeout_ms),
     "give up after this long (10s)"},
    {FOR_RUN | FOR_QUERY, 0, "wait", "TIME", SETS(DURATION, timeout_ms)},
    {FOR_RUN, 'E', "conflict-exit-code", "N", SETS(NUMBER, busy_exit_code),
     "exit with N when busy or timed out (75)", 0, 255},
    {FOR_RUN, 0, "connect-timeout", "TIME", SETS(DURATION, connect_timeout_ms),
     "wait this long to reach the store (10s)", 1},
    {FOR_RUN, 0, "min-hold", "TIME", SETS(DURATION, min_hold_ms),
     "keep the lock at least this long"},
    {FOR_RUN, 0, "max-hold", "TIME", SETS(DURATION, max_hold_ms),
     "end the command within this long", 1},
    {FOR_RUN, 'k', "kill-after", "TIME", SETS(DURATION, kill_after_ms),
     "time from TERM to KILL, if the lease allows"},
    {FOR_RUN, 0, "note", "TEXT", SETS(TEXT, note), "shown by status and leader"},
    {FOR_RUN, 0, "label", "TEXT", SETS(TEXT, label), "shown by status (the command's name)"},
    {FOR_RUN, 'q', "quiet", SETS(ON, quiet), "show no progress on a terminal"},
    {FOR_LIST, 'q', "quiet", SETS(ON, quiet), "print the names alone"},
    {FOR_LEADER, 'f', "follow", SETS(ON, follow), "go on to show each new leader"},
    {FOR_QUERY, 0, "json", SETS(ON, json), "print JSON"},
    {FOR_ALL, 0, "url", "URL", SETS(TEXT, url), "the store ($ZKLOCK_URL)"},
    {FOR_CLIENT, 0, "user", "NAME", SETS(TEXT, user), "who to log in as ($ZKLOCK_USER)"},
    {FOR_CLIENT, 0, "password-file", "FILE", SETS(TEXT, password_file),
     "read the password from FILE"},
    {FOR_CLIENT, 0, "acl", "ACL", SETS(TEXT, acl), "ZooKeeper's ACL for new nodes"},
    {FOR_CLIENT, 0, "lease", "TIME", SETS(DURATION, lease_ms),
     "how long a dead holder blocks others (15s)", 1},
    {FOR_CLIENT, 'v', "verbose", SETS(ON, verbose), "log progress on stderr"},
    {FOR_ALL, 'h', "help", .kind = OPTION_HELP, .help = "show this help"},
    {FOR_ALL, 'V', "version", .kind = OPTION_VERSION, .help = "show the version"},
};

static void print_subcommands(void)
{
    struct table *table = table_new("ll");
    for (const struct subcommand *each = subcommands; each->name; each++) {
        table_cell(table, "  %s %s", each->name, each->operands);
        table_cell(table, "%s", each->summary);
    }
    table_finish(table, stdout);
}

static void print_options(unsigned groups)
{
    struct table *table = table_new("ll");
    for (const struct option_spec *spec = option_specs; spec->name; spec++) {
        if (!spec->help || !(spec->groups & groups))
            continue;
        char letter[] = {'-', spec->letter, ',', '\0'};
        table_cell(table, "  %3s --%s %s", spec->letter ? letter : "", spec->name,
                   spec->value ? spec->value : "");
        table_cell(table, "%s", spec->help);
    }
    puts("\nOptions:");
    table_finish(table, stdout);
}

void help_print(const struct subcommand *subcommand)
{
    unsigned groups = subcommand ? subcommand->groups : FOR_ALL;
    if (subcommand) {
        printf("Usage: zklock %s [OPTIONS]%s%s\n\n%s", subcommand->name,
               *subcommand->operands ? " " : "", subcommand->operands, subcommand->details);
    } else {
        puts("Usage: zklock SUBCOMMAND [OPTIONS] ...\n\n"
             "Fair locks across hosts, on ZooKeeper, Redis or SQL.\n\nSubcommands:");
        print_subcommands();
    }
    print_options(groups);
    putchar('\n');
    if (groups & FOR_CLIENT)
        puts("TIME is 1.5 (seconds), 500ms, 2m or 1h30m.\n"
             "The password may also be in $ZKLOCK_PASSWORD, or the file $ZKLOCK_PASSWORD_FILE.");
    puts("URL is zk://host:2181,host:2181/root, redis://host, postgresql://user@host/db,\n"
         "mysql://user@host/db or sqlite:/path/to/file.");
    puts(subcommand ? "See also: man zklock" : "See also: zklock SUBCOMMAND --help, man zklock");
}
