/* zklock run while all goes well: statuses, streams, modes and signals. */
#include <signal.h>

#include "cli/rig.h"

static const struct example statuses[] = {
    {"zklock run x -- true"},
    {"zklock run x -- sh -c 'exit 7'", 7},
    {"zklock run x -- sh -c 'kill -KILL $$'", 128 + SIGKILL},
    {"zklock run x -- absent", 127, .errors = "zklock: cannot run absent: No such file*"},
    {"zklock run x -- 'echo hi'", 127, .errors = "*there is no shell*"},
    {"touch plain; zklock run x -- ./plain", 126, .errors = "*Permission denied*"},
};

static const struct example surroundings[] = {
    {"zklock run x -- printf '%s|' 'a b' '$HOME;' ''", 0, "a b|$HOME;||"},
    {"zklock run x -- printenv ZKLOCK_NAME", 0, "x\n"},
    {"echo hi | zklock run x -- tr a-z A-Z | cat", 0, "HI\n"},
    {"zklock run x -- yes | head -1", 128 + SIGPIPE, "y\n"},
    {"zklock run x -- ls /proc/self/fd", 0, "0\n1\n2\n3\n"},
    {"zklock run x -- cat <(echo passed)", 0, "passed\n"},
    {"zklock run x -- sh -c '[ ! -e /proc/$$/fd/0 -a ! -e /proc/$$/fd/2 ]' <&- 2>&-"},
    {"env --block-signal zklock run x -- grep SigBlk /proc/self/status", 0,
     "*\t0000000000000000\n"},
    {"trap '' HUP; show='grep SigIgn /proc/self/status';"
     "$show >plain; zklock run x -- $show | diff - plain"},
    {"env --ignore-signal=CHLD zklock run x -- sh -c 'exit 7'", 7},
    {"zklock run x -- zklock run y -- zklock list -q", 0, "x\ny\n"},
    {"zklock run x -- sh -c 'echo hi; exec >&-; " UNTIL_GO "' | { cat; touch go; }", 0, "hi\n"},
};

static void check_and_find_free(const struct example *example)
{
    check_example(example);
    ck_assert_int_eq(queue_length(client, "x"), 0);
}

START_TEST(exits_with_the_commands_status)
{
    check_and_find_free(&statuses[_i]);
}
END_TEST

START_TEST(command_runs_as_it_would_without_zklock)
{
    check_and_find_free(&surroundings[_i]);
}
END_TEST

START_TEST(waiters_run_in_order_with_growing_tokens)
{
    zklock_claim *claim = hold(client, "x", NULL);
    struct job jobs[3];
    for (int i = 0; i < COUNT(jobs); i++) {
        jobs[i] = start(textf("zklock run x -- sh -c 'echo %d $ZKLOCK_TOKEN >>log'", i));
        assert_eventually(queue_length(client, "x") == i + 2);
    }
    ck_assert(!exists("log"));
    release(claim);
    for (int i = 0; i < COUNT(jobs); i++)
        finish(&jobs[i], 0, NULL, NULL);
    expect("sort -cnu -k2 log && cut -c1 log", 0, "0\n1\n2\n");
}
END_TEST

START_TEST(busy_lock_is_given_up_silently)
{
    zklock_claim *claim = hold(client, "x", NULL);
    expect("zklock run -n x -- echo ran", 75);
    expect("zklock run -s -w 0 -E 3 x -- echo ran", 3);
    expect("zklock run -w 1 x -- echo ran", 75);
    expect("zklock run -nv -E 0 x -- echo ran", 0, .errors = "*x is busy: held by *");
    ck_assert_int_eq(queue_length(client, "x"), 1);
    release(claim);
}
END_TEST

START_TEST(readers_and_semaphores_share)
{
    expect("zklock run -s r -- zklock run -sn r -- echo both", 0, "both\n");
    expect("zklock run -s r -- zklock run -sxn r -- echo both", 75);
    expect("two='zklock run -n --limit 2 s --'; $two $two sh -c \"echo two; $two echo three\"", 75,
           "two\n");
    expect("zklock run --limit 2 s -- zklock run --limit 3 s -- true", 65, .errors = "*limit*");
}
END_TEST

START_TEST(min_hold_outlasts_the_command)
{
    int64_t started_ms = now_ms();
    expect("zklock run --min-hold 300ms x -- false", 1);
    ck_assert_int_ge(now_ms() - started_ms, 300);

    struct job job = start("exec zklock run -v --min-hold 1h x -- sh -c 'exit 7'");
    assert_eventually(strstr(errors_of(&job), "keeping x for another"));
    expect("zklock run -n --min-hold 1h x -- echo again", 75);
    kill(job.pid, SIGTERM);
    finish(&job, 7, NULL, "*");
    ck_assert_int_eq(queue_length(client, "x"), 0);
}
END_TEST

static const int stops[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1};

START_TEST(signal_reaches_the_command_which_keeps_the_lock)
{
    struct job job = start(textf(
        "exec zklock run x -- sh -c 'trap \"touch got\" %d; touch ready; " UNTIL_GO "; exit 9'",
        stops[_i]));
    assert_eventually(exists("ready"));
    kill(job.pid, stops[_i]);
    assert_eventually(exists("got"));
    assert_status(try_once(client, "x", NULL), ZKLOCK_BUSY);
    touch("go");
    finish(&job, 9, NULL, NULL);
    ck_assert_int_eq(queue_length(client, "x"), 0);
}
END_TEST

START_TEST(signal_during_the_wait_leaves_the_queue)
{
    zklock_claim *claim = hold(client, "x", NULL);
    struct job job = start("exec zklock run x -- echo ran");
    assert_eventually(queue_length(client, "x") == 2);
    kill(_i % 2 ? job.pid : -job.pid, stops[_i]);
    finish(&job, 128 + stops[_i], NULL, NULL);
    ck_assert_int_eq(queue_length(client, "x"), 1);
    release(claim);
}
END_TEST

START_TEST(harmless_signals_do_not_end_the_wait)
{
    zklock_claim *claim = hold(client, "x", NULL);
    struct job job = start("exec nohup zklock run x -- echo ran");
    assert_eventually(queue_length(client, "x") == 2);
    kill(-job.pid, SIGHUP);
    kill(-job.pid, SIGWINCH);
    assert_throughout(100, queue_length(client, "x") == 2);
    release(claim);
    finish(&job, 0, "ran\n", NULL);
}
END_TEST

void add_run_tests(TCase *tests, enum server_kind kind)
{
    tcase_add_loop_test(tests, exits_with_the_commands_status, 0, COUNT(statuses));
    tcase_add_loop_test(tests, command_runs_as_it_would_without_zklock, 0, COUNT(surroundings));
    tcase_add_test(tests, waiters_run_in_order_with_growing_tokens);
    tcase_add_test(tests, busy_lock_is_given_up_silently);
    tcase_add_test(tests, readers_and_semaphores_share);
    tcase_add_test(tests, min_hold_outlasts_the_command);
    tcase_add_loop_test(tests, signal_during_the_wait_leaves_the_queue, 0, COUNT(stops));
    if (kind != SERVER_ZOOKEEPER)
        return;
    tcase_add_loop_test(tests, signal_reaches_the_command_which_keeps_the_lock, 0, COUNT(stops));
    tcase_add_test(tests, harmless_signals_do_not_end_the_wait);
}
