/* The syscalls that move data or wait on a descriptor, and when each goes on until it has all. */
#pragma once

#include "agent/layout.h"
#include "sources/ptrace/syscalls/waited_file.h"

struct abi;
struct syscall_rule;
struct task;

enum shape {
    SHAPE_NONE,     /* it only waits */
    SHAPE_BUFFER,   /* fd, bytes, size */
    SHAPE_VECTOR,   /* fd, iovecs, count */
    SHAPE_MESSAGE,  /* fd, msghdr */
    SHAPE_MESSAGES, /* fd, mmsghdrs, count */
    SHAPE_SENDFILE, /* to, from, offset, size */
    SHAPE_COPY,     /* from, offset, to, offset, size, flags */
    SHAPE_RANDOM,   /* bytes, size */
    SHAPE_EVENTS,   /* context, least, most, events */
    SHAPE_RING,     /* fd, to submit, least to complete, flags */
};

struct transfer_form {
    const char *name;
    enum shape shape;
    short direction;    /* in which it waits on its descriptor, or 0 */
    unsigned flags_arg; /* which has MSG_ flags, or 0 */
};

/* How the syscall with this name moves data, or NULL. */
const struct transfer_form *transfer_form_named(const char *name);

/* How the agent can tell that this blocking call may have been interrupted. */
enum syscall_check transfer_check_for(const struct syscall_rule *rule);

/* The program's call, seen through i386's socketcall. */
struct transfer {
    struct task *task;
    const struct transfer_form *form;
    const struct abi *abi;
    int number;
    uint64_t args[SYSCALL_ARG_COUNT];
    int fd;
    uint64_t flags;
    int64_t done;    /* its count so far */
    uint64_t enough; /* if not 0, the call ends once it has this much more */
};

/* Fails if the call has no form. */
bool transfer_init(struct transfer *call, struct task *task, const struct syscall_rule *rule,
                   const uint64_t *args, int64_t done);

bool transfer_is_named(const struct transfer *call, const char *name);

/* As waited_file_examine, for the descriptor that it waits on. */
struct waited_file transfer_file(const struct transfer *call, unsigned wanted);

/* The kinds of file on which the call goes on until it has moved everything. */
unsigned transfer_persists_on(const struct transfer *call);

/* It ends as soon as it has the least that its file asks for, which is usually one byte. */
bool transfer_is_plain_read(const struct transfer *call);
