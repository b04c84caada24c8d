/* What the simulator's parts share.
 *
 *   users -> client (the real core) -> link -> a server -> the leader -> the data
 *
 * Each arrow right of the link is a pipe that faults can stall or cut. The checks see everything,
 * and take their truth from the data and from what users were told, never from the core's line. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "core/core.h"
#include "world.h"

/* == data.c: what the store has committed. A server sees it as of some transaction. == */

struct session {
    struct client *client;
    int server; /* the only one whose writes the leader accepts */
    int64_t lease;
    int64_t expires; /* unless the leader hears of it first */
    bool closing;
    int64_t ended;           /* the transaction, or 0 */
    struct message *delayed; /* writes of broken connections, which a reconnect may let in */
    struct session *prev, *next;
};

enum fate { FATE_ALIVE, FATE_REMOVED, FATE_EXPIRED, FATE_EVICTED, FATE_FORGOTTEN };

/* An entry in the store. Its rank is the transaction that made it. */
struct record {
    struct zkl_item item;
    char key[24];
    struct lock *lock;
    struct session *session; /* NULL for another library's */
    int64_t deleted;         /* the transaction, or 0 */
    enum fate fate;
    uint64_t sent_step, deleted_step;
    int claims;
    bool born_blocked;  /* it could not hold when it arrived */
    bool born_mixed;    /* another kind stood ahead of it then */
    bool answered;      /* its owner has had the append's reply */
    bool watched, told; /* by its owner: asked for ZKL_GONE, and given it */
    bool condemned;     /* its owner has seen it in a list with a mismatch */
    uint64_t last_started;
    struct record *prev, *next; /* in lock->queue while alive */
    struct record *newer;       /* in lock->history */
};

/* The user's bytes of a value. */
struct stock {
    int64_t count;
    struct change *change;
};

struct version {
    int64_t number, transaction;
    const void *data;
    size_t size;
    struct version *older;
};

struct lock {
    char name[2];
    struct record *queue;
    struct record *history, *newest;
    int64_t last_order;
    struct record *numbering; /* has no key, and is deleted when the order starts again */
    struct version *value;
    int kinds[3]; /* its users pick from these */
    int64_t top_token, top_exclusive_token;
    int64_t stock, writer_token;
};

struct data {
    int64_t committed;
    int64_t grants_from;
    int restarts_order; /* one time in so many that a queue is empty, or 0 for never */
    struct session *sessions;
    struct lock locks[NAMES_MAX];
};

extern struct data data;

void data_start(void);
struct lock *lock_named(const char *name);
struct record *record_keyed(struct lock *lock, const char *key);
struct record *record_append(struct lock *lock, struct session *session, int kind);
void record_delete(struct record *record, enum fate fate);
bool record_shows(const struct record *record, int64_t as_of);
bool record_is_of(const struct record *record, const struct client *client);
void session_end(struct session *session, enum fate fate);
void data_write(struct message *message);

/* == pipe.c: an ordered stream with delays == */

enum message_type {
    MESSAGE_HELLO,
    MESSAGE_REQUEST,
    MESSAGE_GONE,
    MESSAGE_RESET,
    MESSAGE_PING,
    MESSAGE_COMMIT,
    MESSAGE_EXPIRE,
};

/* A request is one message all the way there and back. */
struct message {
    enum message_type type;
    struct link *link;
    uint64_t connection;
    int server;
    struct session *session;
    struct zkl_request *request; /* the core's: not for the servers, which may outlive it */
    struct zkl_request asked;    /* their copy */
    struct lock *lock;
    struct record *record;
    uint64_t sent_step;
    bool skipped; /* its outcome is fixed, and it does nothing */
    bool garbled; /* it happens, but the answer is ZKL_IN_DOUBT */
    bool none_ahead;
    bool ready; /* its server may answer it */
    enum zkl_outcome outcome;
    int64_t as_of;
    struct session *touched[CLIENTS_MAX]; /* the answer to a ping */
    int64_t arrives;
    struct message *prev, *next;                 /* in a pipe */
    struct message *open_prev, *open_next;       /* in link->open */
    struct message *serving_prev, *serving_next; /* in link->serving */
};

struct pipe {
    struct timer timer;
    struct message *messages;
    int64_t latency;
    int64_t stalled_until;
    void (*deliver)(void *owner, struct message *message);
    void *owner;
};

struct message *message_new(enum message_type type);
void pipe_init(struct pipe *pipe, void (*deliver)(void *owner, struct message *message),
               void *owner, const int64_t *frozen_until);
void pipe_send(struct pipe *pipe, struct message *message);
void pipe_send_first(struct pipe *pipe, struct message *message);
void pipe_stall(struct pipe *pipe, int64_t span);
struct message *pipe_take(struct pipe *pipe);
void pipe_reset(struct pipe *pipe);

/* == ensemble.c: the servers == */

void ensemble_start(void);
void ensemble_receive(void *link, struct message *message);
int64_t ensemble_applied(int server);
bool is_write(const struct message *message);

/* Passes on a change that was made straight to the data. */
void ensemble_publish(void);

/* Each does nothing where it does not apply. */
void ensemble_stall_follower(int server, int64_t up, int64_t down);
void ensemble_restart_follower(int server);
void ensemble_depose_leader(int64_t election, int64_t ignorance);

/* == link.c: one client's store, with the contract of store.h == */

struct watch {
    struct record *record;
    bool fired; /* on this connection */
    struct watch *prev, *next;
};

struct link {
    struct zkl_store store;
    struct client *client;
    struct session *session;
    enum { LINK_CLOSED, LINK_DOWN, LINK_DIALLING, LINK_UP } state;
    uint64_t connection;
    int server;
    bool attached; /* the server has its end of the connection */
    bool unflushed;
    int64_t seen; /* the last transaction */
    int64_t opened;
    int64_t unreachable_until;
    struct timer timer;
    struct pipe up, down;
    struct pipe late; /* inside the store, which has more to do for these answers */
    struct message *open;
    struct message *serving; /* at the server, which answers in order */
    struct watch *watches;
};

void link_init(struct link *link, struct client *client);
void link_open(struct link *link);
void link_close(struct link *link, bool end_session);

/* The server's end closes. The client finds out once the pipe lets it. */
void link_cut(struct link *link);

/* Has the server send the events that are due. */
void link_notify(struct link *link);

/* Has it send an answer, behind the only events that must come first. */
void link_answer(struct link *link, struct message *message);

/* == client.c: drives one core == */

struct client {
    struct zkl_core core;
    struct link link;
    int number;
    enum { CLIENT_OPEN, CLIENT_SHUT_DOWN, CLIENT_CLOSING, CLIENT_CLOSED } state;
    int64_t paused_until;
    struct timer wake, lifecycle;
    bool slow_clock;
    bool entered;

    /* What has been done to it, which may excuse what it does */
    bool was_refused; /* since its last sync */
    int lists_allowed[NAMES_MAX];
    uint64_t refused_step;
    int64_t short_of_memory_at;
};

extern struct client clients[CLIENTS_MAX];

void clients_start(void);
int64_t client_clock(const struct client *client, int64_t true_time);

/* The first and last of the core's three steps. clients_leave() ends every step of the world. */
struct zkl_core *client_enter(struct client *client);
void clients_leave(void);

/* Shuts down, closes and later opens again; or does so at once, without a word to the store. */
void client_close(struct client *client);
void client_crash(struct client *client);

/* == user.c: the threads that take locks == */

struct ticket {
    struct zkl_claim claim;
    struct user *user;
    struct client *client;
    struct lock *lock;
    struct record *record; /* once granted */
    int number;
    uint64_t started_step;
    uint64_t started; /* in the order of all claims */
    int64_t wait_ends, granted_at;
    zklock_status told;
    bool cancelled, released;
    bool seen_over; /* after its grant */
    struct ticket *prev, *next;
};

extern struct ticket *tickets; /* oldest first */

void users_start(void);
void user_wake(struct user *user);
void users_abandon(const struct client *client);
bool users_are_done(void);

/* == stock.c: changes a count through the fenced value == */

struct change *change_start(struct ticket *ticket);

/* Takes the change further. Returns when to call again at the latest, or 0 once it is over. */
int64_t change_step(struct change *change);
void change_abandon(struct change *change);
void check_write(struct lock *lock, const struct version *version);

/* == faults.c == */

void faults_start(void);

/* Something is under way, so now is a good moment for a fault. */
void faults_tempt(struct client *client);

/* == memory.c == */

extern struct client *allocating_client; /* whose allocations may fail, or NULL */
extern long blocks_in_use;

void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void real_free(void *block) __asm__("__real_free");
bool memory_runs_out(void);

/* == check_claims.c and check_traffic.c == */

/* Whether those ahead of a live entry keep it from holding, not counting one session's, if any. */
bool is_blocked(const struct record *record, const struct session *but);

void check_claims(void);
void check_news(struct ticket *ticket);
void check_threads(const struct ticket *ticket);

void allow_lists(struct client *client, const struct lock *lock);
void check_request(struct client *client, const struct message *message);
void check_watch(const struct client *client, const struct record *watched);
void check_rest(const struct client *client);

#endif
