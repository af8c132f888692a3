/* What a syscall acts on, as its typed row says: for selection, filters and I/O accounting. */
#pragma once

#include "model/event.h"

enum syscall_class {
    CLASS_FILE = 1 << 0, /* takes a file name */
    CLASS_DESC = 1 << 1, /* takes or makes a descriptor */
    CLASS_PROCESS = 1 << 2,
    CLASS_NET = 1 << 3,
    CLASS_SIGNAL = 1 << 4,
    CLASS_IPC = 1 << 5,
    CLASS_MEMORY = 1 << 6,
    CLASS_CREDS = 1 << 7,
    CLASS_CLOCK = 1 << 8,
    CLASS_PURE = 1 << 9, /* has no arguments and always succeeds */
    CLASS_STAT = 1 << 10,
    CLASS_LSTAT = 1 << 11,
    CLASS_FSTAT = 1 << 12,
    CLASS_ANY_STAT = 1 << 13,
    CLASS_STATFS = 1 << 14,
    CLASS_FSTATFS = 1 << 15,
    CLASS_ANY_STATFS = 1 << 16,
};

/* The class that -e trace= spells `name` ("%file", "%%stat", the older "file"), or 0. */
unsigned syscall_class_by_name(const char *name);
/* In the ABI of any port, not just of this one. */
bool syscall_exists_somewhere(const char *name);
/* As abi_syscall_name, but it knows the calls of a variant too. */
const char *syscall_name(const struct abi *abi, uint64_t number);
unsigned syscall_classes(const struct abi *abi, uint64_t number);
/* The most argument registers that it can use. */
unsigned syscall_argument_count(const struct abi *abi, uint64_t number);

/* Either function may be NULL. */
struct operand_filter {
    bool (*path)(const struct operand_filter *self, const char *path);
    bool (*descriptor)(const struct operand_filter *self, const struct event *entry, int fd);
};

/*
 * True if the filter accepts any path or descriptor that a described syscall names, those in poll
 * and select sets included. `entry` is its EVENT_CALL_ENTER.
 */
bool decode_any_operand(const struct event *entry, const struct operand_filter *filter);

/* Where a descriptor leads now, less any " (deleted)". False if it is not open. */
bool descriptor_path(pid_t tid, int fd, char *path, size_t size);
/* The same as of a call's event, for one of its operands. */
bool descriptor_path_in_call(const struct event *event, int fd, char *path, size_t size);

/* For when a link in /proc/TID/fd could not be read, with errno still saying why. */
void descriptor_note_failure(pid_t tid);
/* The first thread whose descriptors xtrace was not allowed to look at, or 0. */
pid_t descriptors_refused_by(void);

/* The descriptors that a call moves data out of and into; -1 for none. sendfile has both. */
struct transfer {
    int read_fd, write_fd;
};

/* False for any other call. It needs neither memory nor a described callee. */
bool decode_transfer(const struct call *call, struct transfer *transfer);

struct data_buffer {
    int fd;
    bool written; /* to the descriptor, rather than read from it */
    int index;    /* in its iovec array, or -1 if the call has one plain buffer */
    target_addr address;
    uint64_t size;
    /* In a call that moves several messages: which one, from 1, and how many buffers it has. */
    unsigned message;
    uint64_t message_buffers;
};

/* Visits the data of a read- or write-like syscall, at its EVENT_CALL_EXIT. See `dumps_buffers`. */
void decode_each_buffer(const struct event *exit,
                        void (*visit)(void *context, const struct data_buffer *buffer),
                        void *context);

/* Whether the syscall moves data through a descriptor. */
bool syscall_moves_data(const struct abi *abi, uint64_t number);

/*
 * The inode of a unix client that was described at a stop, and whose peer was not accepted yet; or
 * 0. Each is given once.
 */
uint32_t take_unaccepted_socket(void);
