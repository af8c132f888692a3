/*
 * Inquiries: what the agent asks the kernel about the thread that it runs in.
 *
 * A record is read up to 20 ms after its call. By then a descriptor may be closed, and its file
 * renamed by any process, so no later look can say where it led. The thread itself can, with a few
 * syscalls that change nothing, open nothing, and together cost a small part of a stop.
 *
 * Each answer is a capture chunk at an address that no process has, so it is read like any other
 * memory of the call.
 */
#pragma once

#include "agent/capture.h"

#define ANSWERS UINT64_C(0xff80000000000000)

/* The thread's time on a processor so far, in nanoseconds: one word. */
#define ANSWER_CPU_TIME (ANSWERS - sizeof(uint64_t))

/* A byte of enum link_state, and then the text of the descriptor's link in /proc. */
static inline target_addr answer_link(int fd)
{
    return ANSWERS + ((uint64_t)(uint32_t)fd << 16);
}

/* A struct descriptor_details, if any were asked for and it has some. */
static inline target_addr answer_details(int fd)
{
    return answer_link(fd) + (1 << 15);
}

enum link_state {
    LINK_CLOSED,
    LINK_OPEN,
    LINK_DELETED, /* the text ends with DELETED_SUFFIX, which is no part of the name */
};

#define DELETED_SUFFIX " (deleted)"

/* The start of a sockaddr_in or a sockaddr_in6. */
struct internet_end {
    uint16_t family, port;
    uint8_t address4[4], address6[16];
    uint32_t scope;
};

struct descriptor_details {
    uint32_t mode, major, minor; /* of a device */
    char protocol[32];           /* of a socket, as the kernel names it: "TCPv6", "UNIX-STREAM" */
    bool has_peer;
    bool has_ends; /* `local` and `peer` say all: otherwise the engine has seen it at a stop */
    struct internet_end local, peer;
};

enum {
    INQUIRY_SOCKETS = 512
};

/* A thread's own state. */
struct inquirer {
    bool is_allowed; /* see sources/ptrace/link/inquiries.h */
    /* By inode: a hash of each socket as it was when it last made the thread stop. */
    uint32_t sockets_shown[INQUIRY_SOCKETS];
};

/* These write chunks under the terms of capture_run. `details` is a set of enum fd_details. */
uint8_t *inquire_descriptor(struct inquirer *inquirer, int fd, unsigned details, uint8_t *out,
                            const uint8_t *end);
uint8_t *inquire_cpu_time(const struct inquirer *inquirer, uint8_t *out, const uint8_t *end);

/* True also of what is no socket. False if it may not ask, so that sockets stay fast there. */
bool may_be_netlink(const struct inquirer *inquirer, int fd);
