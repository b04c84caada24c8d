/* The services that a driver calls: waiting, replying and explaining a failure. */
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

#include "store/fallback/worker.h"
#include "util/clock.h"

int zkl_link_wait(struct zkl_link *link, int fd, short events, int64_t until_ns)
{
    struct zkl_fallback *fallback = link->fallback;
    for (;;) {
        int64_t now = zkl_now_ns();
        int64_t deadline = fallback->deadline_ns;
        if (now >= deadline) {
            zkl_link_broken(link, "the store did not answer in time");
            return -1;
        }
        if (now >= until_ns)
            return 0;
        struct pollfd fds[] = {{fd, events, 0}, {fallback->wake, POLLIN, 0}};
        struct timespec timeout = zkl_timespec(zkl_earlier(deadline, until_ns) - now);
        if (ppoll(fds, 2, &timeout, NULL) < 0 && errno != EINTR) {
            zkl_link_broken(link, "cannot wait for the store: %m");
            return -1;
        }
        if (fds[0].revents)
            return fds[0].revents;
        if (fds[1].revents)
            eventfd_read(fallback->wake, &(eventfd_t){0});
    }
}

static void note_gone(struct zkl_fallback *fallback, const char *name, const char *key,
                      bool none_ahead)
{
    zkl_roll_gone(fallback, name, key);
    zkl_awaited_gone(fallback, name, key, none_ahead);
}

void zkl_link_reply(struct zkl_link *link, const struct zkl_reply *reply)
{
    struct zkl_fallback *fallback = link->fallback;
    struct zkl_host *host = fallback->host;
    struct zkl_request *request = fallback->batch[fallback->answered++];
    bool removed =
        request->op == ZKL_REMOVE && (reply->outcome == ZKL_DONE || reply->outcome == ZKL_ABSENT);
    host->enter(host);
    if (removed)
        note_gone(fallback, request->name, request->key, false);
    else if (request->op == ZKL_APPEND && reply->outcome == ZKL_DONE)
        zkl_roll_add(fallback, request->name, reply->items->key);
    host->complete(host, request, reply);
    host->leave(host);
}

void zkl_link_gone(struct zkl_link *link, const char *name, const char *key, bool none_ahead)
{
    struct zkl_host *host = link->fallback->host;
    host->enter(host);
    note_gone(link->fallback, name, key, none_ahead);
    host->leave(host);
}

void zkl_link_present(struct zkl_link *link, const char *name, const char *key)
{
    struct zkl_host *host = link->fallback->host;
    host->enter(host);
    struct zkl_record *record = zkl_roll_add(link->fallback, name, key);
    if (record)
        record->present = true;
    host->leave(host);
}

/* Goes through a copy, since the old message may be one of the arguments. */
__attribute__((format(printf, 2, 0))) static void explain(char message[ZKL_MESSAGE_SIZE],
                                                          const char *format, va_list arguments)
{
    char text[ZKL_MESSAGE_SIZE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    memcpy(message, text, strlen(text) + 1);
}

enum zkl_link_result zkl_link_broken(struct zkl_link *link, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    explain(link->message, format, arguments);
    va_end(arguments);
    return ZKL_LINK_BROKEN;
}

enum zkl_link_result zkl_link_refuse(struct zkl_link *link, zklock_status status,
                                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    explain(link->message, format, arguments);
    va_end(arguments);
    link->status = status;
    return ZKL_LINK_REFUSED;
}
