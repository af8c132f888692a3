/* The threads and calls that are under way, and what the audience has been told of them. */
#include "sources/recording/player_parts.h"

#include "model/process.h"
#include "sources/recording/plain_calls.h"

enum {
    DEPTH_LIMIT = 1 << 20
};

struct played_thread *played_thread_at(const struct player *player, uint64_t index)
{
    return index < player->threads.count ? player->threads.items[index] : NULL;
}

static struct played_space *share_space(struct player *player, uint64_t key)
{
    struct played_space *space = map_get(&player->spaces, key);
    if (!space) {
        space = NEW(struct played_space);
        *space = (struct played_space){restored_space_create(), key};
        map_put(&player->spaces, key, space);
    }
    space->users++;
    return space;
}

static void release_space(struct player *player, struct played_space *space)
{
    if (!space || --space->users)
        return;
    map_remove(&player->spaces, space->key);
    address_space_destroy(space->space);
    free(space);
}

static void send_call(struct player *player, enum event_type type, uint64_t time,
                      const struct played_thread *thread, const struct played_call *call)
{
    static const struct packed_call nothing;
    struct event event = {type,
                          time,
                          &thread->thread,
                          &memory_nothing,
                          .stack = call->stack,
                          .packed = call->entry ? &call->entry->packed : &nothing,
                          .call = &call->call};
    struct plain_memory pieces;
    if (call->plain) {
        pieces = plain_memory_of(call->plain, &call->call, false, call->pieces);
        event.memory = &pieces.memory;
        event.packed = NULL;
    }
    player_send(player, &event);
}

void begin_late(struct player *player, struct played_thread *thread)
{
    struct process_facts facts = {PROCESS_FOUND, thread->thread.pid, thread->parent,
                                  buffer_text(&thread->arguments), thread->arguments.length};
    thread->has_begun = true;
    player_send(player, &(struct event){EVENT_THREAD_BEGIN, player->time, &thread->thread,
                                        .begin.origin = THREAD_ATTACHED});
    if (facts.arguments_size)
        player_send(player, &(struct event){EVENT_PROCESS, player->time, .process = &facts});
}

void announce_thread(struct player *player, struct played_thread *thread)
{
    thread->is_under_way = true;
    if (player->is_silent)
        return;
    if (!thread->has_begun)
        begin_late(player, thread);
    while (thread->sent_depth < thread->depth) {
        struct played_call *call = thread->calls.items[thread->sent_depth++];
        call->call.outcome = CALL_RUNNING;
        call->call.already_running = true;
        if (!player->audience->takes_whole_calls && call->call.start < player->time) {
            call->call.start = player->time;
            call->overhead = thread->thread.overhead;
        }
        send_call(player, EVENT_CALL_ENTER, call->call.start, thread, call);
    }
}

bool play_thread(struct player *player, const struct stored_thread *stored)
{
    uint32_t index = stored->thread.index;
    if (index >= THREAD_INDEX_LIMIT)
        return false;
    if (stored->is_stranger) {
        struct address_space *space = player->stranger.space;
        player->stranger = stored->thread;
        player->stranger.space = space ? space : restored_space_create();
        restored_space_set_program(player->stranger.space, stored->program);
        return true;
    }
    struct played_thread **slot = vec_slot(&player->threads, index);
    if (*slot && (*slot)->is_passing && !(*slot)->depth)
        drop_thread(player, *slot);
    if (!*slot) {
        *slot = NEW(struct played_thread);
        (*slot)->thread = stored->thread;
        (*slot)->is_passing = (*slot)->has_begun = stored->is_passing;
    }
    struct played_thread *thread = *slot;
    if (thread->has_begun && thread->thread.pid != stored->thread.pid)
        return false;
    /* The new space first: views tell spaces apart by their addresses. */
    struct played_space *space = share_space(player, stored->space);
    release_space(player, thread->space);
    thread->space = space;
    thread->thread = stored->thread;
    thread->thread.space = space->space;
    thread->parent = stored->parent;
    thread->arguments.length = 0;
    buffer_add_bytes(&thread->arguments, stored->arguments, stored->arguments_size);
    if (stored->program)
        restored_space_set_program(space->space, stored->program);
    if (stored->is_under_way)
        announce_thread(player, thread);
    return true;
}

void play_place(struct player *player, const struct stored_place *stored)
{
    const struct played_space *space = map_get(&player->spaces, stored->space);
    if (space)
        restored_space_add(space->space, &stored->place);
}

void end_calls(struct player *player, struct played_thread *thread, uint64_t time)
{
    while (thread->sent_depth) {
        struct played_call *call = thread->calls.items[--thread->sent_depth];
        call->call.outcome = CALL_DETACHED;
        call->call.duration =
            excess(excess(time, call->call.start), thread->thread.overhead - call->overhead);
        send_call(player, EVENT_CALL_EXIT, time, thread, call);
    }
}

void drop_thread(struct player *player, struct played_thread *thread)
{
    player->threads.items[thread->thread.index] = NULL;
    if (player->current == thread)
        player->current = NULL;
    release_space(player, thread->space);
    forget_paths(thread);
    vec_for_each (call, &thread->calls)
        free(*call);
    vec_deinit(&thread->calls);
    buffer_deinit(&thread->arguments);
    free(thread);
}

void drop_threads(struct player *player)
{
    vec_for_each (thread, &player->threads)
        if (*thread)
            drop_thread(player, *thread);
    map_for_each (entry, &player->aside)
        vec_push(&player->lost, entry->value);
    map_deinit(&player->aside);
}

static void place_innermost(struct played_thread *thread, struct played_call *call)
{
    call->call.depth = (uint32_t)thread->depth;
    call->call.parent = thread->depth ? &thread->calls.items[thread->depth - 1]->call : NULL;
    thread->depth++;
}

/* NULL if the calls nest too deeply. */
struct played_call *push_call(struct played_thread *thread, const struct stored_entry *entry)
{
    if (thread->depth == thread->calls.count) {
        if (thread->depth == DEPTH_LIMIT)
            return NULL;
        vec_push(&thread->calls, NULL);
    }
    struct played_call **slot = &thread->calls.items[thread->depth];
    struct played_call *call = *slot ? *slot : (*slot = NEW(struct played_call));
    memcpy(&call->call, &entry->call, offsetof(struct call, words.floats));
    call->entry = entry;
    call->plain = entry->plain;
    call->pieces = (struct cursor){0};
    place_innermost(thread, call);
    return call;
}

bool play_running(struct player *player, struct played_thread *thread,
                  const struct stored_running *stored)
{
    const struct stored_entry *entry =
        unpacker_shared(&player->unpacker, stored->entry, &stored_entry_type);
    if (!entry || stored->depth > thread->depth)
        return false;
    bool is_new = stored->depth == thread->depth;
    struct played_call *call =
        is_new ? push_call(thread, entry) : thread->calls.items[stored->depth];
    if (!call)
        return false;
    if (is_new) {
        call->call.start = stored->start;
        call->overhead = stored->overhead;
    }
    call->entry = entry;
    call->stack = stored->stack;
    call->pieces = stored->pieces;
    for (size_t i = 0; i < stored->integer_count && i < CALL_INTEGER_WORDS; i++)
        call->call.words.integers[i] = stored->integers[i];
    announce_thread(player, thread);
    return true;
}

bool play_set_aside(struct player *player, struct played_thread *thread,
                    const struct stored_running *stored)
{
    if (!thread->depth || map_get(&player->aside, stored->id))
        return false;
    announce_thread(player, thread);
    struct played_call *call = thread->calls.items[--thread->depth];
    if (player->is_silent)
        return true;
    thread->sent_depth = thread->depth;
    thread->calls.items[thread->depth] = NULL;
    map_put(&player->aside, stored->id, call);
    send_call(player, EVENT_CALL_SET_ASIDE, player->time, thread, call);
    return true;
}

/* One that the audience has not seen leave is new to it. */
bool play_taken_up(struct player *player, struct played_thread *thread,
                   const struct stored_running *stored)
{
    if (stored->depth != thread->depth)
        return false;
    announce_thread(player, thread);
    struct played_call *call = map_remove(&player->aside, stored->id);
    if (call) {
        free(*vec_slot(&thread->calls, thread->depth));
        thread->calls.items[thread->depth] = call;
        place_innermost(thread, call);
        thread->sent_depth = thread->depth;
        call->entry = NULL;
        call->stack = NULL;
        call->pieces = (struct cursor){0};
        send_call(player, EVENT_CALL_TAKEN_UP, player->time, thread, call);
    }
    return play_running(player, thread, stored);
}
