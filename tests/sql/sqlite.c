/* What is particular to SQLite: paths, files that go, the log's size, and forks. */
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sql/rig.h"

struct rig rig = {.kind = SERVER_SQLITE};

static const struct bad_url bad_urls[] = {
    {"sqlite:", "needs a file"},
    {"sqlite::memory:", "needs a file"},
    {"sqlite:///:memory:", "needs a file"},
    {"sqlite://locks.db", "no host"},
    {"sqlite:/absent/locks.db?nolock=1", "no parameter"},
};

START_TEST(a_bad_url_is_explained)
{
    assert_bad_url(&bad_urls[_i]);
}
END_TEST

START_TEST(every_spelling_of_a_path_is_one_store)
{
    const char *directory = server->directory;
    shell_in(server, "mkdir '50% #1'; ln -s '50% #1' link");
    ck_assert_int_eq(chdir(textf("%s/50%% #1", directory)), 0);
    zklock_client *client = client_begin("sqlite:my locks.db", 0);
    ck_assert_int_eq(chdir(directory), 0);
    zklock_claim *holder = hold(client, "job", NULL);
    static const char *const spellings[] = {
        "sqlite:%s/50%%25 %%231/my locks.db", "sqlite://%s/link/my%%20locks.db",
        "sqlite:///%s/link/my locks.db", "SQLite:%s/link/my locks.db?lease_ms=3000"};
    for (int i = 0; i < COUNT(spellings); i++) {
        zklock_client *rival = client_open(textf(spellings[i], directory), 0);
        assert_status(try_once(rival, "job", NULL), ZKLOCK_BUSY);
        client_close(rival);
    }
    release(holder);
    client_close(client);
}
END_TEST

START_TEST(a_wrong_file_is_named_and_left_alone)
{
    assert_turned_away(textf("%s/below", url), ZKLOCK_DENIED, "below");
    shell_in(server, "seq 1000 >numbers");
    assert_turned_away(textf("sqlite:%s/numbers", server->directory), ZKLOCK_UNSAFE, "numbers");
    shell_in(server, "seq 1000 | cmp - numbers");
}
END_TEST

static _Atomic long pretended_filesystem;

/* Stands in for libc's, since mounting a real network filesystem takes privileges. */
int statfs(const char *path, struct statfs *system) /* NOLINT(readability-inconsistent-*) */
{
    int result = (int)syscall(SYS_statfs, path, system);
    if (result == 0 && pretended_filesystem)
        system->f_type = pretended_filesystem;
    return result;
}

static const long remote_filesystems[] = {NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, FUSE_SUPER_MAGIC};

START_TEST(a_network_filesystem_is_refused)
{
    pretended_filesystem = remote_filesystems[_i];
    assert_turned_away(url, ZKLOCK_UNSAFE, "local disk");
    pretended_filesystem = EXT4_SUPER_MAGIC;
    assert_usable(url, NULL);
}
END_TEST

START_TEST(a_file_that_is_removed_and_not_in_use_starts_afresh)
{
    assert_usable(url, NULL);
    shell_in(server, textf("rm %s.db*", database));
    assert_usable(url, NULL);
}
END_TEST

START_TEST(the_log_stays_small)
{
    zklock_client *client = client_open(url, 0);
    for (int i = 0; i < 600; i++)
        release(hold(client, "job", NULL));
    struct stat log;
    ck_assert_int_eq(stat(textf("%s-wal", url + strlen("sqlite:")), &log), 0);
    ck_assert_int_lt(log.st_size, 5 << 20);
    client_close(client);
}
END_TEST

#ifndef __SANITIZE_THREAD__ /* which forbids threads in the child of a process that has some */
static int hold_until_told(void *stage)
{
    zklock_client *client = client_open(url, 0);
    atomic_store((atomic_int *)stage, 1);
    assert_eventually(atomic_load((atomic_int *)stage) == 2);
    hold(client, "job", NULL);
    atomic_store((atomic_int *)stage, 3);
    return pause();
}

/* The last to close a file deletes its log, so the parent must see that the child has it open. */
START_TEST(a_child_can_use_the_file_that_its_parent_had_open)
{
    atomic_int *stage = shared_memory(sizeof *stage);
    zklock_client *client = client_open(url, 0);
    pid_t child = child_start(hold_until_told, stage);
    assert_eventually(*stage == 1);
    client_close(client);
    *stage = 2;
    assert_eventually(*stage == 3);
    client = client_open(url, 0);
    assert_status(try_once(client, "job", NULL), ZKLOCK_BUSY);
    client_close(client);
    child_kill(child);
}
END_TEST
#endif

Suite *test_suite(void)
{
    Suite *suite = suite_create("sqlite");
    add_table_tests(suite);
    TCase *tests = rig_case(suite, "sqlite");
    tcase_add_loop_test(tests, a_bad_url_is_explained, 0, COUNT(bad_urls));
    tcase_add_test(tests, every_spelling_of_a_path_is_one_store);
    tcase_add_test(tests, a_wrong_file_is_named_and_left_alone);
    tcase_add_loop_test(tests, a_network_filesystem_is_refused, 0, COUNT(remote_filesystems));
    tcase_add_test(tests, a_file_that_is_removed_and_not_in_use_starts_afresh);
    tcase_add_test(tests, the_log_stays_small);
#ifndef __SANITIZE_THREAD__
    tcase_add_test(tests, a_child_can_use_the_file_that_its_parent_had_open);
#endif
    return suite;
}
