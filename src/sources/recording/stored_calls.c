/* The descriptions of threads and calls. */
#include "sources/recording/stored.h"

#include "sources/recording/plain_calls.h"
#include "sources/recording/unpacker.h"

/* `space` is in the next; only sources use `first_sp` and `stops`, and strace `last_syscall`. */
#define T struct thread
STORED_TYPE(thread_type, FIELDS(NUMBER("index", index), NUMBER("pid", pid), NUMBER("tid", tid),
                                NAME("comm", comm, NEVER_ABSENT), ABI("abi", abi),
                                NUMBER("overhead", overhead), NUMBER("cpu_time", cpu_time)));
#undef T

#define T struct stored_thread
STORED_TYPE(stored_thread_type,
            FIELDS(STRUCT("thread", thread, thread_type), NUMBER("space", space),
                   NAME("program", program, 0), NUMBER("parent", parent),
                   BYTES("arguments", arguments, arguments_size), NUMBER("under_way", is_under_way),
                   NUMBER("stranger", is_stranger), NUMBER("passing", is_passing)));
#undef T

#define T enum call_kind
static const struct stored_word call_kinds[] = {
    {"function", CALL_FUNCTION}, {"syscall", CALL_SYSCALL},
    {"libcall", CALL_LIBCALL},   {"usdt", CALL_USDT},
    {"span", CALL_SPAN},         {"kfunc", CALL_KFUNC},
    {"event", CALL_EVENT},       {0}};
#undef T

static uint64_t identify_callee(const void *object)
{
    return ((const struct callee *)object)->id;
}

static const void *restore_callee(struct unpacker *unpacker, void *stored)
{
    const struct callee *read = stored;
    struct callee *callee = map_get(&unpacker->callees, read->id);
    if (callee)
        return callee;
    bool is_syscall = read->kind == CALL_SYSCALL;
    callee = callee_create(read->kind, is_syscall ? printable_name(read->name) : read->name,
                           read->object, read->abi);
    callee->symbol = read->symbol;
    callee->number = read->number;
    callee->purpose = read->purpose;
    callee->is_go = read->is_go;
    callee->home = read->home;
    callee->definer = read->definer;
    callee->provider = read->provider;
    map_put(&unpacker->callees, read->id, callee);
    if (unpacker->met_callee)
        unpacker->met_callee(unpacker, callee);
    return callee;
}

#define T struct object_names
static STORED_TYPE(object_names_type, FIELDS(NAME("path", path, 0), NAME("link", link, 0)));
#undef T

/*
 * Only a live trace has a use for the `signature`, `plans`, `plan_count`, `is_entry_only`,
 * `has_stacks`, `takes_variables` and `measures_result`.
 */
#define T struct callee
STORED_TYPE(callee_type,
            FIELDS(NUMBER("id", id), ENUM("kind", kind, call_kinds),
                   NAME("name", name, NEVER_ABSENT), NAME("symbol", symbol, 0),
                   NAME("object", object, NEVER_ABSENT), ABI("abi", abi), NUMBER("number", number),
                   NAME("purpose", purpose, 0), NUMBER("go", is_go),
                   STRUCT("home", home, object_names_type),
                   STRUCT("definer", definer, object_names_type), NAME("provider", provider, 0)),
            .identity = identify_callee, .restore = restore_callee);
#undef T

#define T struct packed_call /* the replay sets the `string_limit` */
STORED_TYPE(packed_type, FIELDS(BYTES("values", values.at, values.left),
                                BYTES("operands", operands.at, operands.left)));
#undef T

static const uint32_t *string_limit_of(const struct unpacker *unpacker)
{
    return unpacker->cuts_strings ? &unpacker->string_limit : NULL;
}

static const void *restore_entry(struct unpacker *unpacker, void *stored)
{
    struct stored_entry *entry = stored;
    entry->packed.string_limit = string_limit_of(unpacker);
    for (size_t i = 0; i < entry->integer_count && i < CALL_INTEGER_WORDS; i++)
        entry->call.words.integers[i] = entry->integers[i];
    struct callee *callee = (struct callee *)entry->call.callee; /* restore_callee made it */
    if (!entry->plain)
        return call_kind_is_timed(callee->kind) ? entry : NULL;
    if (!callee_is_function(callee) || callee->abi->word_size != sizeof(uint64_t))
        return NULL;
    callee->signature = &entry->plain->signature;
    return entry;
}

/*
 * The `parent` and `depth` follow from the order of the records, which have the `start` and
 * `duration`. The exit has the `outcome`, `error` and `tampered`, and a sieve sets `is_unwanted`.
 * Only the decoders use `is_subcall`, and only the strace link `lost_result`.
 */
#define T struct stored_entry /* with struct call */
STORED_TYPE(stored_entry_type,
            FIELDS(SHARED("callee", call.callee, callee_type, NEVER_ABSENT),
                   NUMBER("caller", call.caller), NUMBER("stack_args", call.words.stack_args),
                   LIST("integers", integers, integer_count, STORED_UNSIGNED),
                   NUMBER("at_stop", call.entered_at_stop),
                   NUMBER("already_running", call.already_running),
                   STRUCT("packed", packed, packed_type),
                   SHARED("plain", plain, plain_function_type, 0)),
            .restore = restore_entry);
#undef T

#define T enum call_outcome /* no exit is CALL_RUNNING */
static const struct stored_word outcomes[] = {{"returned", CALL_RETURNED},
                                              {"unwound", CALL_UNWOUND},
                                              {"died", CALL_DIED},
                                              {"detached", CALL_DETACHED},
                                              {0}};
#undef T

#define T enum tamper_effect
static const struct stored_word tamperings[] = {
    {"result", TAMPER_RESULT}, {"poked", TAMPER_POKED}, {"delayed", TAMPER_DELAYED}, {0}};
#undef T

static const void *restore_exit(struct unpacker *unpacker, void *stored)
{
    struct stored_exit *exit = stored;
    exit->packed.string_limit = string_limit_of(unpacker);
    return exit;
}

#define T struct stored_exit
STORED_TYPE(stored_exit_type,
            FIELDS(ENUM("outcome", outcome, outcomes), NUMBER("error", error),
                   BITS("tampered", tampered, tamperings), NUMBER("result", result),
                   STRUCT("packed", packed, packed_type)),
            .restore = restore_exit);
#undef T

#define T struct stored_extras
STORED_TYPE(stored_extras_type,
            FIELDS(SHARED("stack", stack, stack_type, 0), BYTES("tape", tape.at, tape.left)));
#undef T

#define T struct stored_running
STORED_TYPE(stored_running_type,
            FIELDS(NUMBER("entry", entry), NUMBER("start", start), NUMBER("overhead", overhead),
                   SHARED("stack", stack, stack_type, 0), NUMBER("depth", depth), NUMBER("id", id),
                   LIST("integers", integers, integer_count, STORED_UNSIGNED),
                   BYTES("pieces", pieces.at, pieces.left)));
#undef T

#define T struct stored_probe
STORED_TYPE(stored_probe_type, FIELDS(SHARED("callee", callee, callee_type, NEVER_ABSENT)));
#undef T

#define T enum cue
static const struct stored_word cues[] = {{"other", CUE_OTHER},
                                          {"start", CUE_START},
                                          {"measured", CUE_MEASURED},
                                          {"report", CUE_REPORT},
                                          {"signal", CUE_SIGNAL},
                                          {"asked", CUE_ASKED},
                                          {"answered", CUE_ANSWERED},
                                          {"stop", CUE_STOP},
                                          {"last_report", CUE_LAST_REPORT},
                                          {0}};
#undef T

#define T struct stored_cue
STORED_TYPE(stored_cue_type, FIELDS(ENUM("cue", cue, cues)));
#undef T
