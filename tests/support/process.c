/* Child processes that never outlive a test, and what a process uses. */
#include "support/process.h"

#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_HARD_ERROR = 99 };

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "\n");
    _exit(EXIT_HARD_ERROR);
}

const char *textf(const char *format, ...)
{
    static _Thread_local char buffers[16][1280];
    static _Thread_local unsigned turn;
    char *buffer = buffers[turn++ % 16];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, sizeof *buffers, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof *buffers)
        die("too long for textf: %s", buffer);
    return buffer;
}

long number_from_environment(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return otherwise;
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (*end || number < 0)
        die("%s=%s is not a whole number", variable, text);
    return number;
}

void *shared_memory(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        die("mmap: %m");
    return memory;
}

pid_t fork_or_die(void)
{
    pid_t pid = fork();
    if (pid < 0)
        die("fork: %m");
    if (pid == 0) {
        /* Check's handlers would pass these on to the whole process group. */
        signal(SIGINT, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
    }
    return pid;
}

pid_t child_start(int (*body)(void *data), void *data)
{
    pid_t parent = getpid();
    pid_t pid = fork_or_die();
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(getppid() == parent ? body(data) : EXIT_HARD_ERROR);
}

int execute(void *arguments)
{
    char **argv = arguments;
    execvp(argv[0], argv);
    die("%s: %m", argv[0]);
}

const char *source_path(const char *file)
{
    return textf("%s/%s", SOURCE_DIR, file);
}

int child_wait(pid_t pid)
{
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        die("waitpid: %m");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void child_kill(pid_t pid)
{
    kill(pid, SIGKILL);
    child_wait(pid);
}

int open_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        die("/proc/self/fd: %m");
    int count = -3; /* ".", ".." and the directory itself */
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

size_t heap_in_use(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    extern size_t __sanitizer_get_current_allocated_bytes(void);
    return __sanitizer_get_current_allocated_bytes();
#else
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
}
