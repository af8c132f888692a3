/*
 * Whether a socket brings a process work, or leads to something that it depends on. The kernel
 * lists sockets only all together, so a descriptor keeps its last role until that can be afforded.
 */
#pragma once

#include "host/devices.h"
#include "model/event.h"

struct socket_role {
    bool brings_work; /* it listens, or was accepted */
    const char *peer; /* interned: what it has connected to; otherwise NULL */
};

/* All zeroes is an empty one. */
struct socket_roles {
    struct devices devices;
    struct map known; /* by process and descriptor */
    uint64_t lists_from;
};

void socket_roles_deinit(struct socket_roles *roles);

struct socket_role socket_role_of(struct socket_roles *roles, const struct thread *thread, int fd);
