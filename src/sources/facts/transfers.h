/*
 * Turns syscalls into transfers: so many bytes, into or out of this file, pipe or socket.
 *
 * The agent's records arrive late, when a descriptor may already lead somewhere else. So each
 * process's descriptors are modelled from the calls that make and close them, and /proc is asked
 * only while a thread is stopped. The events of all threads must come in the order of their times.
 */
#pragma once

#include "model/descriptor_namer.h"
#include "model/event.h"
#include "model/transfer.h"

struct channel;
struct devices;
struct socket_address;

/* One side of a call: sendfile has two, and sendmmsg has one for each message. */
struct channel_transfer {
    const struct event *exit;
    struct channel *channel;
    enum direction_of_transfer direction;
    const struct socket_address *peer; /* of a datagram that names one, or NULL */
    uint64_t bytes;
    bool continues_call; /* a later message of the same call */
};

struct transfer_listener {
    /* Once for each call. `source` is what it reads, or NULL. */
    void (*began)(struct transfer_listener *self, const struct event *entry,
                  struct channel *source);
    void (*ended)(struct transfer_listener *self, const struct channel_transfer *transfer);
};

struct transfers *transfers_create(struct transfer_listener *listener);
void transfers_destroy(struct transfers *transfers);

/* Whether the syscall must be selected. */
bool transfers_need(const struct abi *abi, uint64_t number);
/* Has the agent copy what is needed of a call. It ignores other callees. */
void transfers_prepare(struct callee *callee);

#define TRANSFERS_EVENTS \
    (CALL_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_PROCESS_HELD))

/* It may join a trace that is under way. */
struct sink *transfers_sink(struct transfers *transfers);
/* After a time in which it got no calls: descriptors are looked up afresh. */
void transfers_forget(struct transfers *transfers);

/* It is for an entry that the sink has just been sent. */
struct descriptor_namer *transfers_namer(struct transfers *transfers);

/* Since the last call. */
struct transfer_counts transfers_take_counts(struct transfers *transfers);
/* The disks and interfaces that channels lead to. */
struct devices *transfers_devices(struct transfers *transfers);
