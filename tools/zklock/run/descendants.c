/* Finds and signals everything below this process, through /proc. */
#include "zklock/run/descendants.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PID_LIMIT (1 << 22) /* Linux has no larger pid */
#define FOUND (-1)          /* in place of its parent, marks us or a descendant */

/* Static, because the kill must not fail for want of memory. Pages that stay untouched are free. */
static pid_t parents[PID_LIMIT]; /* by pid; 0 outside descendants_signal() */
static pid_t listed[PID_LIMIT];

bool descendants_visible(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

/* 0 if the process is gone. */
static pid_t read_parent(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';

    /* "pid (name) S parent ...", where the name may itself hold a parenthesis. */
    const char *name_end = strrchr(text, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static size_t list_processes(void)
{
    size_t count = 0;
    DIR *proc = opendir("/proc");
    if (!proc)
        return 0;
    for (const struct dirent *entry; (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid < PID_LIMIT) {
            parents[pid] = read_parent(pid);
            listed[count++] = pid;
        }
    }
    closedir(proc);
    return count;
}

/* False if we have no right to. */
static bool deliver(pid_t pid, int number)
{
    if (kill(pid, number) != 0)
        return errno != EPERM;
    if (number == SIGTERM)
        kill(pid, SIGCONT);
    return true;
}

/* Parents go first: a script that saw its child die would start its next step. Pids mostly grow, so
 * the first pass finds nearly all. */
pid_t descendants_signal(int number)
{
    pid_t beyond_reach = 0;
    size_t count = list_processes();
    parents[getpid()] = FOUND;
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < count; i++) {
            pid_t pid = listed[i];
            if (parents[pid] == FOUND || parents[parents[pid]] != FOUND)
                continue;
            parents[pid] = FOUND;
            more = true;
            if (!deliver(pid, number))
                beyond_reach = pid;
        }
    }
    for (size_t i = 0; i < count; i++)
        parents[listed[i]] = 0;
    return beyond_reach;
}
