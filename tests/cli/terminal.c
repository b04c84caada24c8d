/* zklock run on a terminal, under an interactive shell. */
#include <signal.h>
#include <unistd.h>

#include "cli/rig.h"

#define CTRL_C "\003"
#define CTRL_Z "\032"
#define PROMPT "ready> "

static int master;
static char screen[16384];
static size_t filled;
static size_t seen;

static void type(const char *keys)
{
    ck_assert_int_eq(write(master, keys, strlen(keys)), strlen(keys));
}

/* Waits for text to appear after that which was last seen. */
static void see(const char *text)
{
    int64_t deadline = now_ms() + PATIENCE_MS;
    while (!strstr(screen + seen, text)) {
        ssize_t size = read(master, screen + filled, sizeof screen - 1 - filled);
        if (size > 0)
            filled += size;
        else if (!pause_before(deadline))
            ck_abort_msg("\"%s\" is not in: %.3000s", text, screen + seen);
    }
    seen = strstr(screen + seen, text) + strlen(text) - screen;
}

static void open_shell(void)
{
    start_on_terminal("PS1='" PROMPT "' exec bash --norc --noediting -bi", &master);
    see(PROMPT);
}

static void see_status(int code)
{
    see(PROMPT);
    type("echo status $?.\n");
    see(textf("status %d.", code));
    see(PROMPT);
}

START_TEST(command_reads_the_terminal_through_job_control)
{
    open_shell();
    type("zklock run x -- sed -u 's/.*/got &/; /two/q' &\n");
    see("Stopped");
    type("fg\none\n");
    see("got one");
    type(CTRL_Z);
    see("Stopped");
    type("fg\ntwo\n");
    see("got two");
    see_status(0);
    ck_assert_int_eq(queue_length(client, "x"), 0);
}
END_TEST

START_TEST(pipeline_shares_the_terminal)
{
    open_shell();
    type("zklock run x -- sh -c 'echo; " UNTIL_GO
         "' | { read; sed 's/.*/got &/; q' /dev/tty; touch go; }\nkeys\n");
    see("got keys");
    see_status(0);
}
END_TEST

/* zklock is stopped, so that an INT that it passed on could not merge with the terminal's. It takes
 * signals in the order of their numbers, so that INT would come before the USR1. */
START_TEST(ctrl_c_arrives_once)
{
    struct job job = start_on_terminal(
        "exec zklock run x -- sh -c 'trap \"n=\\$((n + 1)); echo INT\" INT;"
        " trap \"echo \\$n in all; exit\" USR1; echo ready; while :; do sleep 0.02; done'",
        &master);
    see("ready");
    kill(job.pid, SIGSTOP);
    type(CTRL_C);
    see("INT");
    kill(job.pid, SIGUSR1);
    kill(job.pid, SIGCONT);
    see("1 in all");
    child_wait(job.pid);
}
END_TEST

START_TEST(ctrl_c_ends_a_script)
{
    open_shell();
    type("bash -c 'zklock run x -- sh -c \"touch ready; exec sleep 100\"; touch more'\n");
    assert_eventually(exists("ready"));
    type(CTRL_C);
    see_status(130);
    ck_assert(!exists("more"));
    ck_assert_int_eq(queue_length(client, "x"), 0);
}
END_TEST

START_TEST(suspended_job_loses_the_lock)
{
    open_shell();
    type("zklock run --lease 2 x -- family.sh\n");
    assert_eventually(exists("x.ready"));
    type(CTRL_Z);
    see("Stopped");
    expect("zklock run x -- flock -n x.alive true");
    type("fg\n");
    see("zklock: lost x");
    see_status(76);
}
END_TEST

START_TEST(hang_up_reaches_the_command)
{
    struct job job =
        start_on_terminal("exec zklock run x -- sh -c 'echo ready; exec sleep 100'", &master);
    see("ready");
    close(master);
    finish(&job, 128 + SIGHUP, NULL, NULL);
    ck_assert_int_eq(queue_length(client, "x"), 0);
}
END_TEST

START_TEST(wait_shows_its_place_and_the_holder)
{
    struct job holder = start("zklock run --label $'back\\e[2Jup' x -- sh -c '" UNTIL_GO "'");
    assert_eventually(queue_length(client, "x") == 1);
    zklock_claim *ahead = enqueue(client, "x", NULL);
    open_shell();
    type("zklock run -n x -- true\n");
    see("x is busy: held by back\\x1b[2Jup (pid ");
    see_status(75);

    type("zklock run x -- true\n");
    see("waiting for x: number 2 in line; held by back\\x1b[2Jup");
    type(CTRL_C);
    see_status(130);
    ck_assert_int_eq(queue_length(client, "x"), 2);

    type("zklock run x -- printenv ZKLOCK_NAME\n");
    see("number 2 in line");
    touch("go");
    see("number 1 in line; held by ");
    see(textf("(pid %d on ", getpid()));
    release(ahead);
    see("\nx\r\n");
    see_status(0);
    finish(&holder, 0, NULL, NULL);
}
END_TEST

void add_terminal_tests(TCase *tests)
{
    tcase_add_test(tests, command_reads_the_terminal_through_job_control);
    tcase_add_test(tests, pipeline_shares_the_terminal);
    tcase_add_test(tests, ctrl_c_arrives_once);
    tcase_add_test(tests, ctrl_c_ends_a_script);
    tcase_add_test(tests, suspended_job_loses_the_lock);
    tcase_add_test(tests, hang_up_reaches_the_command);
    tcase_add_test(tests, wait_shows_its_place_and_the_holder);
}
