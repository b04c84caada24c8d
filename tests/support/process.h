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

/* fork(), without Check's signal handlers in the child. */
pid_t fork_or_die(void);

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

#endif
