/* Runs zklock as a user does, from lines of shell.
 *
 * Each test has an empty working directory, zklock and this folder in $PATH, and a root of its own
 * on the store in $ZKLOCK_URL. */
#ifndef CLI_RIG_H
#define CLI_RIG_H

#include "support/support.h"

/* Waits in a script until the test makes the file "go". */
#define UNTIL_GO "until [ -e go ]; do sleep 0.02; done"

extern struct server *store;

/* The test's own client, on the same locks. */
extern zklock_client *client;

void rig_set_up(void);
void rig_tear_down(void);

/* The test's URL by way of another port. */
const char *url_at(int port);

/* A line of bash that runs in a session of its own. Begin it with `exec` to make pid zklock's. */
struct job {
    pid_t pid;
    char script[1024];
};

struct job start(const char *script);

/* The same, with a new pseudo-terminal as its controlling terminal and streams. */
struct job start_on_terminal(const char *script, int *master);

/* What a job has written so far, in one of a few buffers that are used in turn. */
const char *output_of(const struct job *job);
const char *errors_of(const struct job *job);

/* Waits for a job. Its streams must match the patterns, as in fnmatch(3) but without escapes. */
void finish(const struct job *job, int code, const char *output, const char *errors);

/* A job and how it must end. A pattern that is left out means silence. */
struct example {
    const char *script;
    int code;
    const char *output;
    const char *errors;
};

void check_example(const struct example *example);

#define expect(...) check_example(&(struct example){__VA_ARGS__})

bool matches(const char *pattern, const char *text);
bool exists(const char *path);
bool has_module(const char *name);
void touch(const char *path);

/* Each file adds its tests for one store. */
void add_ending_tests(TCase *tests, enum server_kind kind);
void add_operator_tests(TCase *tests, enum server_kind kind);
void add_run_tests(TCase *tests, enum server_kind kind);
void add_terminal_tests(TCase *tests);
void add_usage_tests(TCase *tests);

#endif
