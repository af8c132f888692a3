/* The player's own state, for the files that make it up. */
#pragma once

#include "sources/recording/blocks.h"
#include "sources/recording/player.h"
#include "sources/recording/unpacker.h"

struct played_call {
    struct call call;
    uint64_t overhead;                  /* the thread's, at the entry */
    const struct plain_function *plain; /* or NULL */
    /* These three are of the present block. The first is NULL until that has said. */
    const struct stored_entry *entry;
    const struct stack *stack;
    struct cursor pieces;
};

struct played_space {
    struct address_space *space;
    uint64_t key;
    size_t users;
};

struct played_thread {
    struct thread thread;
    struct played_space *space;
    pid_t parent;
    struct buffer arguments;
    VEC(struct played_call *) calls; /* by depth; reused */
    size_t depth;
    size_t sent_depth; /* the audience knows of so many */
    bool is_under_way; /* in the recording */
    bool has_begun;    /* for the audience */
    bool is_passing;
    struct map paths; /* by their recorded numbers */
    uint32_t told_paths;
};

struct player {
    const char *path;
    struct block_reader reader;
    struct unpacker run_unpacker; /* what `run` points to is in these two */
    struct buffer run_bytes;
    const struct recorded_run *run;
    struct address_range span;

    struct audience *audience;
    struct unpacker unpacker;
    size_t next_block;
    const struct block_entry *block; /* the present one, or NULL */
    bool is_silent;                  /* while it seeks */
    bool has_lost_run;               /* it was read from its copy */
    bool is_interrupted, has_read_sources;
    uint64_t time;
    enum cue cue;

    VEC(struct played_thread *) threads; /* by index; NULL for a free one */
    struct played_thread *current;
    struct map spaces;              /* by key */
    struct map aside;               /* calls, by id */
    VEC(struct played_call *) lost; /* set aside, and never to be taken up; views know them still */
    struct thread stranger;
    struct stored_extras extras; /* for the next entry or exit */
};

static inline void player_send(struct player *player, const struct event *event)
{
    if (player->audience->events & EVENT_BIT(event->type))
        sink_send(player->audience->sink, event);
}

/* player_threads.c. Those that return false have met damage. */

struct played_thread *played_thread_at(const struct player *player, uint64_t index);
bool play_thread(struct player *player, const struct stored_thread *stored);
void play_place(struct player *player, const struct stored_place *stored);
/* Tells the audience of a thread that was under way. */
void begin_late(struct player *player, struct played_thread *thread);
/* Tells the audience of the thread and of its running calls, unless it knows. */
void announce_thread(struct player *player, struct played_thread *thread);
/* As detached. */
void end_calls(struct player *player, struct played_thread *thread, uint64_t time);
void drop_thread(struct player *player, struct played_thread *thread);
/* Keeps the memory of the calls that are set aside. */
void drop_threads(struct player *player);

struct played_call *push_call(struct played_thread *thread, const struct stored_entry *entry);
bool play_running(struct player *player, struct played_thread *thread,
                  const struct stored_running *stored);
bool play_set_aside(struct player *player, struct played_thread *thread,
                    const struct stored_running *stored);
bool play_taken_up(struct player *player, struct played_thread *thread,
                   const struct stored_running *stored);

/* player_paths.c */

/* Notes a path, which sends nothing. False for damage. */
bool play_path(struct played_thread *thread, const struct counted_calls *counted);
/* For an EVENT_COUNTED that has a place. */
void play_counts_by_path(struct player *player, struct played_thread *thread,
                         const struct event *event);
void forget_paths(struct played_thread *thread);

/* player_records.c */

enum record_result {
    RECORD_PLAYED,
    RECORD_WAS_CUE,
    RECORD_TOO_LATE, /* it is left to be played */
    RECORD_DAMAGED,
};

/* Plays what is left of the block, until a record gives another result or there is an interrupt. */
enum record_result play_records(struct player *player, uint64_t deadline);
/* Plays the next record only if it sends nothing, or is that cue. */
enum record_result play_if_cue(struct player *player, enum cue cue);
