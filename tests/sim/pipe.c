/* An ordered stream with delays, like one direction of a TCP connection. */
#include "sim.h"

struct message *message_new(enum message_type type)
{
    struct message *message = NEW(struct message);
    message->type = type;
    return message;
}

static int64_t next_arrival(const struct pipe *pipe)
{
    return pipe->messages ? zkl_later(pipe->messages->arrives, pipe->stalled_until) : ZKL_NEVER;
}

struct message *pipe_take(struct pipe *pipe)
{
    struct message *message = pipe->messages;
    if (message)
        DL_DELETE(pipe->messages, message);
    return message;
}

/* Messages that are due together arrive sometimes in one step, sometimes in several. */
static void flow(void *data)
{
    struct pipe *pipe = data;
    while (next_arrival(pipe) <= world.now) {
        pipe->deliver(pipe->owner, pipe_take(pipe));
        if (one_in(2))
            break;
    }
    timer_set(&pipe->timer, next_arrival(pipe));
}

void pipe_init(struct pipe *pipe, void (*deliver)(void *owner, struct message *message),
               void *owner, const int64_t *frozen_until)
{
    *pipe = (struct pipe){.latency = world.latency, .deliver = deliver, .owner = owner};
    timer_init(&pipe->timer, flow, pipe, frozen_until);
}

void pipe_send(struct pipe *pipe, struct message *message)
{
    message->arrives = world.now + 1 + below(pipe->latency);
    if (strikes(FAULT_DELAY))
        message->arrives += any_span(world.lease / 4);
    DL_APPEND(pipe->messages, message);
    timer_set(&pipe->timer, next_arrival(pipe));
}

void pipe_send_first(struct pipe *pipe, struct message *message)
{
    message->arrives = world.now + 1;
    DL_PREPEND(pipe->messages, message);
    timer_set(&pipe->timer, next_arrival(pipe));
}

void pipe_stall(struct pipe *pipe, int64_t span)
{
    pipe->stalled_until = zkl_later(pipe->stalled_until, world.now + span);
}

void pipe_reset(struct pipe *pipe)
{
    pipe->messages = NULL;
    pipe->stalled_until = 0;
}
