/*
 * The engine's end of one space's agent: mapping it, and keeping its tables (agent/layout.h) up to
 * date. Functions that publish do nothing in a space with no agent, and most only stage their
 * writes (sources/ptrace/sites/staging.h).
 */
#pragma once

#include "arch/agent.h"
#include "base/map.h"
#include "base/vec.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/known_stacks.h"

struct task;

struct agent_link {
    const struct abi_agent *port;
    target_addr image, tables;
    size_t pool_used, pool_size;
    struct return_table return_table;
    bool has_quick_hooks;
    bool dispatches;            /* syscalls that miss the agent are caught: see dispatch.h */
    bool has_all_syscall_sites; /* or else by this: see syscall_sites.h */

    /* What the tables hold. */
    struct map plans_by_content;
    struct map hooks_by_callee; /* descriptors by id, if there are path boards */
    bool has_threads;           /* so that a call may be interrupted with no stop */
    bool syscall_published[SYSCALL_NUMBER_LIMIT];
    VEC(struct address_range) guarded;
    VEC(target_addr) threads;
    struct map returns, walk_pcs; /* by index */
    bool errno_published;
    struct known_stacks known_stacks;

    struct agent_slots slots;
};

#define TABLES_WRITE(task, member, source)                                                   \
    remote_write(task, (task)->space->agent->tables + offsetof(struct agent_tables, member), \
                 source, sizeof *(source))

/* On failure the space retreats to stops, with a notice. */
bool agent_install(struct task *task);
/* For a forked child. */
struct agent_link *agent_link_copy(const struct agent_link *parent);
void agent_link_destroy(struct agent_link *link);

static inline bool agent_dispatches(const struct agent_link *link)
{
    return link && link->dispatches;
}

static inline bool agent_contains(const struct agent_link *link, target_addr address)
{
    return link && address >= link->image && address < link->tables;
}

static inline target_addr agent_syscall_instruction(const struct agent_link *link)
{
    return link->image + agent_image_header(link->port)->syscall;
}

static inline target_addr agent_stop_address(const struct agent_link *link)
{
    return link->image + agent_image_header(link->port)->stop;
}

/* A notice that calls fall back to a slower way, for want of room. */
void agent_report_full(struct task *task, const char *table);

static inline target_addr agent_bypass_table(const struct agent_link *link)
{
    return link->tables + offsetof(struct agent_tables, is_bypassed);
}

/* Completes `hook` from `point`, if there is one, and gives its offset in the pool. */
bool agent_publish_hook(struct task *task, struct agent_hook *hook, const struct probe_point *point,
                        uint32_t *offset);

/* The descriptor of the callee's latest hook; 0 if it has none, or there are no path boards. */
static inline uint32_t agent_hook_of_callee(const struct agent_link *link,
                                            const struct callee *callee)
{
    return (uint32_t)(uintptr_t)map_get(&link->hooks_by_callee, callee->id);
}

/* `callee` may be NULL, for a call that copies nothing. Fails if there is no room. */
bool agent_publish_plans(struct task *task, const struct callee *callee, struct plan_list *list);

/* Where the target has one of the callee's plans, or 0 if there is no room for it. */
target_addr agent_plan_address(struct task *task, const struct callee *callee,
                               const struct capture_plan *plan);

/* `offset` is 0 if the program has no errno, or none yet. */
void agent_publish_errno(struct task *task, int64_t offset);
void agent_forget_errno(struct task *task);

/* Syscalls that change memory in a guarded range take a stop. */
void agent_guard(struct task *task, struct address_range range);
void agent_unguard(struct task *task, struct address_range range);

void agent_publish_heap_limit(struct task *task);

/* Makes every hook do nothing, for when the agent must be left behind. */
void agent_abandon(struct task *task);
