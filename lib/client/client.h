/* A client: sessions, each a core and a store, behind one mutex.
 *
 * Whichever thread takes the mutex drives the core: a caller's, the store's, or the clock thread
 * when nothing else happens in time. Users' callbacks have a thread of their own. */
#ifndef ZKL_CLIENT_H
#define ZKL_CLIENT_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "core/core.h"
#include "util/containers.h"
#include "util/error.h"
#include "util/target.h"

struct zkl_client;
struct zkl_log_line;

/* Claims with news for their on_change, and the thread that is passing some on. */
struct zkl_mailbox {
    zklock_claim *claims;
    zklock_claim *running;
    pthread_t runner;
};

/* A thread in zklock_watch(). */
struct zkl_observer {
    const char *name;
    bool notified; /* the store will tell of a change, so there is no need to poll */
    bool changed;
    struct zkl_observer *prev, *next;
};

struct zkl_session {
    struct zkl_host host;
    struct zkl_core core;
    struct zkl_client *client;
    bool could_send;
    struct zkl_session *next;
};

struct zkl_client {
    uintptr_t handle; /* what users know it by */
    unsigned forks;   /* how many lay behind the process that opened it */
    UT_hash_handle hh;
    atomic_size_t references; /* the handle, the clock thread, each claim and each call */
    pthread_t clock_thread;
    const struct zkl_store_type *type;
    struct zkl_store_config config; /* with strings of its own */
    char *owner;
    zklock_log_level log_level;
    void (*log)(zklock_log_level level, const char *text, void *data);
    void *log_data;

    pthread_mutex_t mutex;
    /* All below is under the mutex. */
    int cancel_state; /* of the thread that has it */
    int64_t now;
    struct zkl_session *sessions;
    pthread_cond_t news; /* of the connection, observed queues, lost claims and closing */
    struct zkl_observer *observers;

    int timer_fd;
    int64_t timer_due;
    int64_t close_by; /* 0 until it is closing */
    size_t entries_left;
    bool stopped; /* its stores are being closed */
    bool store_closed;
    bool finished;

    struct zkl_mailbox callbacks;
    struct zkl_log_line *log_lines;
    size_t log_line_count;
    bool logging;   /* the log callback is running */
    bool log_ended; /* and never will again */
    pthread_cond_t mail;
    pthread_t callback_thread;
    bool has_callback_thread;

    struct zkl_mailbox dispatched;
    int dispatch_fd; /* -1 until asked for */
    bool dispatching;
};

struct zklock_claim {
    struct zkl_claim core;
    struct zkl_client *client;
    struct zkl_core *home; /* its session's */
    void (*on_change)(zklock_claim *claim, zklock_status status, void *data);
    void *data;

    /* Under the client's mutex. */
    pthread_cond_t changed;
    int depth; /* acquires less releases */
    int users; /* calls that may sleep, and that a release must wait for */
    bool reentrant;
    bool dispatched;
    bool muted; /* on_change is not told */
    bool untold_grant, untold_end;
    zklock_claim *prev, *next; /* in a mailbox */
    char note[];
};

/* registry.c */
zklock_status zkl_client_register(struct zkl_client *client);
/* Each gives a reference, or says why the handle has no client. */
zklock_status zkl_client_find(zklock_client *handle, struct zkl_client **client);
zklock_status zkl_client_unregister(zklock_client *handle, struct zkl_client **client);
bool zkl_client_is_inherited(const struct zkl_client *client);
/* Checks the arguments that most calls share, normalises the name, and finds the client. */
zklock_status zkl_begin(zklock_client *handle, const char **name, int timeout_ms,
                        struct zkl_client **client);
/* FORKED or INVALID unless this process may use the claim, with that timeout. */
zklock_status zkl_claim_check(const zklock_claim *claim, int timeout_ms);

/* claim.c: these stand for zkl_enter() and zkl_leave() in a call that a release may race with. */
void zkl_claim_enter(zklock_claim *claim);
void zkl_claim_leave(zklock_claim *claim);

/* client.c */
void zkl_client_unref(struct zkl_client *client);

/* A reference that is dropped at the end of the block. */
#define ZKL_CALL __attribute__((cleanup(zkl_call_end)))
static inline void zkl_call_end(struct zkl_client **client)
{
    if (*client)
        zkl_client_unref(*client);
}

/* modules.c: as zkl_target_parse(), and gives the store's code too. */
zklock_status zkl_store_find(const char *url, struct zkl_target *target,
                             const struct zkl_store_type **type);

/* sessions.c: all with the mutex. */
zklock_status zkl_session_open(struct zkl_client *client, struct zkl_core **core);
/* Finds the session for a claim on the name, or opens one. */
zklock_status zkl_session_for(struct zkl_client *client, const char *name, struct zkl_core **core);
void zkl_sessions_each(struct zkl_client *client, void (*visit)(struct zkl_core *core));

/* The first session's core, which serves every request that is not a claim's. */
static inline struct zkl_core *zkl_main_core(const struct zkl_client *client)
{
    return &client->sessions->core;
}

/* drive.c */
extern const struct zkl_host zkl_client_host;
extern const struct zkl_hooks zkl_client_hooks;
void zkl_enter(struct zkl_client *client);
void zkl_leave(struct zkl_client *client);
/* Has the core act on what it was just told. That comes before testing what to sleep for. */
void zkl_flush(struct zkl_client *client);
/* Sleeps until woken, perhaps for nothing. False, at once, if the deadline has passed. */
bool zkl_sleep(struct zkl_client *client, pthread_cond_t *condition, int64_t deadline);
int64_t zkl_deadline(const struct zkl_client *client, int timeout_ms);
/* The same, but 0 means as long as the store may take to answer. */
int64_t zkl_answer_deadline(const struct zkl_client *client, int timeout_ms);
/* For threads that are about to be started. Returns the mask to restore. */
sigset_t zkl_block_signals(void);
/* Starts a thread with every signal blocked. */
bool zkl_thread_start(pthread_t *thread, void *(*run)(void *), struct zkl_client *client);

/* callbacks.c */
bool zkl_callbacks_start(struct zkl_client *client);
bool zkl_is_callback_thread(const struct zkl_client *client);
void zkl_post(zklock_claim *claim, zklock_status status);
void zkl_post_log(struct zkl_client *client, zklock_log_level level, const char *name,
                  const char *text);
/* Drops the lines that are left, and waits for a log callback on another thread. */
void zkl_log_end(struct zkl_client *client);
/* Nothing more is posted for the claim, and nothing that was posted runs. */
void zkl_mute(zklock_claim *claim);
bool zkl_is_being_told(const zklock_claim *claim);

/* ask.c: requests that a caller waits for. `take` runs with the mutex, on any thread. */
typedef void zkl_take(const struct zkl_reply *reply, void *data);
/* OK if a request can be sent; PENDING after sleeping for news; else why it never can in time. */
zklock_status zkl_await_store(struct zkl_client *client, int64_t deadline, const char **why);
/* Sends once. If no reply comes in time, `take` is given ZKL_IN_DOUBT. False without memory. */
bool zkl_ask_once(struct zkl_client *client, const struct zkl_request *request, int64_t deadline,
                  zkl_take *take, void *data);
/* Sends until it is answered. `use`, which may be NULL, is given a reply that is not a refusal. */
zklock_status zkl_ask(struct zkl_client *client, const struct zkl_request *request,
                      int64_t deadline,
                      zklock_status (*use)(const struct zkl_reply *reply, void *data), void *data);

#endif
