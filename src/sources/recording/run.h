/* What a recording says of the whole run, in its first block. Its strings are interned. */
#pragma once

#include "decode/decode.h"
#include "model/machine.h"
#include "sources/needs.h"
#include "sources/recording/fields.h"

typedef VEC(const char *) name_list;

struct variable {
    const char *name;
    uint32_t digest;   /* CRC-32 of NAME=VALUE */
    const char *value; /* NULL unless the user asked to keep it */
};

enum syscall_use {
    SYSCALL_TRACED = 1 << 0,
    SYSCALL_SELECTED = 1 << 1,
    SYSCALL_WITH_STACKS = 1 << 2,
    SYSCALL_UNABBREVIATED = 1 << 3,
    SYSCALL_TERSE = 1 << 4,
    SYSCALL_RAW = 1 << 5,
};

struct recorded_abi {
    const char *name;
    unsigned word_size;
    const char *const *syscall_names;
    size_t syscall_count;
    /* Bits of enum syscall_use, by number. The last is for all larger numbers. */
    const uint8_t *uses;
    size_t use_count;
};

struct recorded_run {
    unsigned version; /* of the format */
    const char *release;
    const char *host;
    struct machine machine;
    int utc_offset; /* in seconds */
    VEC(struct recorded_abi) abis;
    uint64_t start_time, trace_start; /* of the session, and of its first period */

    /* The targets. */
    name_list command;
    pid_t command_pid;
    VEC(pid_t) pids;
    const char *attached_command; /* of the first of those; or NULL */
    const char *directory;        /* that the first of them works in; or NULL */
    VEC(struct variable) environment;
    bool is_machine, follows_forks, ends_with_command;

    /* The command line. */
    bool has_selector, has_kernel_selector;
    bool filters_operands; /* so the selected calls have theirs, even with no arguments */
    unsigned probe_kinds;  /* of the selected probes: a bit for each enum call_kind */
    uint64_t duration, interval;
    struct decode_options decode;

    struct needs needs; /* of all views; the syscalls are in the ABIs */
    name_list purposes; /* of the probes that views chose */
};

extern const struct stored_type run_type;

/* The syscalls that have that use. */
struct syscall_set recorded_syscalls(const struct recorded_run *run, enum syscall_use use);
bool recorded_purpose(const struct recorded_run *run, const char *purpose);

/* The same as xtrace's own if it has that one; otherwise a stand-in, which only names syscalls. */
const struct abi *recorded_abi_at(const struct recorded_run *run, unsigned index);
