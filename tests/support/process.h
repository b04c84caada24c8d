/* Child processes that never outlive a test, and what a process uses. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Ends the process with a message. It is for a fault of the rig, not of the library. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Formats into one of 16 buffers that each thread uses in turn, so copy what must last. */
const char *textf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads a number from the environment, where it is set and not empty. */
long number_from_environment(const char *variable, long otherwise);

/* Gives zeroed memory that is shared with every process forked from now on. */
void *shared_memory(size_t size);

/* Runs body in a child, which is killed when the calling thread ends. A child that will open a
 * client must be forked while this process has none: ThreadSanitizer allows no other order. */
pid_t child_start(int (*body)(void *data), void *data);

/* A body for child_start() that becomes a program. Its data is an argv array. */
int execute(void *arguments);

/* Gives the full path of a file in the source tree, in a textf() buffer. */
const char *source_path(const char *file);

/* Waits for a child. Gives its exit status, or 128 plus the signal that ended it. */
int child_wait(pid_t pid);

/* Kills a child and waits for it. */
void child_kill(pid_t pid);

int open_descriptors(void);

/* Gives the bytes that this process has allocated and not freed, under sanitizers too. */
size_t heap_in_use(void);

/* How far that may drift without a leak. glibc counts each thread's cache of free memory. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { HEAP_DRIFT = 32 * 1024 };
#else
enum { HEAP_DRIFT = 384 * 1024 };
#endif

/* A process that takes orders from its maker and from the maker's children. It is out of reach of
 * signals to the test's process group, so that it can clear up once all of those are gone. It is
 * forked from a process that may have threads, so it must not allocate. */
struct agent {
    pid_t pid;
    int socket;
};

/* Starts serve, which keeps no descriptor but its socket, the standard ones and keep_fd (or -1). */
struct agent agent_start(void (*serve)(int socket, void *data), void *data, int keep_fd);

/* Gives an order, which is not 0, and waits for the answer. One caller at a time. */
int agent_ask(const struct agent *agent, int order);

/* Tells the agent to end, and waits until it has. */
void agent_stop(const struct agent *agent);

/* For the agent: waits for the next order, or gives 0 when it is time to end. */
int agent_next_order(int socket);

void agent_answer(int socket, int answer);

#endif
