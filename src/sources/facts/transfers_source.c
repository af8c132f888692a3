/* Tells what each call moved, how much of that came from a disk, and what the devices did. */
#include "base/clock.h"
#include "sources/facts/disk_reads.h"
#include "sources/facts/transfers.h"
#include "sources/source.h"

#define SETTLING_PERIOD (5 * NS_PER_MS)

enum {
    TIME_PER_SETTLING_TIME = 50
};

struct reader {
    const struct thread *thread; /* NULL for a free slot */
    struct disk_reads reads;
};

struct transfer_teller {
    struct source source;
    struct sink sink;
    struct transfer_listener listener;
    struct sink *events;
    struct transfers *transfers;
    bool follows_calls, follows_devices, is_stopped;
    VEC(struct reader) readers; /* by thread index */
    uint64_t next_settling;
    uint64_t epoch; /* see channel_describe */
};

static struct transfer_teller *teller_of(struct source *source)
{
    return CONTAINER_OF(source, struct transfer_teller, source);
}

struct settling {
    struct transfer_teller *teller;
    const struct thread *thread;
};

static void tell_fetched(void *context, struct channel *file, uint64_t bytes)
{
    const struct settling *settling = context;
    struct moved_bytes moved = {channel_describe(file, NULL, settling->teller->epoch), bytes};
    sink_send(settling->teller->events,
              &(struct event){EVENT_FETCHED, clock_now(), settling->thread, .moved = &moved});
}

static void settle(struct transfer_teller *teller, struct reader *reader)
{
    disk_reads_settle(&reader->reads, reader->thread->tid, tell_fetched,
                      &(struct settling){teller, reader->thread});
}

static void settle_all(struct transfer_teller *teller)
{
    uint64_t start = clock_now();
    vec_for_each (reader, &teller->readers)
        if (reader->thread && (reader->reads.has_read || reader->reads.reading))
            settle(teller, reader);
    teller->next_settling =
        start + max_u64(SETTLING_PERIOD, TIME_PER_SETTLING_TIME * (clock_now() - start));
}

static struct reader *reader_of(struct transfer_teller *teller, const struct thread *thread,
                                bool is_new)
{
    struct reader *reader = vec_slot(&teller->readers, thread->index);
    if (!reader->thread) {
        reader->thread = thread;
        disk_reads_init(&reader->reads, thread->tid, is_new);
    }
    return reader;
}

static void began(struct transfer_listener *listener, const struct event *entry,
                  struct channel *source)
{
    struct transfer_teller *teller = CONTAINER_OF(listener, struct transfer_teller, listener);
    if (teller->follows_devices)
        disk_reads_begin(&reader_of(teller, entry->thread, false)->reads, source);
}

static void ended(struct transfer_listener *listener, const struct channel_transfer *transfer)
{
    struct transfer_teller *teller = CONTAINER_OF(listener, struct transfer_teller, listener);
    const struct event *exit = transfer->exit;
    if (!teller->follows_devices)
        return;
    struct moved_bytes moved = {channel_describe(transfer->channel, transfer->peer, teller->epoch),
                                transfer->bytes, transfer->direction, exit->call,
                                transfer->continues_call};
    sink_send(teller->events,
              &(struct event){EVENT_TRANSFER, exit->time, exit->thread, .moved = &moved});
    struct reader *reader = reader_of(teller, exit->thread, false);
    if (transfer->direction == TRANSFER_READ &&
        disk_reads_end(&reader->reads, transfer->channel, transfer->bytes, exit->call->duration))
        settle(teller, reader);
}

static void end_reader(struct transfer_teller *teller, struct reader *reader, enum thread_fate fate)
{
    /* The id of one that was superseded is another thread's by now. */
    if (reader->reads.has_exited || fate == THREAD_DETACHED)
        settle(teller, reader);
    disk_reads_deinit(&reader->reads);
    reader->thread = NULL;
}

static void follow_readers(struct transfer_teller *teller, const struct event *event)
{
    const struct thread *thread = event->thread;
    if (event->type == EVENT_IDLE && event->time >= teller->next_settling)
        settle_all(teller);
    else if (event->type == EVENT_THREAD_BEGIN)
        reader_of(teller, thread, event->begin.origin == THREAD_CLONED);
    else if (event->type == EVENT_THREAD_EXITING)
        disk_reads_keep_last(&reader_of(teller, thread, false)->reads, thread->tid);
    else if (event->type == EVENT_THREAD_END)
        end_reader(teller, reader_of(teller, thread, true), event->end.fate);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct transfer_teller *teller = CONTAINER_OF(sink, struct transfer_teller, sink);
    if (EVENT_BIT(event->type) & TRANSFERS_EVENTS)
        sink_send(transfers_sink(teller->transfers), event);
    if (teller->follows_devices && !(EVENT_BIT(event->type) & CALL_EVENTS))
        follow_readers(teller, event);
}

static void prepare(struct source *source UNUSED, struct callee *callee)
{
    transfers_prepare(callee);
}

static void look(struct transfer_teller *teller)
{
    if (!teller->follows_devices || teller->is_stopped)
        return;
    settle_all(teller);
    devices_sample(transfers_devices(teller->transfers));
}

static void measure(struct source *source)
{
    struct transfer_teller *teller = teller_of(source);
    struct transfer_counts counts = transfers_take_counts(teller->transfers);
    look(teller);
    teller->epoch++;
    sink_send(teller->events,
              &(struct event){EVENT_TRANSFERS_COUNTED, clock_now(), .transfer_counts = &counts});
    if (teller->follows_devices)
        devices_tell(transfers_devices(teller->transfers), teller->events, clock_now());
}

static void stop(struct source *source)
{
    look(teller_of(source));
    teller_of(source)->is_stopped = true;
}

static void retune(struct source *source, const struct needs *needs)
{
    struct transfer_teller *teller = teller_of(source);
    bool follows_calls = needs->facts & FACT_TRANSFERS;
    if (follows_calls && !teller->follows_calls)
        transfers_forget(teller->transfers);
    teller->follows_calls = follows_calls;
}

static void destroy(struct source *source)
{
    struct transfer_teller *teller = teller_of(source);
    vec_for_each (reader, &teller->readers)
        if (reader->thread)
            disk_reads_deinit(&reader->reads);
    vec_deinit(&teller->readers);
    transfers_destroy(teller->transfers);
    free(teller);
}

static struct source *create(struct source_context *context, const struct needs *needs,
                             struct error *error UNUSED)
{
    struct transfer_teller *teller = NEW(struct transfer_teller);
    *teller = (struct transfer_teller){
        .source = {.sink = &teller->sink,
                   .events =
                       TRANSFERS_EVENTS | EVENT_BIT(EVENT_THREAD_EXITING) | EVENT_BIT(EVENT_IDLE),
                   .prepare = prepare,
                   .retune = retune,
                   .measure = measure,
                   .stop = stop,
                   .destroy = destroy},
        .sink = {accept_event},
        .listener = {began, ended},
        .events = context->events,
        .transfers = transfers_create(&teller->listener),
        .follows_calls = true,
        .follows_devices = needs->facts & FACT_DEVICES,
    };
    context->descriptor_namer = transfers_namer(teller->transfers);
    if (teller->follows_devices)
        devices_sample(transfers_devices(teller->transfers));
    return &teller->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context)
{
    /* The usage then has the messages. */
    return (needs->facts & FACT_TRANSFERS) && !context->spares_ptrace;
}

static void need_calls(const struct needs *needs, bool is_machine UNUSED, struct call_needs *calls)
{
    if (!(needs->facts & FACT_TRANSFERS))
        return;
    syscall_set_add_if(&calls->syscalls, transfers_need);
    calls->in_order = calls->ignores_other_calls = true;
}

const struct source_type transfers_source = {is_needed, need_calls, create};
