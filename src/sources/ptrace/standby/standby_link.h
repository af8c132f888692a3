/*
 * The engine's end of one space's standby (standby/standby.h): mapping it, keeping its journal, and
 * taking it away.
 */
#pragma once

#include "arch/standby.h"

struct agent_link;
struct space;
struct syscall_rule;
struct task;

/* Plain data, so that a forked child can start from a copy. */
struct standby_link {
    const struct abi_standby *port;
    target_addr image;         /* 0 if there is no standby */
    const struct space *owner; /* another, in a child's copy, until the child's first stop */
    bool is_tried;
    bool stays_mapped; /* as it parts */

    /* What the tables hold. */
    bool dispatches, fronts, has_sample_block;
    size_t handler_count, journal_count;
    struct standby_handler handlers[STANDBY_THUNK_COUNT];
    target_addr returns[STANDBY_STUB_COUNT];
    uint64_t threads_in_use[STANDBY_THREAD_LIMIT / 64];
    struct journal_entry journal[STANDBY_JOURNAL_SIZE + 1];
};

#define STANDBY_ADDRESS(link, member) ((link)->image + offsetof(struct standby, member))
#define STANDBY_LABEL(link, label) ((link)->image + standby_image_header((link)->port)->label)
#define STANDBY_WRITE(task, link, member, source) \
    remote_write(task, STANDBY_ADDRESS(link, member), source, sizeof *(source))

/* NULL unless the task's space has a standby at work. */
struct standby_link *standby_of(const struct task *task);
/* The same, or one that is parting. */
struct standby_link *standby_mapped_in(const struct space *space);

/*
 * With no standby that can do its work, changed code dies with the engine. Only an engine that was
 * chosen by name takes that risk. Otherwise this begins a retreat, and returns false.
 */
bool standby_go_without(struct task *task, const char *obstacle);

/* Does that if the machine or the task's seccomp filters are such an obstacle. */
bool standby_permits_changes(struct task *task);

/* At the entry of a call that asks for seccomp: whether the standby could still work afterwards. */
bool standby_is_spared_by_request(struct task *task, const struct syscall_rule *rule,
                                  const uint64_t *args);
/* If not, the default retreats now, while the call can wait and nothing is forbidden yet. */
void standby_check_request(struct task *task, const struct syscall_rule *rule,
                           const uint64_t *args);

/* Comes before anything else is mapped or patched in a space. Only the first call does anything. */
void standby_install(struct task *task);

/* At the end of each stop: brings the task and its process under the standby, or out of it. */
void standby_prepare(struct task *task);

/* The agent has been mapped. Returns the standby's address, or 0. */
target_addr standby_note_agent(struct task *task, const struct agent_link *agent);

/*
 * Parting. The code is restored first. Then standby_begin_parting takes a copy of `link` into the
 * task's space, whose other memory can be unmapped. Each process gets its own actions back when one
 * of its threads is at a safe point, and after the last, the standby itself is unmapped.
 */
void standby_begin_parting(struct task *task, const struct standby_link *link, bool stays_mapped);
void standby_go_on_parting(struct task *task);
