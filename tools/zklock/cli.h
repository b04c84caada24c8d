/* What the subcommands of zklock share: the command line, the client and the exit codes. */
#ifndef CLI_H
#define CLI_H

#include <stdio.h>
#include <sysexits.h>
#include <zklock.h>

/* Exit codes beyond the obvious ones of sysexits.h. */
enum {
    EXIT_NO = 1, /* sold out, no leader, nothing to evict */
    EXIT_BUSY = EX_TEMPFAIL,
    EXIT_LOST = EX_PROTOCOL,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL = 128 /* plus the signal's number */
};

#define UNSET (-2) /* a duration that the command line did not give */
#define DEFAULT_PATIENCE_MS 10000
#define OPERANDS_MAX 3

/* Which options a subcommand takes. */
enum option_group {
    FOR_ALL = 1 << 0,
    FOR_CLIENT = 1 << 1,
    FOR_QUERY = 1 << 2,
    FOR_RUN = 1 << 3,
    FOR_LIST = 1 << 4,
    FOR_LEADER = 1 << 5
};

struct args;

struct subcommand {
    const char *name;
    const char *operands;
    int min_operands;
    int max_operands;
    unsigned groups;
    int (*main)(const struct args *args);
    const char *summary;
    const char *details;
};

/* The command line, parsed. */
struct args {
    const struct subcommand *subcommand;
    const char *operands[OPERANDS_MAX];
    int operand_count;
    char **command; /* what `run` runs */

    const char *url;
    const char *user;
    const char *password_file;
    const char *acl;
    const char *label;
    const char *note;
    int lease_ms;
    int timeout_ms;
    int connect_timeout_ms;
    int min_hold_ms;
    int max_hold_ms;
    int kill_after_ms;
    int limit;
    int busy_exit_code;
    bool shared;
    bool json;
    bool follow;
    bool quiet;
    bool verbose;
};

/* main.c: ends with an entry that has no name. */
extern const struct subcommand subcommands[];

/* args.c: these exit on bad usage, --help and --version. */
void args_parse(struct args *args, int argc, char **argv);
__attribute__((format(printf, 2, 3))) _Noreturn void usage_error(const struct args *args,
                                                                 const char *format, ...);

/* message.c */

/* Writes one line on stderr. The text is made printable, so it may be anyone's. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

int exit_code(zklock_status status);

/* Gives the exit code for the result of the last library call, and explains it if it failed. */
int conclude(zklock_status status);

/* Exits if what was printed could not be written. */
void flush_output(void);

/* client.c */

/* The URL, user and password file in force: the option's, else the environment's, else NULL. */
const char *client_url(const struct args *args);
const char *client_user(const struct args *args);
const char *client_password_file(const struct args *args);

zklock_status client_try_open(const struct args *args, zklock_client **client);

/* Exits if the URL or the credentials are unusable. */
zklock_client *client_open(const struct args *args);

zklock_stats client_stats(zklock_client *client);
void client_close(zklock_client *client);

/* The subcommands. Each returns its exit code. */
int run_main(const struct args *args);
int status_main(const struct args *args);
int list_main(const struct args *args);
int watch_main(const struct args *args);
int leader_main(const struct args *args);
int evict_main(const struct args *args);
int stock_main(const struct args *args);
int doctor_main(const struct args *args);
int init_main(const struct args *args);
int schema_main(const struct args *args);

#endif
