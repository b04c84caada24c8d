/* What every fallback store shares: turns a small blocking driver into store.h's interface.
 *
 * One worker thread per client calls the driver, one call at a time and without the host's mutex.
 * The driver does all its waiting in zkl_link_wait(), which is how a stalled call is interrupted.
 * A module's vtable is ZKL_FALLBACK_CALLS and an open that ends in zkl_fallback_open(). */
#ifndef ZKL_FALLBACK_H
#define ZKL_FALLBACK_H

#include <string.h>

#include "store/store.h"
#include "util/message.h"

enum {
    /* The longest lease. Every release must agree, since a store that lost its data cannot say. */
    ZKL_FALLBACK_LEASE_MS = 50000,
    ZKL_HOLD_OFF_MS = 55000, /* no grant for this long after a store may have forgotten a lease */
    ZKL_BATCH_MAX = 64,      /* requests in one run, and entries in one check */
};

/* How a driver's call ended. After any but ZKL_LINK_OK the next call is disconnect. */
enum zkl_link_result {
    ZKL_LINK_OK,
    ZKL_LINK_BROKEN,  /* worth another try, on the same session */
    ZKL_LINK_EXPIRED, /* the store has ended or forgotten the session */
    ZKL_LINK_REFUSED, /* the store turns the client away: see zkl_link_refuse() */
};

/* The first member of a driver's state. */
struct zkl_link {
    /* Set before each connect. */
    char session[ZKL_ID_LENGTH + 1]; /* random hex; not related to the ids of entries */
    int64_t generation;              /* grows with each connect */
    int lease_ms;
    bool resume; /* the session was opened earlier, and must never be created again */
    bool init;   /* first do what zklock_init() says */

    /* Set by connect; 0, -1 and -1 unless it does. */
    int64_t grants_from_ns; /* as in struct zkl_event */
    int notices; /* a descriptor that turns readable when receive has work. With one, the driver
                  * reports awaited entries that leave, and checks are only a slow safety net. */
    int replies; /* a descriptor that turns readable when start is answered; without one, start is
                  * never called */

    /* Set by zkl_link_broken() and zkl_link_refuse(). */
    zklock_status status;
    char message[ZKL_MESSAGE_SIZE];

    struct zkl_fallback *fallback; /* not the driver's business */
};

/* An entry that one of our claims waits for, as put to check. */
struct zkl_watched {
    const char *name;
    const char *key;
    bool gone;     /* the answer */
    int64_t ahead; /* optional: entries ahead of it. Polls are rarer far from the head. */
};

struct zkl_driver {
    /* Connects and opens or resumes the session, for one lease from now. Once it has resumed, no
     * append sent under an earlier generation may take effect any more. */
    enum zkl_link_result (*connect)(struct zkl_link *link);
    /* Runs requests (never ZKL_INIT) and answers them in order with zkl_link_reply(). Whatever it
     * leaves unanswered when it fails is in doubt. ZKL_SYNC should also end dead sessions. */
    enum zkl_link_result (*run)(struct zkl_link *link, struct zkl_request *const *requests,
                                size_t count);
    /* Only with `replies`: may send requests, and tells whether it sent them whole. Either way the
     * next call is run, with the same requests. It saves waking the worker, so it is called on the
     * submitter's thread, with the host's mutex, while the worker sleeps. It never waits. */
    bool (*start)(struct zkl_link *link, struct zkl_request *const *requests, size_t count);
    /* Marks the entries that are gone, after ending any session whose time is up that owns one.
     * Each is checked when first awaited, after a reconnect, and at least twice a second. */
    enum zkl_link_result (*check)(struct zkl_link *link, struct zkl_watched *entries, size_t count);
    /* Counts the session's entries, twice a second while it has any. */
    enum zkl_link_result (*count)(struct zkl_link *link, int64_t *count);
    /* Passes each of the session's entries to zkl_link_present(). */
    enum zkl_link_result (*call_roll)(struct zkl_link *link);
    /* Only with `notices`: passes on what has arrived, without waiting, through zkl_link_gone().
     * Also called after every other call, which may have buffered some. */
    enum zkl_link_result (*receive)(struct zkl_link *link);
    /* Ends the session and removes its entries. Only called while connected. */
    void (*end)(struct zkl_link *link);
    /* Drops whatever connect made, also if it failed, without waiting. */
    void (*disconnect)(struct zkl_link *link);
    void (*free)(struct zkl_link *link);
};

/* == For the module's vtable == */

/* Starts the worker. Takes over link, whose shared part is zeroed, and frees it even on failure. */
zklock_status zkl_fallback_open(const struct zkl_driver *driver, struct zkl_link *link,
                                const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **store, char message[ZKL_MESSAGE_SIZE]);
void zkl_fallback_submit(struct zkl_store *store, struct zkl_request *request);
void zkl_fallback_flush(struct zkl_store *store);
bool zkl_fallback_watch(struct zkl_store *store, const char *name, const char *key, bool awaited);
void zkl_fallback_reconnect(struct zkl_store *store);
void zkl_fallback_close(struct zkl_store *store);

/* One batch runs at a time, so two groups gain only when their turns outlast a commit. */
#define ZKL_FALLBACK_CALLS                                                                         \
    .abi = ZKL_STORE_ABI, .renews = true, .split_from = 32, .submit = zkl_fallback_submit,         \
    .flush = zkl_fallback_flush, .watch = zkl_fallback_watch, .reconnect = zkl_fallback_reconnect, \
    .close = zkl_fallback_close

/* Tells whether a URL's parameters may really be the tail of a password with a '?' in it. No
 * message may quote them then. */
static inline bool zkl_query_may_be_secret(const char *url)
{
    return strchr(url + strcspn(url, "?"), '@') != NULL;
}

/* == For the driver, inside its calls == */

/* Waits for poll events on fd, which may be -1, or until zkl_now_ns() reaches until_ns, which may
 * be ZKL_NEVER. Gives the events, or 0 at until_ns. On -1 the call has been interrupted or has
 * taken too long: the message is set, and the driver returns ZKL_LINK_BROKEN. */
int zkl_link_wait(struct zkl_link *link, int fd, short events, int64_t until_ns);

/* Completes the first unanswered request of this run, which must not be touched afterwards. The
 * reply to an append or a removal also keeps the roll and the watches up to date. */
void zkl_link_reply(struct zkl_link *link, const struct zkl_reply *reply);

/* For receive: an entry has left its queue. Ignored unless it is ours or awaited. none_ahead is
 * as in struct zkl_event. */
void zkl_link_gone(struct zkl_link *link, const char *name, const char *key, bool none_ahead);

/* For call_roll: the session has this entry. */
void zkl_link_present(struct zkl_link *link, const char *name, const char *key);

/* These set the message, which may be among their arguments, and give the result to return. */
__attribute__((format(printf, 2, 3))) enum zkl_link_result zkl_link_broken(struct zkl_link *link,
                                                                           const char *format, ...);
__attribute__((format(printf, 3, 4))) enum zkl_link_result
zkl_link_refuse(struct zkl_link *link, zklock_status status, const char *format, ...);

#endif
