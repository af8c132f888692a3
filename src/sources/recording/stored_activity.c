/* The descriptions of samples, hits, counts and happenings. */
#include "model/happening.h"
#include "model/hit.h"
#include "model/process.h"
#include "model/sample.h"
#include "sources/recording/stored.h"
#include "sources/recording/stored_facts.h"

#define T enum activity
static const struct stored_word activities[] = {{"other_wait", ACTIVITY_OTHER_WAIT},
                                                {"user_cpu", ACTIVITY_USER},
                                                {"kernel_cpu", ACTIVITY_KERNEL},
                                                {"xtrace", ACTIVITY_PROBES},
                                                {"unsampled_cpu", ACTIVITY_UNSAMPLED_CPU},
                                                {"run_queue", ACTIVITY_RUN_QUEUE},
                                                {"sleep", ACTIVITY_SLEEP},
                                                {"lock", ACTIVITY_LOCK},
                                                {"disk", ACTIVITY_DISK},
                                                {"network", ACTIVITY_NETWORK},
                                                {"pipe", ACTIVITY_PIPE},
                                                {"device", ACTIVITY_DEVICE},
                                                {"child", ACTIVITY_CHILD},
                                                {"thread", ACTIVITY_THREAD},
                                                {"stopped", ACTIVITY_STOPPED},
                                                {"unseen", ACTIVITY_UNSEEN},
                                                {0}};
#undef T

#define T struct awaited_lock
static STORED_TYPE(awaited_lock_type,
                   FIELDS(NUMBER("address", address), NAME("name", name, 0),
                          NUMBER("holder", holder), NUMBER("timeout", has_timeout)));
#undef T

#define T struct sample
STORED_TYPE(sample_type,
            FIELDS(ENUM("activity", activity, activities), NUMBER("duration", duration),
                   NAME("comm", comm, NEVER_ABSENT),
                   LIST("frames", frames, frame_count, STORED_SHARED, .type = &location_type),
                   NUMBER("truncated", is_truncated), NAME("syscall", syscall, OWN_WORDS),
                   LIST("kernel_frames", kernel_frames, kernel_frame_count, STORED_NAME,
                        .flags = NEVER_ABSENT | OWN_WORDS),
                   STRUCT("lock", lock, awaited_lock_type), NAME("peer", peer, 0),
                   NUMBER("awaits_work", awaits_work), NUMBER("goes_on", goes_on),
                   NUMBER("task", task)));
#undef T

/* A replay shows what was made of a hit, so the `type`, `config`, `occurs` and `format` can go. */
#define T struct kernel_event
static STORED_TYPE(kernel_event_type, FIELDS(NAME("name", name, NEVER_ABSENT | OWN_WORDS)));
#undef T

#define T struct hit /* the `fields` are in its values; `stacks` and `abi` are for sources */
STORED_TYPE(hit_type,
            FIELDS(POINTER("event", event, kernel_event_type, NEVER_ABSENT),
                   NUMBER("processor", processor), NUMBER("pc", pc), NUMBER("address", address),
                   NUMBER("amount", amount), BYTES("values", packed_values.at, packed_values.left),
                   STRING("text", text, 0)));
#undef T

#define T struct counted_place
static STORED_TYPE(counted_place_type,
                   FIELDS(NUMBER("number", number), NUMBER("parent", parent),
                          NUMBER("frame", frame), NUMBER("caller", caller), NUMBER("new", is_new)));
#undef T

#define T struct counted_calls
STORED_TYPE(counted_type,
            FIELDS(SHARED("callee", callee, callee_type, NEVER_ABSENT), NUMBER("amount", amount),
                   NUMBER("time", time), NUMBER("estimate", is_estimate),
                   NUMBER("nested", is_nested), NUMBER("waiting", waiting),
                   POINTER("place", place, counted_place_type, 0)));
#undef T

#define T enum snoop_kind
const struct stored_word snoop_kinds[] = {{"sleep", SNOOP_SLEEP},   {"exec", SNOOP_EXEC},
                                          {"thread", SNOOP_THREAD}, {"signal", SNOOP_SIGNAL},
                                          {"kill", SNOOP_KILL},     {0}};
#undef T

#define T enum recipient_kind
static const struct stored_word recipients[] = {
    {"pidfd", RECIPIENT_PIDFD}, {"process", RECIPIENT_PROCESS}, {"thread", RECIPIENT_THREAD},
    {"group", RECIPIENT_GROUP}, {"all", RECIPIENT_ALL},         {0}};
#undef T

/* A union's members each get room of their own, so that a file cannot mix them. */
struct stored_happening {
    struct happening whole, exec, spawn, signal, kill, sleep;
};

_Static_assert(sizeof(struct stored_happening) <= STORED_SIZE_LIMIT, "it has a `store`");

static struct happening *part_for(struct stored_happening *stored, enum snoop_kind kind)
{
    return kind == SNOOP_EXEC     ? &stored->exec
           : kind == SNOOP_THREAD ? &stored->spawn
           : kind == SNOOP_SIGNAL ? &stored->signal
           : kind == SNOOP_KILL   ? &stored->kill
                                  : &stored->sleep;
}

static void store_happening(const void *object, void *room)
{
    const struct happening *happening = object;
    struct stored_happening *stored = memset(room, 0, sizeof *stored);
    stored->whole = *part_for(stored, happening->kind) = *happening;
}

static const void *restore_happening(struct unpacker *unpacker UNUSED, void *room)
{
    struct stored_happening *stored = room;
    struct happening *part = part_for(stored, stored->whole.kind);
    /* All that comes before the union. */
    memcpy(part, &stored->whole, offsetof(struct happening, exec));
    uint32_t index = part->thread->index;
    return index < THREAD_INDEX_LIMIT || index == UNKNOWN_THREAD_INDEX ? part : NULL;
}

#define T struct stored_happening /* with struct happening */
STORED_TYPE(happening_type,
            FIELDS(ENUM("kind", whole.kind, snoop_kinds), NUMBER("time", whole.time),
                   POINTER("thread", whole.thread, thread_type, NEVER_ABSENT),
                   NUMBER("error", whole.error), NUMBER("parent", exec.exec.parent),
                   STRING("path", exec.exec.path, 0),
                   LIST("arguments", exec.exec.arguments, exec.exec.argument_count, STORED_STRING),
                   NUMBER("more", exec.exec.has_more), NUMBER("tid", spawn.spawn.tid),
                   STRING("routine", spawn.spawn.routine, 0),
                   NUMBER("number", signal.signal.number), NUMBER("sender", signal.signal.sender),
                   STRING("sender_name", signal.signal.sender_name, 0),
                   NUMBER("signal", kill.kill.signal), ENUM("to", kill.kill.to, recipients),
                   NUMBER("id", kill.kill.id), STRING("name", kill.kill.name, 0),
                   NUMBER("sleep", sleep.sleep)),
            .store = store_happening, .restore = restore_happening);
#undef T

#define T enum process_news
static const struct stored_word process_news[] = {
    {"measured", PROCESS_MEASURED}, {"found", PROCESS_FOUND}, {"executed", PROCESS_EXECUTED}, {0}};
#undef T

#define T struct process_facts
STORED_TYPE(process_type,
            FIELDS(ENUM("news", news, process_news), NUMBER("pid", pid), NUMBER("parent", parent),
                   BYTES("arguments", arguments, arguments_size), NUMBER("user_time", user_time),
                   NUMBER("system_time", system_time), NUMBER("peak_rss", peak_rss)));
#undef T
