/* Everything that the tests share. A test program links SUPPORT_LIBS and defines test_suite(). */
#ifndef SUPPORT_SUPPORT_H
#define SUPPORT_SUPPORT_H

#include <check.h>
#include <string.h>

#include "support/clients.h"
#include "support/ensemble.h"
#include "support/process.h"
#include "support/proxy.h"
#include "support/server.h"
#include "support/threads.h"
#include "support/wait.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Gives the program's tests, or NULL to skip the program. Each test runs in a process of its own,
 * with a time limit of two minutes. CK_RUN_CASE and CK_VERBOSITY=verbose work as Check describes.
 * A program with a main() of its own need not define it. */
Suite *test_suite(void);

/* Fails unless a call gives the status, and then shows the library's message. */
#define assert_status(call, expected)                                                              \
    do {                                                                                           \
        zklock_status got_ = (call), expected_ = (expected);                                       \
        ck_assert_msg(got_ == expected_, "%s gave %s, not %s (last error: %s)", #call,             \
                      zklock_status_name(got_), zklock_status_name(expected_),                     \
                      zklock_last_error());                                                        \
    } while (0)

#define assert_ok(call) assert_status(call, ZKLOCK_OK)

/* Fails unless this thread's last error contains the text. */
#define assert_error_has(text)                                                                     \
    ck_assert_msg(strstr(zklock_last_error(), text), "\"%s\" is not in \"%s\"", text,              \
                  zklock_last_error())

/* Fails unless a call gives INVALID, with a message that contains the text. */
#define assert_invalid(call, text)                                                                 \
    do {                                                                                           \
        assert_status(call, ZKLOCK_INVALID);                                                       \
        assert_error_has(text);                                                                    \
    } while (0)

/* Fails unless a claim comes to hold its lock. */
#define assert_granted(claim) assert_ok(zklock_wait(claim, PATIENCE_MS))

/* Fails unless a claim is still waiting, after long enough for most wrong grants to show. */
#define assert_waiting(claim) assert_status(zklock_wait(claim, 30), ZKLOCK_PENDING)

/* Fails unless the condition comes true within PATIENCE_MS. */
#define assert_eventually(condition)                                                               \
    do {                                                                                           \
        int64_t deadline_ = now_ms() + PATIENCE_MS;                                                \
        while (!(condition))                                                                       \
            if (!pause_before(deadline_))                                                          \
                ck_abort_msg("never came true: %s", #condition);                                   \
    } while (0)

/* Fails if the condition is ever false during the next duration_ms. */
#define assert_throughout(duration_ms, condition)                                                  \
    do {                                                                                           \
        int64_t deadline_ = now_ms() + (duration_ms);                                              \
        do                                                                                         \
            if (!(condition))                                                                      \
                ck_abort_msg("did not stay true: %s", #condition);                                 \
        while (pause_before(deadline_));                                                           \
    } while (0)

#endif
