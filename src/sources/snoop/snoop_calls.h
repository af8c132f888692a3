/* The calls that --snoop watches, and what their arguments say. */
#pragma once

#include "base/buffer.h"
#include "base/time_namespace.h"
#include "base/vec.h"
#include "model/happening.h"

/* Its third argument names a new thread's routine. */
#define THREAD_MAKER "pthread_create"

/* Appends the syscalls behind these kinds, for syscall_set_parse. */
void snoop_syscalls_list(unsigned kinds, struct buffer *list);

/* 0 if the callee is behind none. */
enum snoop_kind snoop_kind_of(const struct callee *callee);

/* Has the agent copy what the functions below need. */
void snoop_call_prepare(struct callee *callee);

/* All zeroes is an empty one. */
struct exec_request {
    char *path; /* or NULL */
    VEC(char *) arguments;
    bool has_more;
};

void exec_request_deinit(struct exec_request *request);

/* Each takes a call's entry. */
void exec_request_read(struct exec_request *request, const struct event *entry);
void kill_request_read(struct happening *kill, const struct event *entry);
uint64_t sleep_request_read(const struct event *entry, const struct clock_offsets *offsets);

/* It asks whether a file could be run, and runs nothing. */
bool exec_is_only_a_check(const struct call *call);
