/*
 * A network namespace, as seen from inside: its interfaces, routes and sockets.
 *
 * xtrace's sockets in a namespace keep it alive, so they last only while the target uses it too.
 * If xtrace may not enter the namespace, every answer is "unknown".
 */
#pragma once

#include "host/devices.h"
#include "host/socket_table.h"

/* The thread's namespace, with a reference. */
struct network *network_of(struct devices *devices, pid_t tid);
/* The same, or NULL if the thread is gone. */
struct network *network_if_alive(struct devices *devices, pid_t tid);
struct network *network_share(struct network *network);
/* Takes NULL too. */
void network_release(struct network *network);

/* Reads its interfaces' counters. */
void network_sample(struct network *network);

/* The interface that the route to the peer uses, or "[unknown]". */
const struct device *network_route(struct network *network, const struct socket_ends *ends);

/* An empty table of its sockets. */
struct socket_table network_sockets(const struct network *network);
