/* The syscalls that make, close or use descriptors, and what must be seen of each. */
#pragma once

#include "model/event.h"

enum descriptor_role {
    DESCRIPTOR_NO_ROLE,

    /* These move data. */
    DESCRIPTOR_MOVE,
    DESCRIPTOR_VMSPLICE,
    DESCRIPTOR_SEND_TO,
    DESCRIPTOR_RECEIVE,
    DESCRIPTOR_RECEIVE_FROM,
    DESCRIPTOR_MESSAGE,
    DESCRIPTOR_MESSAGES,
    DESCRIPTOR_LAST_TRANSFER = DESCRIPTOR_MESSAGES,

    /* So do these, but out of sight. */
    DESCRIPTOR_SUBMIT,
    DESCRIPTOR_MAP,

    DESCRIPTOR_OPEN,
    DESCRIPTOR_CHDIR,
    DESCRIPTOR_FCHDIR,
    DESCRIPTOR_CLOSE,
    DESCRIPTOR_CLOSE_RANGE,
    DESCRIPTOR_DUP,
    DESCRIPTOR_FCNTL,
    DESCRIPTOR_ANONYMOUS,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_BIND,
    DESCRIPTOR_CONNECT,
    DESCRIPTOR_ACCEPT,

    /* These are rare, and take a stop so that /proc can be asked. */
    DESCRIPTOR_FIRST_STOP,
    DESCRIPTOR_LISTEN = DESCRIPTOR_FIRST_STOP,
    DESCRIPTOR_PAIR,
    DESCRIPTOR_ADOPT, /* its result is a descriptor */
    DESCRIPTOR_CLONE,
    DESCRIPTOR_CLONE3,
    DESCRIPTOR_UNSHARE,
    DESCRIPTOR_MOVE_HOUSE, /* to another namespace or root */
    DESCRIPTOR_EXIT,
};

struct descriptor_call {
    const char *name;
    enum descriptor_role role;
    /* The argument with the path, the pair, or the size of an address. */
    uint8_t argument;
    const char *made; /* what an anonymous descriptor is called */
};

/* Never NULL. It searches, so keep the answer. */
const struct descriptor_call *descriptor_call_find(const struct abi *abi, uint64_t number);

void descriptor_call_prepare(struct callee *callee);

/* The size of the buffer that accept or recvfrom offers for an address, from its entry. */
uint32_t descriptor_call_offered(const struct descriptor_call *row, const struct event *entry);
