/* Background processes, such as proxies and the keepers of servers. */
#include "support/agent.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/process.h"

static void close_all_but(int one, int other)
{
    int last = one > other ? one : other;
    for (int fd = STDERR_FILENO + 1; fd < last; fd++)
        if (fd != one && fd != other)
            close(fd);
    closefrom(last + 1);
}

struct agent agent_start(void (*serve)(int socket, void *data), void *data, int keep_fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        die("socketpair: %m");
    pid_t pid = fork_or_die();
    if (pid == 0) {
        setsid();
        close_all_but(ends[1], keep_fd);
        serve(ends[1], data);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    return (struct agent){.pid = pid, .socket = ends[0]};
}

int agent_ask(const struct agent *agent, int order)
{
    int answer = 0;
    if (send(agent->socket, &order, sizeof order, MSG_NOSIGNAL) != sizeof order ||
        TEMP_FAILURE_RETRY(recv(agent->socket, &answer, sizeof answer, 0)) != sizeof answer)
        die("process %d no longer takes orders", agent->pid);
    return answer;
}

void agent_stop(const struct agent *agent)
{
    shutdown(agent->socket, SHUT_WR);
    child_wait(agent->pid);
    close(agent->socket);
}

int agent_next_order(int socket)
{
    int order = 0;
    return TEMP_FAILURE_RETRY(recv(socket, &order, sizeof order, 0)) == sizeof order ? order : 0;
}

void agent_answer(int socket, int answer)
{
    send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
}
