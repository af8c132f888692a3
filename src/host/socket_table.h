/*
 * The ends of a network namespace's sockets, by inode, from sock_diag(7). The kernel lists a
 * protocol's sockets only all together, so a table keeps the lists for a batch of look-ups.
 */
#pragma once

#include "base/map.h"
#include "host/socket_address.h"

#include <sys/types.h>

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

/*
 * `protocol` is as the kernel names it: "TCPv6", "UNIX-STREAM". The ends are unknown if it fails.
 */
struct socket_ends socket_table_find(struct socket_table *table, const char *protocol,
                                     uint32_t inode);

/* False unless the descriptor is a TCP or UDP socket that the table has. */
bool socket_table_find_internet(struct socket_table *table, pid_t tid, int fd,
                                struct socket_ends *ends);

struct socket_identity {
    uint32_t inode;
    char protocol[32];
};

/* From /proc. False unless the descriptor is a socket. */
bool socket_identify(pid_t tid, int fd, struct socket_identity *identity);

/* SO_PROTOCOL, asked of a copy of the descriptor. -1 if the kernel gives none. */
int socket_protocol(pid_t pid, int fd);

/* How many bytes of control messages the kernel takes at once, or 0 if it does not say. */
uint64_t largest_control_size(void);
