/* libzklock: a fair distributed lock on ZooKeeper, with Redis and SQL behind the same calls.
 *
 * Every call may be made from any thread, callbacks included, unless its comment says otherwise.
 * A call that fails leaves its cause in zklock_last_error(). A timeout is in milliseconds, or
 * ZKLOCK_FOREVER. After fork(), calls on the parent's clients and claims give ZKLOCK_FORKED.
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef ZKLOCK_H
#define ZKLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZKLOCK_API __attribute__((visibility("default")))

#define ZKLOCK_FOREVER (-1)

#define ZKLOCK_NAME_MAX 1024   /* bytes in a name */
#define ZKLOCK_NOTE_MAX 1024   /* bytes in a note or a label */
#define ZKLOCK_VALUE_MAX 65536 /* bytes in a value */
#define ZKLOCK_LIMIT_MAX 10000 /* holders of a semaphore */
#define ZKLOCK_SET_MAX 100000  /* names in a set */

/* A connection to a store, shared by all threads. */
typedef struct zklock_client zklock_client;

/* One place in one lock's queue: waiting, held or over. */
typedef struct zklock_claim zklock_claim;

/* == Results == */

typedef enum zklock_status {
    ZKLOCK_OK = 0,
    ZKLOCK_PENDING,     /* still in the queue */
    ZKLOCK_BUSY,        /* a try found someone ahead */
    ZKLOCK_TIMEOUT,     /* the time ran out while connected */
    ZKLOCK_UNAVAILABLE, /* the time ran out while the store could not be reached */
    ZKLOCK_CANCELLED,   /* by zklock_cancel(), zklock_shutdown() or zklock_close() */
    ZKLOCK_LOST,        /* the hold lapsed, or the entry was evicted; final */
    ZKLOCK_DEADLOCK,    /* zklock_acquire() would wait for a claim that this thread acquired */
    ZKLOCK_DENIED,      /* credentials or ACL */
    ZKLOCK_UNSAFE,      /* the store is set up so that it cannot keep a lock */
    ZKLOCK_MISMATCH,    /* others use this name in a way that would not exclude us */
    ZKLOCK_INVALID,     /* a bad argument */
    ZKLOCK_FORKED,      /* the client is the parent process's; in the child nothing is held */
    ZKLOCK_NOMEM,       /* out of memory, threads or descriptors */
    ZKLOCK_SOLD_OUT,    /* stock: not enough left, nothing taken */
    ZKLOCK_UNKNOWN      /* a value's write could not be settled in time */
} zklock_status;

/* Names a status: "ok", "busy", "sold_out" and so on. The string is static. */
ZKLOCK_API const char *zklock_status_name(zklock_status status);

/* Describes this thread's last failure: its cause and remedy, and never a password. The string
 * lasts until the thread's next call into the library. */
ZKLOCK_API const char *zklock_last_error(void);

/* == Clients == */

typedef enum zklock_log_level {
    ZKLOCK_LOG_WARNING = -1, /* losses, outages and refusals */
    ZKLOCK_LOG_INFO = 0,     /* connections too */
    ZKLOCK_LOG_DEBUG = 1     /* every claim's change of state too */
} zklock_log_level;

/* Settings of a client. Start from ZKLOCK_CONFIG_INIT: zero or NULL means the default. Strings are
 * copied. */
typedef struct zklock_config {
    size_t size;
    int lease_ms; /* how long a dead client blocks others; else the URL's lease_ms, else 15 s */
    zklock_log_level log_level;
    /* Receives log lines on the library's callback thread. Without it the library is silent. */
    void (*log)(zklock_log_level level, const char *text, void *data);
    void *log_data;
    const char *label;    /* shown by inspection beside host and pid; else the program's name */
    const char *user;     /* overrides the URL's */
    const char *password; /* overrides the URL's */
    /* ZooKeeper only: the ACL of every node that the client creates, such as
     * "auth::cdrwa,world:anyone:r". The default is "auth::cdrwa" with credentials, else open. */
    const char *acl;
} zklock_config;

typedef enum zklock_mode { ZKLOCK_EXCLUSIVE = 0, ZKLOCK_SHARED } zklock_mode;

/* Settings of a claim. Start from ZKLOCK_OPTIONS_INIT: zero or NULL means the default. */
typedef struct zklock_options {
    size_t size;
    zklock_mode mode;
    int limit;       /* a semaphore: this many holders at once; not with ZKLOCK_SHARED */
    bool reentrant;  /* the acquiring thread may acquire it again; one release for each */
    bool dispatched; /* on_change runs inside zklock_dispatch(), not on the callback thread */
    int max_hold_ms; /* the claim turns LOST after this long, and only then leaves the queue */
    /* Told of the grant (OK) and of the end (LOST, TIMEOUT, ...), on the library's callback thread,
     * which runs one callback at a time. It may run before the claim has been returned, and may
     * release it. It never runs for a failed zklock_acquire(), nor after zklock_release() has
     * returned. */
    void (*on_change)(zklock_claim *claim, zklock_status status, void *data);
    void *data;
    const char *note; /* shown by inspection; copied */
} zklock_options;

/* clang-format off */
#ifdef __cplusplus
#define ZKLOCK_CONFIG_INIT {sizeof(zklock_config), 0, ZKLOCK_LOG_INFO, {}, {}, {}, {}, {}, {}}
#define ZKLOCK_OPTIONS_INIT {sizeof(zklock_options), ZKLOCK_EXCLUSIVE, 0, {}, {}, 0, {}, {}, {}}
#define ZKLOCK_STATS_INIT {sizeof(zklock_stats), {}, 0, 0, 0, 0, 0, 0, 0, 0, 0}
#else
#define ZKLOCK_CONFIG_INIT {.size = sizeof(zklock_config)}
#define ZKLOCK_OPTIONS_INIT {.size = sizeof(zklock_options)}
#define ZKLOCK_STATS_INIT {.size = sizeof(zklock_stats)}
#endif
/* clang-format on */

/* Opens a client, without waiting for the store. A NULL url means $ZKLOCK_URL; with neither it is
 * INVALID. config may be NULL. The client connects, and reconnects, in the background. */
ZKLOCK_API zklock_status zklock_open(const char *url, const zklock_config *config,
                                     zklock_client **client);

/* Waits for the connection. OK once connected, even while the store withholds grants; DENIED,
 * UNSAFE, MISMATCH or INVALID if the store turns the client away; else UNAVAILABLE. */
ZKLOCK_API zklock_status zklock_ready(zklock_client *client, int timeout_ms);

/* Ends every wait for a lock, present and future, with CANCELLED. Holders keep their locks. Waits
 * in zklock_watch() and zklock_leader() end too. */
ZKLOCK_API void zklock_shutdown(zklock_client *client);

/* Turns held claims LOST, cancels waits, ends the session and frees the client. Waits up to
 * timeout_ms for the store to confirm, else TIMEOUT or UNAVAILABLE; with 0 it is OK at once. The
 * work goes on regardless, until it has been stuck for a lease. Claims stay valid until released,
 * and the log callback is not called after the return. Calls that race with it or follow it give
 * CANCELLED. NULL is allowed. */
ZKLOCK_API zklock_status zklock_close(zklock_client *client, int timeout_ms);

/* == Locks == */

/* Blocks until the lock is held. A timeout of 0 is a try: it waits for the store's answer (one
 * lease at most), never for a holder. options may be NULL. On failure *claim is NULL and the place
 * is given up. DEADLOCK if the wait could only end by this thread releasing a claim that it
 * acquired from this client; a reentrant claim is returned again instead. */
ZKLOCK_API zklock_status zklock_acquire(zklock_client *client, const char *name,
                                        const zklock_options *options, int timeout_ms,
                                        zklock_claim **claim);

/* Joins the queue without blocking. The outcome comes through zklock_wait() or on_change. The
 * claim belongs to no thread, so it cannot be reentrant, and it must always be released. */
ZKLOCK_API zklock_status zklock_request(zklock_client *client, const char *name,
                                        const zklock_options *options, int timeout_ms,
                                        zklock_claim **claim);

/* Waits for a claim's outcome. OK once held, PENDING if still queued when timeout_ms is up, else
 * why the claim is over. */
ZKLOCK_API zklock_status zklock_wait(zklock_claim *claim, int timeout_ms);

/* Ends a wait with CANCELLED. A claim that is already held stays held. Either way the caller still
 * releases the claim. */
ZKLOCK_API void zklock_cancel(zklock_claim *claim);

/* Gives up a lock or a place in its queue, and frees the claim. NULL is allowed. LOST if the hold
 * had been broken. Waits up to timeout_ms for the store to confirm, else TIMEOUT or UNAVAILABLE;
 * with 0 it is OK at once. The removal goes on regardless. If the claim's on_change is running on
 * another thread, the call also waits for that to return. */
ZKLOCK_API zklock_status zklock_release(zklock_claim *claim, int timeout_ms);

/* Tells whether the claim holds its lock at this instant. There is no I/O, so it is cheap enough to
 * call before every write that the lock protects. Once a hold has ended it never comes back. */
ZKLOCK_API bool zklock_is_held(const zklock_claim *claim);

/* Tells how long the claim is sure to hold even if the store is never heard from again: the lease
 * left, capped by max_hold_ms. 0 unless held. */
ZKLOCK_API int zklock_remaining_ms(const zklock_claim *claim);

/* Gives the fencing token: 0 before the grant, then a positive number that is larger for each
 * exclusive holder of a name than for all holders before it. */
ZKLOCK_API int64_t zklock_token(const zklock_claim *claim);

/* == Event loops == */

/* Gives a descriptor for poll or epoll. It is readable while zklock_dispatch() has callbacks to
 * run. The client owns it: do not read or close it, and stop polling it before zklock_close(). */
ZKLOCK_API zklock_status zklock_descriptor(zklock_client *client, int *fd);

/* Runs, on this thread, the on_change callbacks that are due for claims made with `dispatched`.
 * It never waits. One thread at a time may dispatch: a second gets BUSY. Nothing is dispatched
 * after zklock_close(), so release those claims yourself then. */
ZKLOCK_API zklock_status zklock_dispatch(zklock_client *client);

/* == Scoped use == */

/* Releases a claim on every way out of the block, without waiting for the store:
 *
 *     ZKLOCK_SCOPED zklock_claim *claim = NULL;
 */
#define ZKLOCK_SCOPED __attribute__((cleanup(zklock_scope_end_)))

static inline void zklock_scope_end_(zklock_claim **claim)
{
    zklock_release(*claim, 0);
}

/* Runs work under a lock, and stores what it returns in *result, which may be NULL. Gives the
 * status of the acquire if work did not run, LOST if the hold broke before work returned, else OK.
 * work must not release the claim. */
ZKLOCK_API zklock_status zklock_with(zklock_client *client, const char *name,
                                     const zklock_options *options, int timeout_ms,
                                     int (*work)(zklock_claim *claim, void *data), void *data,
                                     int *result);

/* One part of a name: write ZKLOCK_TEXT("eu") or ZKLOCK_NUMBER(42) in an array's initialiser. */
typedef struct zklock_part {
    bool is_number;
    const char *text;
    int64_t number;
} zklock_part;

/* clang-format off */
#define ZKLOCK_TEXT(text) {false, (text), 0}
#define ZKLOCK_NUMBER(number) {true, NULL, (number)}
/* clang-format on */

/* Joins a prefix, which may be NULL, and parts into a name of at most size - 1 bytes. The delimiter
 * is any ASCII punctuation but '%'. Parts are escaped, so that under one prefix and delimiter
 * different parts never give the same name: even the text "42" differs from the number 42. */
ZKLOCK_API zklock_status zklock_make_name(char *name, size_t size, const char *prefix,
                                          char delimiter, const zklock_part *parts, size_t count);

/* == Several locks at once == */

typedef struct zklock_set zklock_set;

/* Acquires every name or none. The order of the names and repeats among them do not matter, and two
 * callers never deadlock. options apply to each lock. Their on_change is told just once, when the
 * first lock is lost; it may release the set, but not the claim that it is given. */
ZKLOCK_API zklock_status zklock_acquire_all(zklock_client *client, const char *const *names,
                                            size_t count, const zklock_options *options,
                                            int timeout_ms, zklock_set **set);

/* Tells whether every lock of the set is held. Losing one loses the set, for good. */
ZKLOCK_API bool zklock_set_is_held(const zklock_set *set);

/* Finds the set's claim on a name, for its token or value; NULL if there is none. The set owns the
 * claim: do not release it. */
ZKLOCK_API zklock_claim *zklock_set_claim(const zklock_set *set, const char *name);

/* Releases every lock and frees the set, with the results of zklock_release(). NULL is allowed. */
ZKLOCK_API zklock_status zklock_release_all(zklock_set *set, int timeout_ms);

/* == The fenced value ==
 *
 * Each name has one persistent value, empty until written. In these calls a timeout of 0 waits for
 * the store's answer for one lease at most. Use a claim's value from one thread at a time. */

/* Reads the value through a held exclusive claim, and fences it: from now on the store refuses the
 * writes of every earlier holder. *size is the room in buffer going in, and the value's size coming
 * out; too little room is INVALID. LOST if the claim is not held, or has been superseded. */
ZKLOCK_API zklock_status zklock_value_get(zklock_claim *claim, void *buffer, size_t *size,
                                          int timeout_ms);

/* Writes the value through a held exclusive claim. LOST if the claim is not held, or has been
 * superseded. A write whose reply is lost is settled before the call returns. UNKNOWN means that
 * the time ran out first, or that a later holder has written meanwhile; after any other failure
 * nothing was written. */
ZKLOCK_API zklock_status zklock_value_set(zklock_claim *claim, const void *value, size_t size,
                                          int timeout_ms);

/* Changes the value in one step, with the results of zklock_value_set(). change is given the value
 * in *value and *size. It points them at the new value, which must last until it is next called or
 * this call ends, and returns OK; any other status is passed on, and nothing is written. It is
 * called again whenever what it was given proves out of date, so only its last call counts. */
ZKLOCK_API zklock_status zklock_value_update(zklock_claim *claim,
                                             zklock_status (*change)(const void **value,
                                                                     size_t *size, void *data),
                                             void *data, int timeout_ms);

/* Reads the latest value without taking the lock. buffer and size are as in zklock_value_get(). */
ZKLOCK_API zklock_status zklock_value_peek(zklock_client *client, const char *name, void *buffer,
                                           size_t *size, int timeout_ms);

/* == Stock ==
 *
 * A count that is never oversold and never negative. It is the name's value, in decimal, and each
 * change takes the name's lock. A name without a value has a stock of 0. left may be NULL. A change
 * that gets the lock with less than 250 ms of its timeout left still has that long to write. */

/* Sets the stock to count, which is 0 or more. */
ZKLOCK_API zklock_status zklock_stock_set(zklock_client *client, const char *name, int64_t count,
                                          int timeout_ms);

/* Reads the stock, without waiting for the lock. MISMATCH if the name's value is not a count. */
ZKLOCK_API zklock_status zklock_stock_get(zklock_client *client, const char *name, int timeout_ms,
                                          int64_t *left);

/* Takes count items, or none. SOLD_OUT if there are too few, and *left then says how many there
 * are. After UNKNOWN the items may have been taken; after any other failure they were not. */
ZKLOCK_API zklock_status zklock_stock_take(zklock_client *client, const char *name, int64_t count,
                                           int timeout_ms, int64_t *left);

/* Adds count items. INVALID if the stock would pass INT64_MAX. */
ZKLOCK_API zklock_status zklock_stock_give(zklock_client *client, const char *name, int64_t count,
                                           int timeout_ms, int64_t *left);

/* Takes count items, runs work, and gives the items back if it returns anything but 0. The lock is
 * not held while work runs. The take has timeout_ms, and the giving back as long, or a lease if
 * that is longer. *result, which may be NULL, is what work returned, or 0 if it did not run. So a
 * failure with a *result other than 0 is a failure to give back, as after zklock_shutdown(). */
ZKLOCK_API zklock_status zklock_stock_spend(zklock_client *client, const char *name, int64_t count,
                                            int timeout_ms, int (*work)(void *data), void *data,
                                            int *result);

/* == Inspection ==
 *
 * In these calls a timeout of 0 waits for the store's answer for one lease at most. Text that comes
 * from the store is other people's: it may hold any byte but NUL. */

/* One entry of a queue. Exclusive claims that one client made together share an entry. */
typedef struct zklock_entry {
    const char *id;    /* for zklock_evict() */
    const char *host;  /* "" for another library's entry */
    const char *label; /* "" for another library's entry */
    const char *note;  /* for another library's entry, whatever it stored */
    int64_t pid;       /* 0 for another library's entry */
    int64_t token;     /* of the entry's first claim; each further one has the next number */
    int64_t since_ms;  /* when it joined the queue: Unix time by the store's clock */
    int64_t age_ms;    /* from since_ms to now by this host's clock, and never negative */
    zklock_mode mode;
    int limit;  /* a semaphore's, else 0 */
    int claims; /* how many claims the entry was made for */
    bool holds; /* nothing ahead of it conflicts with it */
    bool mine;  /* this client made it */
} zklock_entry;

/* A queue at one moment, holders first. */
typedef struct zklock_queue {
    size_t count;
    const zklock_entry *const *entries;
} zklock_queue;

/* Names in byte order. */
typedef struct zklock_names {
    size_t count;
    const char *const *names;
} zklock_names;

/* Lists the names that are held or waited for and start with prefix, which may be NULL. Free the
 * result with zklock_free(). */
ZKLOCK_API zklock_status zklock_list(zklock_client *client, const char *prefix, int timeout_ms,
                                     zklock_names **names);

/* Shows a name's queue, which is empty if the name is not in use. Free it with zklock_free(). */
ZKLOCK_API zklock_status zklock_inspect(zklock_client *client, const char *name, int timeout_ms,
                                        zklock_queue **queue);

/* Waits until a name's queue has other entries than known, and shows it; with a NULL known, at
 * once. TIMEOUT if nothing changed. Changes in quick succession may show as one. */
ZKLOCK_API zklock_status zklock_watch(zklock_client *client, const char *name,
                                      const zklock_queue *known, int timeout_ms,
                                      zklock_queue **queue);

/* Removes an entry, whose first claim turns LOST; INVALID if the queue has no such entry. The next
 * in line is granted at once, possibly before the evicted holder has heard: only tokens protect
 * against that overlap. The call takes a fifth of a second, to be sure that the owner is told. */
ZKLOCK_API zklock_status zklock_evict(zklock_client *client, const char *name, const char *id,
                                      int timeout_ms);

/* Frees a zklock_queue or zklock_names. NULL is allowed. */
ZKLOCK_API void zklock_free(void *result);

/* A client's state, and its counters since it was opened. Start from ZKLOCK_STATS_INIT. */
typedef struct zklock_stats {
    size_t size;
    bool connected;
    int lease_ms;        /* what the store granted; until it has, what was asked for */
    uint64_t waiting;    /* claims waiting now */
    uint64_t holding;    /* claims held now */
    uint64_t waits;      /* claims made */
    uint64_t holds;      /* claims granted */
    uint64_t losses;     /* claims that ended LOST */
    uint64_t reconnects; /* connections after the first */
    uint64_t expiries;   /* sessions that the store ended */
    uint64_t requests;   /* appends, lists, removals, renewals and value requests sent */
} zklock_stats;

/* Fills in a client's counters, without I/O. */
ZKLOCK_API zklock_status zklock_get_stats(zklock_client *client, zklock_stats *stats);

/* == Leader election == */

/* Stands for election, and blocks until this client leads. The note tells observers how to reach
 * the leader. The claim is an ordinary exclusive one: lead only while zklock_is_held() says so. To
 * stand without blocking, call zklock_request() with a note. */
ZKLOCK_API zklock_status zklock_campaign(zklock_client *client, const char *name, const char *note,
                                         int timeout_ms, zklock_claim **claim);

/* Steps down, or withdraws from the election, with the results of zklock_release(). */
ZKLOCK_API zklock_status zklock_resign(zklock_claim *claim, int timeout_ms);

/* Tells who leads, without standing: *leader has one entry, or none if nobody leads. Given an
 * earlier answer as known, it waits until that is out of date, else TIMEOUT. Free the result with
 * zklock_free(). */
ZKLOCK_API zklock_status zklock_leader(zklock_client *client, const char *name,
                                       const zklock_queue *known, int timeout_ms,
                                       zklock_queue **leader);

/* == Preparing a store == */

/* Prepares the store: creates its root, tables or keys. On a fallback store it also declares that
 * no lock from before a restart or failover is still held, accepts the values as they are, and
 * records today's replicas. Ordinary use needs no such call. */
ZKLOCK_API zklock_status zklock_init(zklock_client *client, int timeout_ms);

/* Gives the SQL that creates the tables of the store in url, of which only the scheme matters, as a
 * static string. A NULL url means $ZKLOCK_URL. INVALID for a store without tables. */
ZKLOCK_API zklock_status zklock_schema(const char *url, const char **sql);

#ifdef __cplusplus
}
#endif

#endif
