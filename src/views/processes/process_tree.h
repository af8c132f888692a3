/*
 * The processes of a trace, as a tree, and the chain of them that set its length.
 *
 * A process ends soon after the last child that it waits for, and started that child soon after an
 * earlier one ended. The chain is found by going back in that way from each end. What is left of a
 * process's time between its children on the chain is its own.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "model/event.h"

#define PROCESS_TREE_EVENTS (THREAD_EVENTS | EVENT_BIT(EVENT_PROCESS))

typedef VEC(struct process_node *) process_nodes;

struct process_node {
    pid_t pid, parent_pid;
    struct process_node *parent; /* NULL for a root */
    process_nodes children;      /* in the order of their starts */
    const char *arguments;       /* at least one, each ended by a zero byte */
    size_t arguments_size;
    uint64_t start, end;
    uint64_t user_time, system_time, peak_rss;
    bool awaits_program; /* the command, until its exec */
    bool has_exited;
    int status; /* then, as from waitpid */

    /* Set by process_tree_finish. */
    size_t place; /* in `ordered` */
    size_t depth;
    size_t family_size;  /* itself and its descendants */
    uint64_t family_cpu; /* likewise */
    bool is_on_chain;
    uint64_t chain_time; /* its own part of the chain */
};

struct process_tree {
    struct sink sink; /* for PROCESS_TREE_EVENTS */
    struct arena arena;
    process_nodes all;
    struct map running; /* by pid */

    /* Set by process_tree_finish. */
    process_nodes ordered; /* each is followed by its descendants */
    uint64_t start, end, cpu_time;
    const struct process_node *slowest; /* with the largest part of the chain; NULL if empty */
};

void process_tree_init(struct process_tree *tree);
void process_tree_deinit(struct process_tree *tree);

/* Those that still run count as ending `now`. It may be called again later. */
void process_tree_finish(struct process_tree *tree, uint64_t now);

static inline uint64_t process_wall_time(const struct process_node *process)
{
    return excess(process->end, process->start);
}

static inline uint64_t process_cpu_time(const struct process_node *process)
{
    return process->user_time + process->system_time;
}

#define process_for_each_argument(word, process)  \
    for (const char *word = (process)->arguments; \
         word < (process)->arguments + (process)->arguments_size; word += strlen(word) + 1)
