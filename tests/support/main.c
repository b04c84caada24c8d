/* The main() of every Check program, and its sanitizers' settings. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum { EXIT_SKIPPED = 77 };

int main(void)
{
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    unsetenv("ZKLOCK_URL"); /* no test may reach the user's own store */
    Suite *suite = test_suite();
    if (!suite)
        return EXIT_SKIPPED;
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    /* Servers and proxies that are still there end when their sockets close. */
    closefrom(STDERR_FILENO + 1);
    while (wait(NULL) > 0)
        continue;
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#ifdef __SANITIZE_ADDRESS__
/* libzookeeper never frees an event that arrives in the instant when its handle is closed. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libzookeeper_mt.so";
}

/* A suppression matches any frame of a stack, and much of our code runs in libzookeeper's
 * callbacks. So stacks end at the allocator's caller. ASAN_OPTIONS=malloc_context_size=30 shows the
 * rest of a report, but hides those leaks. */
const char *__asan_default_options(void)
{
    return "malloc_context_size=2";
}
#endif

#ifdef __SANITIZE_THREAD__
/* libzookeeper's handles all format a server's address, for their logs, in one static buffer. Only
 * the system's libraries are built to call this form of sprintf. */
const char *__tsan_default_suppressions(void)
{
    return "race:__sprintf_chk";
}
#endif
