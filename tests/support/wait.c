/* Time, for waiting on conditions. */
#include "support/wait.h"

#include <errno.h>

#include "util/clock.h"

int64_t now_ms(void)
{
    return zkl_now_ns() / ZKL_MS;
}

void sleep_ms(int64_t duration_ms)
{
    struct timespec left = zkl_timespec(duration_ms * ZKL_MS);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

bool pause_before(int64_t deadline_ms)
{
    if (now_ms() >= deadline_ms)
        return false;
    sleep_ms(2);
    return true;
}
