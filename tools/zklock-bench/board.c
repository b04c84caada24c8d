/* The memory that all processes of a run share. */
#include "board.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/text.h"
#include "util/cleanup.h"
#include "util/clock.h"

#define STOP_NOTICED_NS (50 * ZKL_MS)

static void *shared_zeros(int count, size_t size)
{
    void *memory =
        mmap(NULL, (size_t)count * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(EX_OSERR, "cannot map shared memory");
    return memory;
}

struct board *board_new(const struct plan *plan, enum recipe recipe)
{
    struct board *board = shared_zeros(1, sizeof *board);
    board->plan = plan;
    board->recipe = recipe;
    board->end_ns = ZKL_NEVER;
    board->grants_by_client = shared_zeros(plan_clients(plan), sizeof *board->grants_by_client);
    board->checkers = shared_zeros(plan->locks, sizeof *board->checkers);
    if (pipe2(board->gate, O_CLOEXEC) != 0)
        err(EX_OSERR, "cannot make a pipe");
    return board;
}

void board_await_start(const struct board *board)
{
    char nothing = 0;
    while (read(board->gate[0], &nothing, 1) < 0 && errno == EINTR)
        continue;
}

bool board_is_running(const struct board *board)
{
    return zkl_now_ns() < board->end_ns;
}

void board_stop(struct board *board)
{
    board->end_ns = zkl_earlier(board->end_ns, zkl_now_ns());
}

void board_sleep_until(const struct board *board, int64_t until_ns)
{
    for (;;) {
        int64_t left_ns = zkl_earlier(until_ns, board->end_ns) - zkl_now_ns();
        if (left_ns <= 0)
            return;
        struct timespec nap = zkl_timespec(zkl_earlier(left_ns, STOP_NOTICED_NS));
        nanosleep(&nap, NULL);
    }
}

static void explain(const struct board *board, const char *heading, const char *format,
                    va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    ZKL_AUTO_FREE char *printable = text_printable(text);
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr); /* the progress line */
    warnx("%s: %s%s", recipe_names[board->recipe], heading, printable);
}

void board_violation(struct board *board, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (board->violations++ == 0)
        explain(board, "VIOLATION: ", format, arguments);
    va_end(arguments);
}

void board_fail(struct board *board, int status, const char *format, ...)
{
    static atomic_flag exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&exiting))
        pause();

    va_list arguments;
    va_start(arguments, format);
    if (!atomic_exchange(&board->failed, true))
        explain(board, "", format, arguments);
    va_end(arguments);
    board_stop(board);
    _exit(status);
}
