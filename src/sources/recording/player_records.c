/* From the records of a block to events. */
#include "model/happening.h"
#include "model/transfer.h"
#include "sources/recording/memory_tape.h"
#include "sources/recording/plain_calls.h"
#include "sources/recording/player_parts.h"
#include "sources/recording/stored_facts.h"

static inline void send_half(struct player *player, enum event_type type,
                             const struct played_thread *thread, const struct played_call *call,
                             const struct packed_call *packed, struct cursor pieces)
{
    struct audience *audience = player->audience;
    if (!(audience->events & EVENT_BIT(type)))
        return;
    struct taped_memory taped;
    struct plain_memory plain;
    struct event event;
    call_event_init(&event, type, player->time, &thread->thread, &call->call);
    event.memory = &memory_nothing;
    event.stack = player->extras.stack;
    event.packed = packed;
    if (call->plain) {
        plain = plain_memory_of(call->plain, &call->call, type == EVENT_CALL_EXIT, pieces);
        event.memory = &plain.memory;
        event.packed = NULL;
    } else if (player->extras.tape.left) {
        taped = taped_memory_of(player->extras.tape);
        event.memory = &taped.memory;
    }
    sink_send(audience->sink, &event);
}

/* Each word comes less the last in its place. That is in an object of the unpacker's own making. */
static inline void take_words(struct cursor *in, const uint64_t *last, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)last)[i] += unfold_sign(varint_take(in));
}

static inline bool play_entry(struct player *player, struct played_thread *thread, uint64_t shape,
                              uint64_t start)
{
    const struct stored_entry *entry =
        unpacker_shared(&player->unpacker, shape, &stored_entry_type);
    struct cursor *in = &player->unpacker.block, pieces = {0};
    if (entry && entry->plain) {
        take_words(in, entry->call.words.integers, entry->plain->word_count);
        if (entry->plain->has_pieces_at_entry)
            pieces = plain_take_pieces(in, entry->plain, false);
    }
    struct played_call *call = entry && !in->failed ? push_call(thread, entry) : NULL;
    if (!call)
        return false;
    call->pieces = pieces;
    call->call.start = player->time + start;
    call->overhead = thread->thread.overhead;
    call->stack = player->extras.stack;
    if (!player->is_silent) {
        thread->sent_depth++;
        send_half(player, EVENT_CALL_ENTER, thread, call, &entry->packed, pieces);
    }
    return true;
}

static inline bool play_exit(struct player *player, struct played_thread *thread, uint64_t shape,
                             uint64_t start, uint64_t duration)
{
    const struct stored_exit *exit = unpacker_shared(&player->unpacker, shape, &stored_exit_type);
    if (!exit || !thread->depth)
        return false;
    struct played_call *played = thread->calls.items[thread->depth - 1];
    struct cursor *in = &player->unpacker.block, pieces = {0};
    if (played->plain && exit->outcome == CALL_RETURNED) {
        take_words(in, &exit->result, played->plain->prototype.result.form != PLAIN_VOID);
        if (played->plain->has_pieces_at_exit)
            pieces = plain_take_pieces(in, played->plain, true);
    }
    if (in->failed)
        return false;
    thread->depth--;
    struct call *call = &played->call;
    call->start += start;
    call->duration =
        duration + player->time - call->start - (thread->thread.overhead - played->overhead);
    if ((int64_t)call->duration < 0) /* its start was moved */
        call->duration = 0;
    call->outcome = exit->outcome;
    call->error = exit->error;
    call->tampered = exit->tampered;
    call->words.results[0] = exit->result;
    if (!player->is_silent) {
        thread->sent_depth--;
        send_half(player, EVENT_CALL_EXIT, thread, played, &exit->packed, pieces);
    }
    return true;
}

static inline enum record_result play_call(struct player *player, uint64_t head, struct cursor *in,
                                           uint64_t deadline)
{
    struct played_thread *thread = player->current;
    bool is_exit = head & RECORD_EXIT;
    uint64_t time = player->time + unfold_sign(varint_take(in));
    uint64_t overhead = unfold_sign(varint_take(in)), start = unfold_sign(varint_take(in));
    uint64_t duration = is_exit ? unfold_sign(varint_take(in)) : 0;
    if (in->failed || !thread)
        return RECORD_DAMAGED;
    if (time >= deadline)
        return RECORD_TOO_LATE;
    if (!thread->has_begun || thread->sent_depth < thread->depth)
        announce_thread(player, thread);
    player->time = time;
    thread->thread.overhead += overhead;
    bool is_sound = is_exit ? play_exit(player, thread, head >> RECORD_FORM_BITS, start, duration)
                            : play_entry(player, thread, head >> RECORD_FORM_BITS, start);
    player->extras = (struct stored_extras){0};
    return is_sound ? RECORD_PLAYED : RECORD_DAMAGED;
}

static void send_if_admitted(struct player *player, const struct event *event)
{
    struct audience *audience = player->audience;
    if (!player->is_silent && (!audience->admits || audience->admits(audience, event)))
        player_send(player, event);
}

static bool play_begin(struct player *player, struct played_thread *thread,
                       const struct event *event)
{
    if (thread->has_begun || thread->depth)
        return false;
    thread->is_under_way = true;
    thread->has_begun = !player->is_silent;
    send_if_admitted(player, event);
    return true;
}

/* A transfer is told just before the exit of the innermost call. */
static bool play_transfer(struct player *player, const struct played_thread *thread,
                          const struct event *event)
{
    struct moved_bytes moved = *event->moved;
    if (!thread->depth || !moved.call)
        return false;
    struct call call = thread->calls.items[thread->depth - 1]->call;
    call.duration = moved.call->duration;
    call.error = moved.call->error;
    moved.call = &call;
    send_if_admitted(player,
                     &(struct event){EVENT_TRANSFER, event->time, event->thread, .moved = &moved});
    return true;
}

static bool play_event(struct player *player, const struct stored_event *kind,
                       struct played_thread *thread, bool is_stranger, struct cursor body)
{
    struct event event = {(enum event_type)(kind - stored_events), player->time,
                          thread        ? &thread->thread
                          : is_stranger ? &player->stranger
                                        : NULL};
    bool suits = thread        ? kind->thread != WITHOUT_THREAD
                 : is_stranger ? kind->thread >= OF_ANY_THREAD && player->stranger.space
                               : kind->thread == WITHOUT_THREAD || kind->thread == MAYBE_OF_THREAD;
    unsigned wanted = THREAD_EVENTS | (player->is_silent ? 0 : player->audience->events);
    if (!suits || !(wanted & EVENT_BIT(event.type)))
        return suits;
    if (!unpacker_fill(&player->unpacker, body, kind->fields, &event))
        return false;
    if (event.type == EVENT_THREAD_BEGIN)
        return thread && play_begin(player, thread, &event);
    if (thread)
        announce_thread(player, thread);
    if (event.type == EVENT_TRANSFER)
        return thread && play_transfer(player, thread, &event);
    if (event.type == EVENT_COUNTED && event.counted.place) {
        if (thread)
            play_counts_by_path(player, thread, &event);
        return thread;
    }
    if (event.type == EVENT_HAPPENING)
        event.thread = event.happening->thread;
    if (event.type == EVENT_THREAD_END && thread)
        end_calls(player, thread, event.time);
    send_if_admitted(player, &event);
    if (event.type == EVENT_THREAD_END && thread)
        drop_thread(player, thread);
    return true;
}

static bool take_thread(struct player *player, struct played_thread *thread UNUSED,
                        const void *stored)
{
    return play_thread(player, stored);
}

static bool take_place(struct player *player, struct played_thread *thread UNUSED,
                       const void *stored)
{
    play_place(player, stored);
    return true;
}

static bool take_extras(struct player *player, struct played_thread *thread UNUSED,
                        const void *stored)
{
    player->extras = *(const struct stored_extras *)stored;
    return true;
}

static bool take_cue(struct player *player, struct played_thread *thread UNUSED, const void *stored)
{
    player->cue = ((const struct stored_cue *)stored)->cue;
    return true;
}

static bool take_running(struct player *player, struct played_thread *thread, const void *stored)
{
    return thread && play_running(player, thread, stored);
}

static bool take_set_aside(struct player *player, struct played_thread *thread, const void *stored)
{
    return thread && play_set_aside(player, thread, stored);
}

static bool take_taken_up(struct player *player, struct played_thread *thread, const void *stored)
{
    return thread && play_taken_up(player, thread, stored);
}

static bool take_path(struct player *player UNUSED, struct played_thread *thread,
                      const void *stored)
{
    return thread && play_path(thread, stored);
}

/* The named records that are not events. */
static const struct own_record {
    const char *name;
    const struct stored_type *type;
    bool (*take)(struct player *player, struct played_thread *thread, const void *stored);
    bool is_state; /* it says how things are, and so has no time */
} own_records[] = {
    {"thread", &stored_thread_type, take_thread, true},
    {"place", &stored_place_type, take_place, true},
    {"running", &stored_running_type, take_running, true},
    {"path", &counted_type, take_path, true},
    {"probe", &stored_probe_type, NULL, true}, /* reading it is enough */
    {"extras", &stored_extras_type, take_extras},
    {"set_aside", &stored_running_type, take_set_aside},
    {"taken_up", &stored_running_type, take_taken_up},
    {"cue", &stored_cue_type, take_cue},
};

/* With neither of its two, the record is from a later release. */
struct meaning {
    const struct own_record *own;
    const struct stored_event *event;
};

static struct meaning meaning_of(struct block_string *name)
{
    enum {
        UNKNOWN = 1,
        FIRST_OWN,
        FIRST_EVENT = FIRST_OWN + COUNT_OF(own_records)
    };
    for (unsigned i = 0; !name->meaning && i < COUNT_OF(own_records); i++)
        if (strcmp(own_records[i].name, name->text) == 0)
            name->meaning = FIRST_OWN + i;
    for (unsigned i = 0; !name->meaning && i < stored_event_count; i++)
        if (stored_events[i].name && strcmp(stored_events[i].name, name->text) == 0)
            name->meaning = FIRST_EVENT + i;
    name->meaning = name->meaning ? name->meaning : UNKNOWN;
    if (name->meaning >= FIRST_EVENT)
        return (struct meaning){.event = &stored_events[name->meaning - FIRST_EVENT]};
    return (struct meaning){name->meaning == UNKNOWN ? NULL
                                                     : &own_records[name->meaning - FIRST_OWN]};
}

/* `only` is NULL, or else the one cue that may be played beside records of state. */
static enum record_result play_named(struct player *player, struct meaning meaning,
                                     struct cursor body, uint64_t deadline, const enum cue *only)
{
    uint64_t time = player->time + unfold_sign(varint_take(&body)), whose = varint_take(&body);
    struct played_thread *thread = played_thread_at(player, whose - OF_FIRST_THREAD);
    uint64_t overhead = whose >= OF_FIRST_THREAD ? unfold_sign(varint_take(&body)) : 0;
    const struct own_record *own = meaning.own;
    const void *stored = own ? unpacker_read(&player->unpacker, body, own->type) : NULL;
    if (body.failed || (whose >= OF_FIRST_THREAD && !thread) || (own && !stored))
        return RECORD_DAMAGED;
    bool is_cue = own && own->take == take_cue;
    bool is_due =
        only ? is_cue && ((const struct stored_cue *)stored)->cue == *only : time < deadline;
    if (!is_due && !(own && own->is_state))
        return RECORD_TOO_LATE;
    player->time = time;
    if (thread)
        thread->thread.overhead += overhead;
    if (own ? own->take && !own->take(player, thread, stored)
            : meaning.event &&
                  !play_event(player, meaning.event, thread, whose == OF_STRANGER, body))
        return RECORD_DAMAGED;
    return is_cue ? RECORD_WAS_CUE : RECORD_PLAYED;
}

static enum record_result play_sized(struct player *player, uint64_t head, uint64_t deadline,
                                     const enum cue *only)
{
    struct cursor body;
    struct block_string *name =
        unpacker_take_record(&player->unpacker, head >> RECORD_FORM_BITS, &body);
    if (player->unpacker.failed)
        return RECORD_DAMAGED;
    return name ? play_named(player, meaning_of(name), body, deadline, only) : RECORD_PLAYED;
}

enum record_result play_records(struct player *player, uint64_t deadline)
{
    struct cursor *in = &player->unpacker.block;
    enum record_result result = RECORD_PLAYED;
    while (in->left && result == RECORD_PLAYED && !player->is_interrupted) {
        struct cursor before = *in;
        uint64_t head = varint_take(in);
        enum record_form form = head & ((1 << RECORD_FORM_BITS) - 1);
        if (form == RECORD_SWITCH)
            player->current = played_thread_at(player, head >> RECORD_FORM_BITS);
        else if (form == RECORD_SIZED)
            result = play_sized(player, head, deadline, NULL);
        else
            result = play_call(player, head, in, deadline);
        if (result == RECORD_TOO_LATE)
            *in = before;
    }
    return result;
}

enum record_result play_if_cue(struct player *player, enum cue cue)
{
    struct cursor *in = &player->unpacker.block, before = *in;
    uint64_t head = varint_take(in);
    enum record_result result = (head & ((1 << RECORD_FORM_BITS) - 1)) == RECORD_SIZED
                                    ? play_sized(player, head, 0, &cue)
                                    : RECORD_TOO_LATE;
    if (result == RECORD_TOO_LATE)
        *in = before;
    return result;
}
