/* Background processes, such as proxies and the keepers of servers. */
#ifndef SUPPORT_AGENT_H
#define SUPPORT_AGENT_H

#include <sys/types.h>

/* A process that takes orders from its maker and from the maker's children. It is out of reach of
 * signals to the test's process group, so that it can clear up once all of those are gone. It is
 * forked from a process that may have threads, so it must not allocate. */
struct agent {
    pid_t pid;
    int socket;
};

/* Starts serve, which keeps no descriptor but its socket, the standard ones and keep_fd (or -1). */
struct agent agent_start(void (*serve)(int socket, void *data), void *data, int keep_fd);

/* Gives an order, which is not 0, and waits for the answer. One caller at a time. */
int agent_ask(const struct agent *agent, int order);

/* Tells the agent to end, and waits until it has. */
void agent_stop(const struct agent *agent);

/* For the agent: waits for the next order, or gives 0 when it is time to end. */
int agent_next_order(int socket);

void agent_answer(int socket, int answer);

#endif
