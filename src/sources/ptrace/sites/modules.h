/* Keeping sites in step with the modules that a process maps, changes and unmaps. */
#pragma once

#include "agent/layout.h"
#include "sources/ptrace/sites/foreign_breakpoints.h"

struct object_file;
struct sites;
struct task;

struct armed_module {
    struct object_file *file;
    target_addr bias;
    struct address_range whole, code;
    struct address_range guarded; /* its code; or all of it, if it has semaphores */
    bool is_file;                 /* mapped whole and privately, as a loader does */
    bool takes_sites;             /* its code is private and not writable */
    bool takes_syscall_sites;     /* or it is the vDSO */
    const struct task
        *changed_by; /* in a syscall on its code, from which the sites are withdrawn */
    struct foreign_breakpoints foreign;
    const struct probe_point *points;
    size_t point_count;
    size_t history_seen; /* see history.h */
    bool stubs_covered;
    bool has_syscall_sites; /* see sources/ptrace/syscalls/syscall_sites.h */
    enum {
        SEMAPHORES_NONE,
        SEMAPHORES_WANTED,
        SEMAPHORES_RAISED,
    } semaphores;
};

/* Arms the modules that have appeared, and forgets those that have gone. */
void modules_scan(struct task *task);

/* Gives a jump to each PLT stub that is a site: they are few, and most will be called. */
void modules_cover_stubs(struct task *task);

bool modules_have_points(const struct sites *sites);

/* The module whose code holds `address`, or NULL. Valid until the next scan. */
const struct armed_module *modules_at(const struct sites *sites, target_addr address);

bool modules_have_code_in(const struct sites *sites, target_addr start, uint64_t size);

/*
 * Around a syscall that may change this memory. Sites in any code there are withdrawn first, and
 * come back with the next scan if they still can. Returns whether any module is touched.
 */
bool modules_before_change(struct task *task, target_addr start, uint64_t size);
void modules_after_change(struct task *task);

/* `task` may be a forked child with its own copy of them. */
void modules_lower_semaphores(struct task *task, const struct sites *sites);
