/* Bytes that move through a descriptor. */
#pragma once

#include "model/device.h"

#include <sys/types.h>

struct call;

enum direction_of_transfer {
    TRANSFER_READ,
    TRANSFER_WRITE,
    TRANSFER_DIRECTIONS,
};

enum channel_kind {
    CHANNEL_FILE,
    CHANNEL_PIPE,
    CHANNEL_SOCKET,
};

/* What a descriptor led to, as it is shown. The name is the target's text: escape it. */
struct endpoint {
    uint64_t id; /* never 0; two endpoints with one id are alike */
    enum channel_kind kind;
    const char *name;            /* "/etc/passwd", "TCP 10.0.0.1:80 -> 10.0.0.7:51234" */
    const char *peer;            /* the end of that name, for a socket that has one; or NULL */
    const struct device *device; /* or NULL */
};

/* One side of a call: sendfile has two, and sendmmsg has one for each message. */
struct moved_bytes {
    const struct endpoint *endpoint;
    uint64_t bytes;
    /* EVENT_FETCHED has only those two. */
    enum direction_of_transfer direction;
    const struct call *call; /* that has just ended */
    bool continues_call;     /* a later message of the same call */
};

/* Since the previous such event. */
struct transfer_counts {
    uint64_t messages[TRANSFER_DIRECTIONS]; /* on pipes and sockets */
    uint64_t asynchronous_requests;         /* submitted to io_uring or AIO */
    uint64_t mapped_bytes;                  /* of files, other than by the loader */
    uint64_t unlisted_sockets;              /* whose ends there was no time to look up */
};

/* Bytes that reached a device for a process, which may have ended long before. */
struct device_use {
    const struct device *device;
    pid_t pid;
    const char *comm; /* interned */
    enum direction_of_transfer direction;
    uint64_t bytes;
};
