/* The main() of every Check program. */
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
