/* Time, for waiting on conditions. */
#ifndef SUPPORT_WAIT_H
#define SUPPORT_WAIT_H

#include <stdbool.h>
#include <stdint.h>

/* How long to wait for something that must happen. Only a failing test waits this long. */
enum { PATIENCE_MS = 30000 };

/* Reads the clock of leases, which is the same in every process. */
int64_t now_ms(void);

void sleep_ms(int64_t duration_ms);

/* Sleeps between two looks at a condition. False if the deadline has passed. */
bool pause_before(int64_t deadline_ms);

#endif
