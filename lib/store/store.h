/* What a store does for the core: it keeps queues and values, and decides nothing about who holds.
 *
 * One mutex, the host's, guards the core and everything here. The host makes every call but close
 * with it held, so they never block. A store's own threads take it with enter and leave
 * around each call to the host. Names arrive normalised, and are compared byte for byte. */
#ifndef ZKL_STORE_H
#define ZKL_STORE_H

#include <zklock.h>

enum {
    ZKL_STORE_ABI = 2,
    ZKL_ID_LENGTH = 32,         /* lower-case hex digits in an entry's id */
    ZKL_SESSION_ID_LENGTH = 20, /* of which the first so many are the same throughout a session */
    ZKL_KEY_SIZE = 72,          /* holds the key of any entry of ours, and its NUL */
    ZKL_MESSAGE_SIZE = 512,
};

/* How an entry shares its lock. A positive number is a semaphore's limit. */
enum { ZKL_KIND_SHARED = -1, ZKL_KIND_EXCLUSIVE = 0 };

/* One entry of a queue, as the store has it. */
struct zkl_item {
    const char *key; /* the store's name for the entry: unique in its queue, never used again */
    char id[ZKL_ID_LENGTH + 1]; /* as appended; may be empty for another library's entry */
    int kind;
    /* Positive, and growing along the queue. Two entries that exist at once with consecutive
     * numbers have nothing between them, and 1 has nothing before it, which saves lists. It may
     * start again in an empty queue, but counting up to n again must take the rank n further. */
    int64_t order;
    /* Positive and below 2^55. Grows along the queue, and never starts again for this name. */
    int64_t rank;
    const char *info;     /* as appended; UTF-8 */
    int64_t since_ms;     /* Unix time of the append, by the store's clock */
    const char *mismatch; /* NULL, or why its owner would not respect ours, and the remedy */
};

enum zkl_op {
    /* Puts id, kind and info at the end of name's queue, for as long as the session lives.
     * Replies with one item: key, order and rank. */
    ZKL_APPEND,
    /* Replies with name's queue in order: key, id, kind, order and mismatch of each entry. It shows
     * every append that was answered before the list was submitted. An entry whose session has
     * merely run out of time is shown until the store has really ended that session. */
    ZKL_LIST,
    /* A list that also gives the rank of each entry whose id starts as the request's id does, up to
     * ZKL_SESSION_ID_LENGTH. An append in doubt that it does not show will never happen, unless the
     * client reconnects once more. */
    ZKL_SETTLE,
    /* An up-to-date list with every field. With `observe` the store may reply `observing`, and
     * then sends ZKL_CHANGED after the queue next changes. */
    ZKL_INSPECT,
    /* Removes key from name's queue, whoever owns it. ZKL_ABSENT if it is not there. */
    ZKL_REMOVE,
    /* Where the store `renews`: a keep-alive, whose success means that the session outlives a whole
     * lease from when it was submitted. Elsewhere: a round trip to the leader. May go first. */
    ZKL_SYNC,
    /* Only where the store does not renew: a write that changes nothing, on our entry key in name's
     * queue. ZKL_ABSENT if that is gone. May go first. */
    ZKL_PROBE,
    /* Replies with name's latest value and its version, which is 0 if it was never written. */
    ZKL_GET,
    /* Writes name's value durably if it is still at `version`, else ZKL_CONFLICT. Each write adds 1
     * to the version. Values are never deleted. */
    ZKL_PUT,
    /* Replies with the names in use that start with `name`, in any order, as item keys. */
    ZKL_NAMES,
    /* Does what zklock_init() says. The only request that may be submitted without a connection:
     * a store that is turning clients away still tries it. */
    ZKL_INIT,
};

/* The submitter owns a request and its strings, and keeps them until it completes. */
struct zkl_request {
    enum zkl_op op;
    int kind;
    const char *name;
    const char *key;
    const char *id;
    const void *data; /* an entry's info, or a value */
    size_t size;
    int64_t version;
    bool observe;
    struct zkl_request *prev, *next; /* the store's to use until the request completes */
    void *scratch;                   /* likewise */
};

enum zkl_outcome {
    ZKL_DONE,
    ZKL_ABSENT,
    ZKL_CONFLICT,
    ZKL_IN_DOUBT, /* no answer: it may or may not have happened. The core asks again. */
    ZKL_REFUSED,  /* it did not happen, and asking again would not help: see status and message */
};

/* A reply, like an event, is only lent for the length of the call that passes it. */
struct zkl_reply {
    enum zkl_outcome outcome;
    zklock_status status; /* DENIED, UNSAFE, MISMATCH, INVALID or NOMEM */
    const char *message;  /* cause and remedy, and no password */
    const struct zkl_item *items;
    size_t count;
    const void *data;
    size_t size;
    int64_t version;
    bool observing;
};

enum zkl_event_type {
    ZKL_CONNECTED,    /* requests may be submitted: on a new session, or again on the same one */
    ZKL_DISCONNECTED, /* the store keeps trying; message says why, also for each failed attempt */
    ZKL_TURNED_AWAY,  /* disconnected for a reason that ends waits, in status; it keeps trying */
    /* The session and its entries and watches are no more. Every request has been completed before
     * this event. The store is now disconnected, and goes on to open a new session. */
    ZKL_EXPIRED,
    ZKL_GONE,       /* the watched entry key has left name's queue */
    ZKL_RENUMBERED, /* the order in name's queue may have started again */
    ZKL_CHANGED,    /* name's queue may have changed since it was observed */
};

struct zkl_event {
    enum zkl_event_type type;
    zklock_status status;
    const char *message;
    const char *name;
    const char *key;
    bool none_ahead; /* for ZKL_GONE, if the store knows: all that stood before it have left too */
    /* The rest is for ZKL_CONNECTED. Times are zkl_now_ns() readings. */
    int lease_ms;           /* what the store granted */
    int64_t opened_ns;      /* taken before the session was first asked for */
    int64_t grants_from_ns; /* a lease that the store has forgotten may run until then; else 0 */
};

/* The client, as a store sees it. */
struct zkl_host {
    void (*enter)(struct zkl_host *host);
    void (*leave)(struct zkl_host *host);
    /* Each request completes once, never inside submit. These two may call back into the store. */
    void (*complete)(struct zkl_host *host, struct zkl_request *request,
                     const struct zkl_reply *reply);
    void (*event)(struct zkl_host *host, const struct zkl_event *event);
    void (*log)(struct zkl_host *host, zklock_log_level level, const char *text);
};

/* Lent for the length of open. */
struct zkl_store_config {
    const char *url; /* trimmed, with its scheme in lower case and without lease_ms */
    int lease_ms;
    const char *user, *password, *acl; /* from zklock_config, or NULL */
};

/* The first member of each store's own state. */
struct zkl_store {
    const struct zkl_store_type *type;
};

struct zkl_store_type {
    int abi;
    bool renews;         /* see ZKL_SYNC */
    size_t capacity;     /* see weigh */
    unsigned split_from; /* so many claims on a name are worth twice the appends, to overlap them */
    const char *schema;  /* SQL for zklock_schema(), or NULL */

    /* Checks the configuration and starts connecting in the background. Called with the mutex
     * and with all signals blocked, which new threads inherit. The message says why it failed, or
     * may say what to tell a caller who gives up before the store has reported anything. */
    zklock_status (*open)(const struct zkl_store_config *config, struct zkl_host *host,
                          struct zkl_store **store, char message[ZKL_MESSAGE_SIZE]);
    /* Requests take effect in the order submitted, and appends and removals complete in that
     * order. When the connection breaks, all that are open complete ZKL_IN_DOUBT. */
    void (*submit)(struct zkl_store *store, struct zkl_request *request);
    /* May be NULL. Follows each run of submits before the mutex is let go, and does not block. */
    void (*flush)(struct zkl_store *store);
    /* Asks for one ZKL_GONE when the entry has left the queue, or soon if it already has. The watch
     * outlasts reconnects, and asking twice is asking once. `awaited` means that a grant hangs on
     * it; otherwise it is our own entry, and within a second is soon enough. Never tell of an entry
     * that went in a loss which ends our session too. May be called while disconnected. False if
     * there is no memory. */
    bool (*watch)(struct zkl_store *store, const char *name, const char *key, bool awaited);
    /* May be NULL. Asks for one ZKL_RENUMBERED, ahead of any reply that could show the order in
     * name's queue to have started again after the next request. False if it cannot. */
    bool (*watch_numbering)(struct zkl_store *store, const char *name);
    /* May be NULL, for a store whose sessions can have any number of entries. Else it gives what
     * an entry of the name counts for against `capacity`. A session that is at its capacity gets
     * no more names, and one that is at three times that no more entries. */
    size_t (*weigh)(struct zkl_store *store, const char *name);
    /* The server has been silent for too long: drop the connection and keep the session. */
    void (*reconnect)(struct zkl_store *store);
    /* Completes every open request, ends the session if it can do so promptly, stops its threads
     * and frees the store. Called without the mutex, on a thread that may block. */
    void (*close)(struct zkl_store *store);
};

/* A module's one export. */
ZKLOCK_API extern const struct zkl_store_type zklock_store_module;

#endif
