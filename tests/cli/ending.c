/* zklock run when things go wrong: the command and all its descendants are dead before the next
 * holder is granted the lock. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/rig.h"

#define LEASE_MS 3000

enum victim { NOBODY, LINK, TOOL = 2, GROUP = 4, GUARD = 8 };

static const struct mishap {
    const char *name;
    unsigned victims;
    int signal;
    int code;
    const char *errors;
    const char *options;
    const char *family_argument;
} mishaps[] = {
    {"killed", TOOL, SIGKILL, 128 + SIGKILL},
    {"group-killed", GROUP, SIGKILL, 128 + SIGKILL},
    {"stopped", TOOL, SIGSTOP, 76, "zklock: lost stopped, so the command was ended: ?*"},
    {"group-stopped", GROUP, SIGSTOP, 76, "zklock: lost *"},
    {"all-stopped", GROUP | GUARD, SIGSTOP, 76, "zklock: lost *"},
    {"guard-killed", GUARD, SIGKILL, 71, "*guard was killed*"},
    {"too-long", NOBODY, 0, 76, "*--max-hold*", "--max-hold 4 -k 500ms"},
    {"leaves", NOBODY, 0, 7, NULL, "-k 500ms", "leave"},
    {"cut", LINK, 0, 76, "zklock: lost *"}, /* last, since SQLite has no link */
};

static bool family_lives(const char *name)
{
    int fd = open(textf("%s.alive", name), O_RDONLY | O_CLOEXEC);
    bool locked = flock(fd, LOCK_EX | LOCK_NB) != 0;
    close(fd);
    return locked;
}

static pid_t guard_of(const char *name)
{
    char text[16] = "";
    FILE *file = fopen(textf("%s.guard", name), "re");
    ck_assert(file && fgets(text, sizeof text, file));
    fclose(file);
    pid_t pid = (pid_t)strtol(text, NULL, 10);
    ck_assert_int_gt(pid, 1);
    return pid;
}

struct trial {
    const struct mishap *mishap;
    zklock_claim *successor;
    struct job job;
    atomic_bool overlapped;
    atomic_bool succeeded;
};

static void look_at_grant(zklock_claim *claim, zklock_status status, void *data)
{
    (void)claim;
    struct trial *trial = data;
    if (status == ZKLOCK_OK) {
        trial->overlapped = family_lives(trial->mishap->name);
        trial->succeeded = true;
    }
}

static void begin(struct trial *trial, const struct mishap *mishap, const char *url)
{
    trial->mishap = mishap;
    trial->job = start(textf("exec zklock run --url %s --lease %dms %s %s -- family.sh %s", url,
                             LEASE_MS, mishap->options ? mishap->options : "", mishap->name,
                             mishap->family_argument ? mishap->family_argument : ""));
    assert_eventually(exists(textf("%s.ready", mishap->name)));
    assert_ok(zklock_request(client, mishap->name,
                             OPTIONS(.on_change = look_at_grant, .data = trial), ZKLOCK_FOREVER,
                             &trial->successor));
}

static void strike(const struct trial *trial, struct proxy *proxy)
{
    const struct mishap *mishap = trial->mishap;
    if (mishap->victims != NOBODY)
        ck_assert(family_lives(mishap->name));
    if (mishap->victims & LINK)
        proxy_cut(proxy);
    if (mishap->victims & GUARD)
        kill(guard_of(mishap->name), mishap->signal);
    if (mishap->victims & (TOOL | GROUP))
        kill(mishap->victims & GROUP ? -trial->job.pid : trial->job.pid, mishap->signal);
}

static void judge(struct trial *trial)
{
    const struct mishap *mishap = trial->mishap;
    assert_eventually(trial->succeeded);
    ck_assert_msg(!trial->overlapped, "%s: two holders", mishap->name);
    bool guard_lived = mishap->code != 71;
    ck_assert_msg(exists(textf("%s.termed", mishap->name)) == guard_lived, "%s: TERM",
                  mishap->name);
    release(trial->successor);

    kill(-trial->job.pid, SIGCONT);
    finish(&trial->job, mishap->code, NULL, mishap->errors);
}

/* Side by side, since most of them take a lease. */
START_TEST(nothing_outlives_the_lock)
{
    static struct trial trials[COUNT(mishaps)];
    struct proxy *proxy = store->kind == SERVER_SQLITE ? NULL : proxy_new(store->port);
    int count = COUNT(mishaps) - (proxy ? 0 : 1);
    for (int i = 0; i < count; i++) {
        bool proxied = mishaps[i].victims & LINK;
        begin(&trials[i], &mishaps[i], proxied ? url_at(proxy_port(proxy)) : "\"$ZKLOCK_URL\"");
        strike(&trials[i], proxy);
    }
    for (int i = 0; i < count; i++)
        judge(&trials[i]);
    proxy_free(proxy);
}
END_TEST

START_TEST(eviction_ends_the_command)
{
    struct job job = start("exec zklock run -k 100ms x -- family.sh");
    assert_eventually(exists("x.ready"));
    expect("zklock evict x", 0, "evicted family.sh (pid *), token [1-9]*\n");
    finish(&job, 76, NULL, "zklock: lost x, so the command was ended: ?*");
    ck_assert(!family_lives("x"));
}
END_TEST

/* Each process starts the next and exits, so a pid is stale as soon as it has been read. The chain
 * ends by itself when the test's directory goes. */
START_TEST(descendant_that_keeps_moving_is_caught)
{
    expect("zklock run -k 0 x -- sh -c 'exec 9>x.alive; flock 9; trap \"\" TERM;"
           " exec perl -e \"fork and exit while -e q(x.alive)\"'");
    ck_assert(!family_lives("x"));
}
END_TEST

START_TEST(guard_does_not_answer_to_the_name_zklock)
{
    expect("zklock run x -- sh -c 'ps -o comm=,args= -p $PPID' | tr -s ' '", 0,
           "lock-guard lock-guard\n");
}
END_TEST

START_TEST(killed_waiter_never_runs_its_command)
{
    zklock_claim *claim = hold(client, "x", NULL);
    struct job job = start("exec 9>x.alive; flock 9; exec zklock run x -- touch ran");
    assert_eventually(queue_length(client, "x") == 2);
    child_kill(job.pid);
    release(claim);
    assert_eventually(!family_lives("x"));
    ck_assert(!exists("ran"));
}
END_TEST

START_TEST(short_outage_costs_nothing)
{
    struct proxy *proxy = proxy_new(store->port);
    struct job job = start(textf("zklock run --url %s --lease %dms x -- sh -c '"
                                 "trap \"echo TERM\" TERM; touch ready; " UNTIL_GO "'",
                                 url_at(proxy_port(proxy)), LEASE_MS));
    assert_eventually(exists("ready"));
    proxy_refuse(proxy);
    assert_throughout(LEASE_MS / 4, queue_length(client, "x") == 1);
    proxy_heal(proxy);
    assert_throughout(LEASE_MS / 2, queue_length(client, "x") == 1);
    touch("go");
    finish(&job, 0, NULL, NULL);
    proxy_free(proxy);
}
END_TEST

void add_ending_tests(TCase *tests, enum server_kind kind)
{
    tcase_add_test(tests, nothing_outlives_the_lock);
    tcase_add_test(tests, eviction_ends_the_command);
    if (kind != SERVER_ZOOKEEPER)
        return;
    tcase_add_test(tests, descendant_that_keeps_moving_is_caught);
    tcase_add_test(tests, guard_does_not_answer_to_the_name_zklock);
    tcase_add_test(tests, killed_waiter_never_runs_its_command);
    tcase_add_test(tests, short_outage_costs_nothing);
}
