/* The descriptions of locations, stacks and portraits. */
#include "sources/recording/stored.h"

#include "sources/facts/portrait.h"
#include "sources/recording/stored_facts.h"
#include "sources/recording/unpacker.h"
#include "symbols/unwind/stack.h"

#define T struct address_range
STORED_TYPE(range_type, FIELDS(NUMBER("start", start), NUMBER("end", end)));
#undef T

#define T enum language
static const struct stored_word languages[] = {
    {"native", LANGUAGE_NATIVE},         {"python", LANGUAGE_PYTHON}, {"java", LANGUAGE_JAVA},
    {"javascript", LANGUAGE_JAVASCRIPT}, {"go", LANGUAGE_GO},         {0}};
#undef T

#define T struct source_frame
static STORED_TYPE(source_frame_type,
                   FIELDS(NAME("function", function, 0), NAME("label", label, NEVER_ABSENT),
                          NAME("file", file, 0), NUMBER("line", line),
                          NUMBER("inlined", is_inlined)));
#undef T

#define T struct stored_source
STORED_TYPE(stored_source_type,
            FIELDS(NUMBER("location", location),
                   LIST("frames", frames, frame_count, STORED_STRUCT, .type = &source_frame_type)));
#undef T

static uint64_t identify_location(const void *object)
{
    return ((const struct location *)object)->id;
}

static void store_location(const void *object, void *stored)
{
    *(struct location_copy *)stored = location_copy_of(object);
}

static const void *restore_location(struct unpacker *unpacker, void *stored)
{
    struct location_copy *copy = stored;
    const struct location *location = map_get(&unpacker->locations, copy->location.id);
    const struct stored_source *source = map_get(&unpacker->sources, copy->location.id);
    if (location)
        return location;
    if (source) {
        copy->source = source->frames;
        copy->source_count = source->frame_count;
    }
    location = location_restore(copy, unpacker->lacks_sources);
    map_put(&unpacker->locations, copy->location.id, (void *)location);
    return location;
}

#define T struct location_copy /* with struct location, whose `file` is known by its path */
STORED_TYPE(location_type,
            FIELDS(NUMBER("id", location.id), ENUM("language", location.language, languages),
                   NAME("symbol", location.symbol, 0), NAME("function", location.function, 0),
                   NUMBER("offset", location.offset), NAME("label", location.label, NEVER_ABSENT),
                   NAME("object", location.object, 0), NUMBER("address", location.address),
                   NAME("path", path, 0), NAME("build_id", build_id, 0),
                   NUMBER("return", is_return_address), NAME("called_import", called_import, 0),
                   LIST("source", source, source_count, STORED_STRUCT, .type = &source_frame_type)),
            identify_location, store_location, restore_location);
#undef T

#define T struct stored_place /* with struct place and struct code_extent */
STORED_TYPE(stored_place_type,
            FIELDS(NUMBER("space", space), NUMBER("address", place.address),
                   NUMBER("return", place.is_return_address),
                   SHARED("location", place.location, location_type, NEVER_ABSENT),
                   STRUCT("function", place.extent.function, range_type),
                   NUMBER("in_program", place.extent.is_in_program)));
#undef T

#define T struct frame
static STORED_TYPE(frame_type,
                   FIELDS(SHARED("location", location, location_type, NEVER_ABSENT),
                          NUMBER("pc", pc), NUMBER("sp", sp), NUMBER("return", is_return_address),
                          NUMBER("signal_return", is_signal_return),
                          NUMBER("machinery", is_machinery)));
#undef T

#define T enum unwind_end
static const struct stored_word unwind_ends[] = {{"no_rule", UNWIND_NO_RULE},
                                                 {"complete", UNWIND_COMPLETE},
                                                 {"too_deep", UNWIND_TOO_DEEP},
                                                 {"unreadable", UNWIND_UNREADABLE},
                                                 {"corrupt", UNWIND_CORRUPT},
                                                 {"torn", UNWIND_TORN},
                                                 {0}};
#undef T

static uint64_t identify_stack(const void *object)
{
    const struct stack *stack = object;
    uint64_t hash = (uint64_t)stack->end << 1 | stack->waits_for_lock;
    vec_for_each (frame, &stack->frames) {
        uint64_t chained[] = {hash, frame->location->id, frame->pc, frame->sp};
        hash = hash_bytes(chained, sizeof chained);
    }
    return hash;
}

#define T struct stack
STORED_TYPE(stack_type,
            FIELDS(VECTOR("frames", frames, STORED_STRUCT, .type = &frame_type),
                   ENUM("end", end, unwind_ends), NUMBER("waits_for_lock", waits_for_lock)),
            .identity = identify_stack);
#undef T

#define T struct thread_facts
static STORED_TYPE(thread_facts_type,
                   FIELDS(NAME("name", name, 0), NAME("holds", holds, OWN_WORDS),
                          NUMBER("task", task_id), NAME("wait_kind", wait.kind, 0),
                          NAME("wait_description", wait.description, 0),
                          NUMBER("wait_address", wait.address),
                          NUMBER("wait_holder", wait.holder_id),
                          NUMBER("wait_timeout", wait.has_timeout)));
#undef T

#define T enum blocker_kind
static const struct stored_word blocker_kinds[] = {{"none", BLOCKER_NONE},
                                                   {"mutex", BLOCKER_MUTEX},
                                                   {"join", BLOCKER_JOIN},
                                                   {"runtime", BLOCKER_RUNTIME},
                                                   {0}};
#undef T

#define T struct blocker
static STORED_TYPE(blocker_type,
                   FIELDS(ENUM("kind", kind, blocker_kinds), NUMBER("address", address),
                          SHARED("variable", variable, location_type, 0),
                          NUMBER("holder", holder_id), NUMBER("timeout", has_timeout),
                          NUMBER("certain", is_certain)));
#undef T

#define T struct runtime_task /* its `turn` is only for the sampler */
static STORED_TYPE(task_type,
                   FIELDS(NAME("kind", kind, NEVER_ABSENT | OWN_WORDS), NUMBER("id", id),
                          NAME("name", name, 0), NAME("state", state, OWN_WORDS),
                          NAME("wait_reason", wait_reason, 0), NUMBER("thread", thread_id),
                          SHARED("creator", creator, location_type, 0),
                          STRUCT("stack", stack, stack_type)));
#undef T

static const void *check_portrait(struct unpacker *unpacker UNUSED, void *stored)
{
    const struct thread_portrait *portrait = stored;
    enum blocker_kind kind = portrait->blocker.kind;
    vec_for_each (task, &portrait->tasks)
        if (strpbrk(task->kind, "\"\\"))
            return NULL;
    bool is_whole = kind == BLOCKER_MUTEX ? portrait->blocker.variable != NULL
                    : kind == BLOCKER_RUNTIME
                        ? portrait->facts.wait.kind && portrait->facts.wait.description
                        : true;
    return is_whole ? portrait : NULL;
}

#define T struct thread_portrait
STORED_TYPE(
    portrait_type,
    FIELDS(NUMBER("own_id", own_id), NUMBER("state", state), NAME("syscall", syscall, OWN_WORDS),
           STRUCT("user", user, stack_type), STRUCT("facts", facts, thread_facts_type),
           STRUCT("blocker", blocker, blocker_type),
           VECTOR("kernel_frames", kernel_frames, STORED_NAME, .flags = NEVER_ABSENT | OWN_WORDS),
           VECTOR("tasks", tasks, STORED_STRUCT, .type = &task_type)),
    .restore = check_portrait);
#undef T
