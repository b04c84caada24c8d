/* A TCP proxy on loopback that breaks a link on demand.
 *
 * It is a process of its own, so it can be shared among tests as a server can. Each call has taken
 * effect when it returns. */
#ifndef SUPPORT_PROXY_H
#define SUPPORT_PROXY_H

#include <stdbool.h>
#include <stddef.h>

struct proxy;

/* Starts a proxy in front of a port, on which nothing need listen yet. */
struct proxy *proxy_new(int target_port);

/* For the process that made the proxy. NULL is allowed. */
void proxy_free(struct proxy *proxy);

int proxy_port(const struct proxy *proxy);

/* Sends later connections to another port. */
void proxy_retarget(struct proxy *proxy, int target_port);

/* Keeps trying a target that is not listening for this long, before it resets a new connection. */
void proxy_wait_for_target(struct proxy *proxy, int patience_ms);

enum proxy_flow { PROXY_REQUESTS = 1, PROXY_REPLIES = 2 };

/* Holds back one direction silently: no byte and no close passes. All arrives after healing, unless
 * the connection is reset first. */
void proxy_stall(struct proxy *proxy, enum proxy_flow flow);

/* Stalls both directions, for new connections too. */
void proxy_cut(struct proxy *proxy);

/* A cut that only the dialling side learns of: its connections are reset, the target's are not. */
void proxy_strand(struct proxy *proxy);

/* Resets every connection, and discards what was held back. A stall or cut stays in force. */
void proxy_reset(struct proxy *proxy);

/* Resets every connection, and each new one, until healed. */
void proxy_refuse(struct proxy *proxy);

/* Ends a stall, cut or refusal, and disarms a loss that has not happened. */
void proxy_heal(struct proxy *proxy);

/* One message to lose. A request is whatever one read from a client gives. */
struct proxy_loss {
    /* REQUESTS: the server never sees the request. REPLIES: it does, and its answer is dropped.
     * Either way that connection is then reset. */
    enum proxy_flow flow;
    const char *text; /* if set, only requests with this text count */
    bool (*matches)(const char *bytes, size_t size); /* likewise; it runs in the proxy */
    int skip;                                        /* how many that count pass first */
    bool then_cut;                                   /* the link is cut from then on */
};

/* Arms one loss: proxy_lose(proxy, (struct proxy_loss){PROXY_REPLIES, .text = "job"}). */
void proxy_lose(struct proxy *proxy, struct proxy_loss loss);

/* Tells whether the loss that was last armed has happened. */
bool proxy_has_lost(const struct proxy *proxy);

/* Tells how many connections are open. */
int proxy_connections(const struct proxy *proxy);

#endif
