/* Makes libzookeeper leave its server, which it has no call for.
 *
 * By itself it waits two thirds of a lease for a silent server, which is longer than a holder has.
 * zoo_set_servers() is no way out: it closes the descriptor under the I/O thread and leaves the
 * requests open. Shutting the socket down takes the path of an ordinary broken link. */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "store/zookeeper/internal.h"

static bool leads_to(int fd, const char *hosts)
{
    /* Unlike getpeername() this works while connecting. IPv6 has its port in the same place. */
    struct sockaddr_in peer = {0};
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer, &size) != 0)
        return false;
    char port[8];
    int length = snprintf(port, sizeof port, ":%u", ntohs(peer.sin_port));
    for (const char *found = hosts; (found = strstr(found, port)); found++) {
        if (found[length] == ',' || found[length] == '\0')
            return true;
    }
    return false;
}

void zk_socket_break(zhandle_t *handle, const char *hosts)
{
    /* A handle is opaque, but it has started with this pointer since the type came in, in 3.6. */
    const zsock_t *socket = *(zsock_t *const *)handle;
    int fd = __atomic_load_n(&socket->sock, __ATOMIC_ACQUIRE);

    /* The I/O thread may close the descriptor, and the program reuse its number, at any moment. So
     * pin whatever it is now, and touch it only if it is a connection to ZooKeeper. */
    int pinned = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (pinned < 0)
        return;
    if (fd == __atomic_load_n(&socket->sock, __ATOMIC_ACQUIRE) && leads_to(pinned, hosts))
        shutdown(pinned, SHUT_RDWR);
    close(pinned);
}
