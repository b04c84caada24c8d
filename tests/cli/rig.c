/* Runs zklock as a user does, from lines of shell. */
#include "cli/rig.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MODULES BUILD_DIR "/lib/store/.libs"

struct server *store;
zklock_client *client;

static char home[512];

const char *url_at(int port)
{
    return textf("zk://127.0.0.1:%d/%s", port, basename(home));
}

void rig_set_up(void)
{
    snprintf(home, sizeof home, "%s/testXXXXXX", store->directory);
    ck_assert(mkdtemp(home) && chdir(home) == 0);

    /* The program itself, since libtool's wrapper script would stand between it and the test. */
    char *path = NULL;
    ck_assert(asprintf(&path, "%s/tools/zklock/.libs:%s/tests/cli:%s", BUILD_DIR, SOURCE_DIR,
                       getenv("PATH")) > 0);
    setenv("PATH", path, 1);
    free(path);
    setenv("LD_LIBRARY_PATH", BUILD_DIR "/lib/.libs", 1);
    setenv("ZKLOCK_MODULE_DIR", MODULES, 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("HOME", home, 1);
    unsetenv("ZKLOCK_USER");
    unsetenv("ZKLOCK_PASSWORD");
    unsetenv("ZKLOCK_PASSWORD_FILE");

    const char *url =
        store->kind == SERVER_SQLITE ? textf("sqlite:%s/locks.db", home) : url_at(store->port);
    setenv("ZKLOCK_URL", url, 1);
    client = client_open(getenv("ZKLOCK_URL"), 0);
}

void rig_tear_down(void)
{
    client_close(client);
}

struct launch {
    const char *script;
    const char *terminal;
};

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0600);
    if (opened < 0 || dup2(opened, fd) < 0)
        die("%s: %m", path);
}

static int become_shell(void *data)
{
    const struct launch *launch = data;
    const char *terminal = launch->terminal;
    setsid();
    redirect(STDIN_FILENO, terminal ? terminal : "/dev/null", O_RDWR);
    redirect(STDOUT_FILENO, terminal ? terminal : textf("%d.out", getpid()), O_RDWR | O_CREAT);
    redirect(STDERR_FILENO, terminal ? terminal : textf("%d.err", getpid()), O_RDWR | O_CREAT);
    closefrom(STDERR_FILENO + 1);
    for (int number = 1; number < SIGSYS; number++)
        signal(number, SIG_DFL);
    execlp("bash", "bash", "-o", "pipefail", "-c", launch->script, NULL);
    die("bash: %m");
}

static struct job launch_job(struct launch launch)
{
    struct job job = {child_start(become_shell, &launch)};
    snprintf(job.script, sizeof job.script, "%s", launch.script);
    return job;
}

struct job start(const char *script)
{
    return launch_job((struct launch){script, NULL});
}

struct job start_on_terminal(const char *script, int *master)
{
    *master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    ck_assert(*master >= 0 && grantpt(*master) == 0 && unlockpt(*master) == 0);
    return launch_job((struct launch){script, ptsname(*master)});
}

static const char *read_stream(pid_t pid, const char *suffix)
{
    static char buffers[4][8192];
    static unsigned turn;
    char *text = buffers[turn++ % COUNT(buffers)];
    FILE *file = fopen(textf("%d.%s", pid, suffix), "re");
    text[file ? fread(text, 1, sizeof *buffers - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

const char *output_of(const struct job *job)
{
    return read_stream(job->pid, "out");
}

const char *errors_of(const struct job *job)
{
    return read_stream(job->pid, "err");
}

bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern ? pattern : "", text, FNM_NOESCAPE) == 0;
}

static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

void finish(const struct job *job, int code, const char *output, const char *errors)
{
    int64_t deadline = now_ms() + 2 * PATIENCE_MS;
    while (!has_ended(job->pid) && pause_before(deadline))
        continue;
    kill(job->pid, SIGKILL);
    int got = child_wait(job->pid);
    ck_assert_msg(got == code && matches(output, output_of(job)) && matches(errors, errors_of(job)),
                  "%s\nexit %d (wanted %d)\nstdout: %.1400s\nstderr: %.1400s", job->script, got,
                  code, output_of(job), errors_of(job));
}

void check_example(const struct example *example)
{
    struct job job = start(example->script);
    finish(&job, example->code, example->output, example->errors);
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool has_module(const char *name)
{
    return exists(textf(MODULES "/%s.so", name));
}

void touch(const char *path)
{
    ck_assert_int_eq(close(creat(path, 0600)), 0);
}
