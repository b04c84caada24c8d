/* Loopback ports. */
#ifndef SUPPORT_PORT_H
#define SUPPORT_PORT_H

/* Gives a socket bound to a free port, and the port. While the socket is open the kernel hands the
 * port to nobody else, yet a server can listen on it, stop and listen again. */
int port_reserve(int *port);

/* Gives a socket connected to the port, or -1. */
int port_connect(int port);

#endif
