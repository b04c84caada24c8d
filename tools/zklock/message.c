/* Messages on stderr, and the exit codes that go with them. */
#include <stdlib.h>

#include "common/must.h"
#include "common/text.h"
#include "zklock/cli.h"

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must(zkl_vformat(format, arguments));
    va_end(arguments);

    char *printable = text_printable(text);
    fprintf(stderr, "zklock: %s\n", printable);
    free(printable);
    free(text);
}

int exit_code(zklock_status status)
{
    switch (status) {
    case ZKLOCK_OK:
        return EX_OK;
    case ZKLOCK_SOLD_OUT:
        return EXIT_NO;
    case ZKLOCK_INVALID:
        return EX_USAGE;
    case ZKLOCK_MISMATCH:
        return EX_DATAERR;
    case ZKLOCK_UNAVAILABLE:
        return EX_UNAVAILABLE;
    case ZKLOCK_NOMEM:
        return EX_OSERR;
    case ZKLOCK_UNKNOWN:
        return EX_IOERR;
    case ZKLOCK_BUSY:
    case ZKLOCK_TIMEOUT:
        return EXIT_BUSY;
    case ZKLOCK_LOST:
        return EXIT_LOST;
    case ZKLOCK_DENIED:
        return EX_NOPERM;
    case ZKLOCK_UNSAFE:
        return EX_CONFIG;
    case ZKLOCK_PENDING:
    case ZKLOCK_CANCELLED:
    case ZKLOCK_DEADLOCK:
    case ZKLOCK_FORKED:
        break;
    }
    return EX_SOFTWARE;
}

int conclude(zklock_status status)
{
    if (status != ZKLOCK_OK)
        say("%s", zklock_last_error());
    return exit_code(status);
}

void flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EX_IOERR, "cannot write the output");
}
