/*
 * A core file, as the kernel or gdb writes one: a process's threads, its mappings, and most of its
 * memory. Nothing in it is trusted. One that is truncated gives what it still holds.
 */
#pragma once

#include "arch/cpu.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

#include <signal.h>

struct core_thread {
    pid_t tid;
    struct registers registers;
    bool in_syscall;
    uint64_t syscall_number;
};

struct core_segment {
    target_addr start, end;
    uint64_t offset, size; /* of the bytes that were dumped, which are the first */
    bool is_executable;
};

/* Part of a file that the process had mapped. */
struct core_mapping {
    target_addr start, end;
    uint64_t offset;
    const char *path; /* interned */
    bool is_deleted;
};

struct core_file {
    struct memory memory; /* only what was dumped */
    struct cursor bytes;
    uint64_t whole_size; /* that its headers promise */
    const struct abi *abi;
    pid_t pid;
    const char *comm;                  /* interned */
    VEC(struct core_thread) threads;   /* at least one; the first took the signal */
    VEC(struct core_segment) segments; /* ascending */
    VEC(struct core_mapping) mappings; /* ascending */
    siginfo_t signal;                  /* only its number, code and address; or zeroes */
    target_addr program_headers, vdso; /* or 0 */
};

/* Deinit it either way. */
bool core_file_init(struct core_file *core, const char *path, struct error *error);
void core_file_deinit(struct core_file *core);

/* Each returns NULL if there is none. */
const struct core_segment *core_segment_at(const struct core_file *core, target_addr address);
const struct core_mapping *core_mapping_at(const struct core_file *core, target_addr address);
