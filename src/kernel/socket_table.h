/*
 * The ends of a network namespace's sockets, by inode, from sock_diag(7). The kernel lists a
 * protocol's sockets only all together, so a table keeps the lists for a batch of look-ups.
 */
#pragma once

#include "base/map.h"
#include "kernel/socket_address.h"

struct socket_ends {
    struct socket_address local, peer;
};

/* Start from {diagnostics}: a NETLINK_SOCK_DIAG socket of that namespace, or -1. */
struct socket_table {
    int diagnostics;
    unsigned listed; /* a bit for each protocol */
    struct map by_inode;
};

void socket_table_deinit(struct socket_table *table);

/* `protocol` is as the kernel names it: "TCPv6", "UNIX-STREAM". The ends are unknown if it fails.
 */
struct socket_ends socket_table_find(struct socket_table *table, const char *protocol,
                                     uint32_t inode);

/* Reads that name through a link in /proc/PID/fd, which must lead to a socket. */
bool socket_protocol_read(const char *link, char *protocol, size_t size);
