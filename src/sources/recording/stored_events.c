/* Each kind of event: its name in a file, whose it may be, and its fields. */
#include "sources/recording/stored.h"
#include "sources/recording/stored_facts.h"

#define T enum thread_origin
static const struct stored_word origins[] = {
    {"attached", THREAD_ATTACHED}, {"started", THREAD_STARTED}, {"cloned", THREAD_CLONED}, {0}};
#undef T

#define T enum thread_fate
static const struct stored_word fates[] = {{"detached", THREAD_DETACHED},
                                           {"exited", THREAD_EXITED},
                                           {"superseded", THREAD_SUPERSEDED},
                                           {0}};
#undef T

#define T \
    struct frame_registers /* nothing is unwound in a replay: it needs no `known` or `value` */
static STORED_TYPE(registers_type, FIELDS(NUMBER("pc", pc)));
#undef T

/*
 * Every record has the `type`, `time` and `thread`. The `memory` and `callers` have
 * gone into the `stack` and `packed`.
 *
 * A `call` has records of its own, for EVENT_CALL_ENTER, EVENT_CALL_EXIT, EVENT_CALL_SET_ASIDE and
 * EVENT_CALL_TAKEN_UP.
 */
#define T struct event /* with enum event_type */

const struct stored_event stored_events[] = {
    [EVENT_THREAD_BEGIN] = {"begin", OF_BEGUN_THREAD,
                            FIELDS(ENUM("origin", begin.origin, origins),
                                   THREAD("parent", begin.parent),
                                   NUMBER("thread_count", begin.thread_count))},
    [EVENT_THREAD_END] = {"end", OF_BEGUN_THREAD,
                          FIELDS(ENUM("fate", end.fate, fates), NUMBER("status", end.status),
                                 NUMBER("successor", end.successor))},
    [EVENT_EXEC] = {"exec", OF_BEGUN_THREAD},
    [EVENT_PROCESS_ENDING] = {"process_ending", OF_BEGUN_THREAD},
    [EVENT_THREAD_EXITING] = {"thread_exiting", OF_BEGUN_THREAD},
    [EVENT_PROCESS_HELD] = {"process_held", OF_BEGUN_THREAD},
    [EVENT_SIGNAL] = {"signal", OF_BEGUN_THREAD,
                      FIELDS(BLOB("siginfo", signal), NUMBER("fatal", signal_is_fatal),
                             POINTER("registers", registers, registers_type, 0),
                             POINTER("packed", packed, packed_type, NEVER_ABSENT),
                             SHARED("stack", stack, stack_type, 0))},
    [EVENT_GROUP_STOP] = {"group_stop", OF_BEGUN_THREAD,
                          FIELDS(NUMBER("signal", stop_signal),
                                 POINTER("registers", registers, registers_type, 0))},
    [EVENT_SNAPSHOT] = {"snapshot", OF_ANY_THREAD,
                        FIELDS(
                            NUMBER("state", snapshot.state),
                            NUMBER("unstoppable", snapshot.unstoppable),
                            NUMBER("in_syscall", snapshot.in_syscall),
                            NUMBER("syscall", snapshot.syscall_number), /* not its `syscall_args` */
                            POINTER("portrait", snapshot.portrait, portrait_type, 0),
                            SHARED("stack", stack, stack_type, 0))},
    [EVENT_SAMPLE] = {"sample", OF_ANY_THREAD,
                      FIELDS(POINTER("sample", sample, sample_type, NEVER_ABSENT))},
    [EVENT_PAUSE] = {"pause", OF_ANY_THREAD,
                     FIELDS(NUMBER("duration", pause.duration),
                            NUMBER("preempted", pause.was_preempted))},
    [EVENT_HIT] = {"hit", OF_ANY_THREAD, FIELDS(POINTER("hit", hit, hit_type, NEVER_ABSENT))},
    [EVENT_COUNTED] = {"counted", MAYBE_OF_THREAD,
                       FIELDS(STRUCT("counted", counted, counted_type))},
    [EVENT_NOTICE] = {"notice", MAYBE_OF_THREAD, FIELDS(STRING("text", notice, NEVER_ABSENT))},
    [EVENT_IDLE] = {"idle"},
    [EVENT_TRANSFER] = {"transfer", OF_BEGUN_THREAD,
                        FIELDS(POINTER("moved", moved, moved_type, NEVER_ABSENT))},
    [EVENT_FETCHED] = {"fetched", OF_BEGUN_THREAD,
                       FIELDS(POINTER("moved", moved, moved_type, NEVER_ABSENT))},
    [EVENT_HAPPENING] = {"happening", WITHOUT_THREAD, /* it has its own */
                         FIELDS(POINTER("happening", happening, happening_type, NEVER_ABSENT))},
    [EVENT_MAPPINGS] = {"mappings", OF_BEGUN_THREAD,
                        FIELDS(POINTER("mappings", mappings, mappings_type, NEVER_ABSENT))},
    [EVENT_TASK_SAMPLE] = {"task_sample", OF_ANY_THREAD,
                           FIELDS(POINTER("sample", sample, sample_type, NEVER_ABSENT))},
    [EVENT_PROCESS] = {"process", WITHOUT_THREAD,
                       FIELDS(POINTER("process", process, process_type, NEVER_ABSENT))},
    [EVENT_SAMPLED] = {"sampled", WITHOUT_THREAD, FIELDS(NUMBER("time", sampled_time))},
    [EVENT_TRANSFERS_COUNTED] = {"transfers_counted", WITHOUT_THREAD,
                                 FIELDS(POINTER("counts", transfer_counts, transfer_counts_type,
                                                NEVER_ABSENT))},
    [EVENT_DEVICE] = {"device", WITHOUT_THREAD,
                      FIELDS(POINTER("activity", device, device_activity_type, NEVER_ABSENT))},
    [EVENT_DEVICE_USE] = {"device_use", WITHOUT_THREAD,
                          FIELDS(POINTER("use", device_use, device_use_type, NEVER_ABSENT))},
    [EVENT_USAGE] = {"usage", WITHOUT_THREAD,
                     FIELDS(POINTER("usage", usage, usage_type, NEVER_ABSENT))},
    [EVENT_REGIONS] = {"regions", WITHOUT_THREAD,
                       FIELDS(POINTER("regions", regions, regions_type, NEVER_ABSENT))},
};
#undef T

const size_t stored_event_count = COUNT_OF(stored_events);
