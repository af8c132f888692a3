/*
 * Sites: the instructions in an address space that xtrace has written over.
 *
 * A site holds either a breakpoint or the first byte of a jump. Either way its instruction now runs
 * in a detour (detours.h), and the site is never lifted while other threads run. A jump is longer
 * than most instructions, so it covers several; each of those is a site too, and the jump's own
 * bytes put a breakpoint there (jumps.h). So whatever lands inside a patch, by a branch, a jump
 * table, an exception or a signal's return, stops and is sent to the right place in the detour.
 */
#pragma once

#include "base/arena.h"
#include "sources/ptrace/sites/arenas.h"
#include "sources/ptrace/sites/code_pages.h"
#include "sources/ptrace/sites/function_code.h"
#include "sources/ptrace/sites/staging.h"
#include "sources/ptrace/sites/wrapping.h"
#include "sources/ptrace/standby/standby_link.h"

struct armed_module;
struct task;

struct site {
    target_addr address;
    target_addr bias; /* of its module, if it has points */
    VEC(const struct probe_point *) points;
    bool is_return; /* a traced call returns here */

    /* The jump that covers it, possibly its own; both 0 for a plain breakpoint. */
    target_addr jump_start, jump_end;
    /* In the jump's detour: where to go on from a branch, past only the return hook. */
    target_addr arrival;
    /* In a detour: where to go on once its return and its points are reported. 0 until needed. */
    target_addr body;
    bool leans;      /* its jump ends in the bytes of the next: see jumps_cover_leaning */
    bool is_wrapped; /* its detour is a wrapper */
    bool unwraps;    /* a wrapped call that gets here may unwind, so this stays a breakpoint */

    /* At a function's entry: a jump here from within the function is a loop, not a call. */
    bool entry_prepared;
    target_addr loop_limit;

    uint32_t hits;
    uint8_t attempts; /* to make it fast */
    bool branches_moved;
    uint8_t calls_moved;
    bool is_hot; /* see hot_sites.h */
    uint8_t pulses;
    /* Of its quick hooks, by kind, or 0. A path is known by them, so a new detour keeps them. */
    uint32_t descriptors[QUICK_HOOK_KINDS];
};

struct sites {
    struct map by_address;
    struct arena storage; /* of the sites, as a large program has 200,000 */
    VEC(struct site *) spare;
    struct map withdrawn; /* addresses whose breakpoint a thread may have hit just before it went */
    struct code_pages pages;
    struct arenas arenas;
    VEC(struct armed_module) modules;
    VEC(struct address_range) mappings; /* all that xtrace has mapped */
    struct map returns;                 /* see returns.h */
    target_addr heap_limit;             /* the lowest of them that the heap could grow into, or 0 */
    int64_t mapping_failure;            /* the latest, to explain a lack of room */
    struct staging staging;
    struct standby_link standby;
    struct wrapping_bans bans;
    bool has_lasting_breakpoint;   /* at a probe point, and a notice has said so */
    struct function_code function; /* the one decoded last */
    struct map surveyed;           /* by their starts, the functions of returns_survey */
    struct map unfit_syscalls;     /* addresses that no jump could cover */
    VEC(target_addr) newly_hot;
    size_t history_seen; /* see history.h */
};

/* For a forked child. Nothing may be staged. */
struct sites *sites_copy(const struct sites *parent);
void sites_destroy(struct sites *sites);

static inline struct site *sites_find(const struct sites *sites, target_addr address)
{
    return map_get(&sites->by_address, address);
}

/* Finds the site, or makes it and stages its breakpoint. NULL if the code cannot be read. */
struct site *sites_add(struct task *task, target_addr address);

/* Takes every site out of a range of pages, while other threads may be running there. */
void sites_withdraw(struct task *task, struct address_range range);
/* Only forgets them, as the pages are gone. */
void sites_forget(struct task *task, struct address_range range);
/* Gives up a plain breakpoint whose instruction cannot run elsewhere. */
void sites_drop(struct task *task, struct site *site);

/* The program's own instruction. */
bool sites_decode(struct task *task, target_addr address, struct instruction *instruction);
size_t sites_instruction_size(struct task *task, target_addr address);

/* The instruction that opens a bond which is still open after the last of these, or NULL. */
const struct instruction *instructions_open_sequence(const struct instruction *first, size_t count);

/* Where the site for a function's entry goes: past a landing pad, which a jump cannot replace. */
target_addr sites_entry_address(struct task *task, target_addr entry);

/* On the first hit of a function's entry: puts sites on the jumps that loop back to it. */
void sites_prepare_entry(struct task *task, struct site *site);
bool site_is_function_entry(const struct site *site);

/* If the task is about to hit a breakpoint inside a jump, sends it straight to the detour. */
void sites_bypass_breakpoint(struct task *task);

/* As remote_mmap, for memory that is unmapped when the space is undone. */
int64_t sites_map(struct task *task, target_addr address, size_t size, int protection,
                  const int *fd);
/* For such memory that was mapped in some other way. */
void sites_note_mapping(struct task *task, target_addr start, size_t size);
bool sites_own_memory(const struct sites *sites, target_addr start, uint64_t size);
