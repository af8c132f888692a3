#include "sources/recording/recorder_parts.h"

#include "decode/hit_values.h"
#include "model/process.h"

enum {
    BLOCK_SIZE = 1 << 20,
    KEPT_ARGUMENTS_LIMIT = 4096,
    DEEPEST_SNAPSHOT = 1 << 16,
};

static void begin_named(struct recorder *recorder, uint64_t time, uint64_t whose)
{
    struct buffer *body = packer_begin_record(&recorder->packer);
    varint_add(body, fold_sign(time - recorder->time));
    varint_add(body, whose);
    recorder->time = time;
}

void record_fields(struct recorder *recorder, const char *name, uint64_t time,
                   struct recorded_thread *thread, const struct stored_field *fields,
                   const void *object)
{
    struct packer *packer = &recorder->packer;
    begin_named(recorder, time,
                thread ? OF_FIRST_THREAD + (uint64_t)thread->live->index : OF_NO_THREAD);
    if (thread) {
        varint_add(&packer->bodies[0],
                   fold_sign(thread->live->overhead - thread->told.thread.overhead));
        thread->told.thread.overhead = thread->live->overhead;
    }
    packer_add_fields(packer, fields, object);
    packer_end_record(packer, name);
}

static void write_thread(struct recorder *recorder, const struct stored_thread *thread)
{
    record_fields(recorder, "thread", recorder->time, NULL, stored_thread_type.fields, thread);
}

void record_thread(struct recorder *recorder, struct recorded_thread *thread)
{
    thread->told.thread = *thread->live;
    thread->told.space = (uintptr_t)thread->live->space;
    write_thread(recorder, &thread->told);
}

void record_program(struct recorder *recorder, struct recorded_thread *thread)
{
    struct address_space *space = thread->live->space;
    if (!space || address_space_version(space) == thread->program_version)
        return;
    thread->program_version = address_space_version(space);
    if (thread->told.program == address_space_program(space))
        return;
    thread->told.program = address_space_program(space);
    record_thread(recorder, thread);
}

void record_place(struct recorder *recorder, const struct thread *thread, struct place place)
{
    uint64_t parts[] = {address_space_version(thread->space), place.address,
                        place.is_return_address};
    uint64_t key = hash_bytes(parts, sizeof parts);
    if (map_get(&recorder->places, key))
        return;
    map_put(&recorder->places, key, recorder);
    place.extent = address_space_code_at(thread->space, place.address - place.is_return_address);
    record_fields(recorder, "place", recorder->time, NULL, stored_place_type.fields,
                  &(struct stored_place){(uintptr_t)thread->space, place});
}

void record_code(struct recorder *recorder, const struct thread *thread, target_addr address,
                 bool is_return_address)
{
    const struct location *location =
        (is_return_address ? locate_return : locate_code)(thread->space, address);
    record_place(recorder, thread, (struct place){address, is_return_address, location});
}

static void check(struct recorder *recorder, bool succeeded, const struct error *error)
{
    if (!succeeded && !recorder->has_failed)
        recorder->config.failed(recorder->config.context, error);
    recorder->has_failed |= !succeeded;
}

static void write_block(struct recorder *recorder, struct packer *packer, struct block_label label)
{
    struct error error;
    check(recorder, block_writer_add(recorder->writer, label, &packer->block, &error), &error);
    packer_next_block(packer);
}

static void commit(struct recorder *recorder)
{
    struct error error;
    recorder->awaits_exec = false;
    check(recorder, block_writer_commit(recorder->writer, &error), &error);
}

static void close_block(struct recorder *recorder, uint64_t now)
{
    recorder->block_end = max_u64(recorder->block_end, now);
    write_block(recorder, &recorder->packer,
                (struct block_label){BLOCK_EVENTS, (uint32_t)recorder->packer.block_count,
                                     recorder->block_start, recorder->block_end});
    map_deinit(&recorder->places);
    recorder->current = NULL;
    recorder->block_start = recorder->time = recorder->block_end;
}

/* Each block begins with all that is under way, so that a reader can begin at any of them. */
void recorder_flush(struct recorder *recorder, uint64_t now)
{
    close_block(recorder, now);
    vec_for_each (thread, &recorder->threads) {
        if (!thread->live)
            continue;
        thread->told.is_under_way = true;
        write_thread(recorder, &thread->told);
        thread->told.is_under_way = false;
        record_running_calls(recorder, thread);
    }
    recorder->full_size = max_u64(BLOCK_SIZE, 4 * recorder->packer.block.length);
}

static void write_event(struct recorder *recorder, struct recorded_thread *thread,
                        const struct event *event)
{
    const struct stored_event *kind = &stored_events[event->type];
    const struct thread *stranger = thread || kind->thread == WITHOUT_THREAD ? NULL : event->thread;
    if (!stranger) {
        record_fields(recorder, kind->name, event->time,
                      kind->thread == WITHOUT_THREAD ? NULL : thread, kind->fields, event);
    } else if (kind->thread != OF_BEGUN_THREAD && stranger->index < THREAD_INDEX_LIMIT) {
        bool has_frames = stranger->space && event->type == EVENT_SAMPLE;
        write_thread(recorder,
                     &(struct stored_thread){
                         *stranger, .is_stranger = true,
                         .program = has_frames ? address_space_program(stranger->space) : NULL});
        begin_named(recorder, event->time, OF_STRANGER);
        packer_add_fields(&recorder->packer, kind->fields, event);
        packer_end_record(&recorder->packer, kind->name);
    }
}

static struct cursor packed_value(struct recorder *recorder, const struct value *value)
{
    recorder->packed.length = 0;
    pack_value(&recorder->packed, value);
    arena_reset(&recorder->arena);
    return (struct cursor){(const uint8_t *)recorder->packed.data, recorder->packed.length};
}

static void take_snapshot(struct recorder *recorder, struct event *snapshot)
{
    stack_capture_native(&recorder->stack, snapshot, DEEPEST_SNAPSHOT);
    snapshot->stack = &recorder->stack;
    vec_for_each (frame, &recorder->stack.frames)
        record_code(recorder, snapshot->thread, frame->pc, frame->is_return_address);
}

static void record_other(struct recorder *recorder, struct recorded_thread *thread,
                         const struct event *original)
{
    struct event event = *original;
    struct packed_call packed = {0};
    struct hit hit;
    if (event.type == EVENT_SIGNAL) {
        packed.values = packed_value(
            recorder, decode_signal(&recorder->arena, &event, recorder->config.decode));
        event.packed = &packed;
        if (event.signal_is_fatal && event_has_stack(&event)) {
            stack_capture_at(&recorder->stack, &event, DEEPEST_SNAPSHOT);
            event.stack = &recorder->stack;
        }
    } else if (event.type == EVENT_IDLE) {
        event.time = recorder->time;
    } else if (event.type == EVENT_HIT) {
        hit = *event.hit;
        recorder->text.length = 0;
        hit.text = hit_print(&recorder->text, &hit) ? buffer_text(&recorder->text) : NULL;
        hit.packed_values = packed_value(recorder, hit_values(&recorder->arena, &hit));
        event.hit = &hit;
    } else if (event.type == EVENT_SNAPSHOT && event.registers && !event.snapshot.portrait) {
        take_snapshot(recorder, &event);
    } else if (event.type == EVENT_COUNTED && thread && event.counted.place) {
        record_paths(recorder, thread, &event.counted);
    }
    if (thread && (event.stack || event.type == EVENT_SAMPLE || event.type == EVENT_TASK_SAMPLE ||
                   event.type == EVENT_COUNTED))
        record_program(recorder, thread);
    /* A replay has no more than the pc, so neither may a view now. */
    event.memory = NULL;
    write_event(recorder, thread, &event);
    sink_send(recorder->config.views, &event);
}

static void forget_thread(struct recorded_thread *thread)
{
    vec_for_each (call, &thread->calls)
        recorded_call_destroy(*call);
    vec_deinit(&thread->calls);
    vec_deinit(&thread->paths);
    free(thread->told.arguments);
    *thread = (struct recorded_thread){0};
}

static void keep_arguments(struct stored_thread *leader, const char *arguments, size_t size)
{
    char *copy = xmemdup(arguments, leader->arguments_size = min_u64(size, KEPT_ARGUMENTS_LIMIT));
    if (size)
        copy[leader->arguments_size - 1] = '\0';
    free(leader->arguments);
    leader->arguments = copy;
}

static struct recorded_thread *leader_of(const struct recorder *recorder, pid_t pid)
{
    const struct thread *leader = map_get(&recorder->leaders, (uint64_t)pid);
    return leader ? recorded_thread_of(recorder, leader) : NULL;
}

static void note_process(struct recorder *recorder, const struct process_facts *facts)
{
    struct recorded_thread *leader = leader_of(recorder, facts->pid);
    if (!leader || facts->news == PROCESS_MEASURED)
        return;
    if (facts->news == PROCESS_FOUND)
        leader->told.parent = facts->parent;
    keep_arguments(&leader->told, facts->arguments, facts->arguments_size);
    record_thread(recorder, leader);
}

static struct recorded_thread *begin_thread(struct recorder *recorder, const struct event *begin)
{
    const struct thread *live = begin->thread, *parent = begin->begin.parent;
    struct recorded_thread *thread = vec_slot(&recorder->threads, live->index);
    forget_thread(thread);
    thread->live = live;
    if (live->tid == live->pid) {
        const struct recorded_thread *forker = parent ? leader_of(recorder, parent->pid) : NULL;
        thread->told.parent = parent ? parent->pid : 0;
        if (forker)
            keep_arguments(&thread->told, forker->told.arguments, forker->told.arguments_size);
        map_put(&recorder->leaders, (uint64_t)live->pid, (void *)live);
    }
    record_thread(recorder, thread);
    return thread;
}

/* Under --system no thread's beginning or end is told, so each is kept only for one call. */
static void record_passing_entry(struct recorder *recorder, const struct event *entry)
{
    struct recorded_thread *thread = vec_slot(&recorder->threads, entry->thread->index);
    forget_thread(thread);
    thread->live = entry->thread;
    thread->told.is_passing = true;
    recorder->current = NULL;
    record_thread(recorder, thread);
    record_entry(recorder, thread, entry);
}

static void accept_rare(struct recorder *recorder, struct recorded_thread *thread,
                        const struct event *event)
{
    bool has_slot = event->thread && event->thread->index < THREAD_INDEX_LIMIT;
    if (event->type == EVENT_THREAD_BEGIN && has_slot)
        thread = begin_thread(recorder, event);
    /* Of a process that was only sampled, the end alone is told. */
    if (event->type == EVENT_THREAD_END && !thread && has_slot &&
        !vec_slot(&recorder->threads, event->thread->index)->live)
        thread = begin_thread(recorder, &(struct event){.thread = event->thread});
    if (event->type == EVENT_PROCESS)
        note_process(recorder, event->process);
    if (EVENT_BIT(event->type) & GOROUTINE_EVENTS && thread)
        record_move(recorder, thread, event);
    else if (event->type >= stored_event_count || !stored_events[event->type].name ||
             (event->type == EVENT_IDLE && recorder->is_idle))
        sink_send(recorder->config.views, event);
    else
        record_other(recorder, thread, event);

    if (event->type == EVENT_EXEC && recorder->awaits_exec)
        commit(recorder);
    if (event->type == EVENT_THREAD_END && thread) {
        recorder->exec_failed |= recorder->awaits_exec && event->end.fate == THREAD_EXITED;
        recorder->current = NULL;
        if (map_get(&recorder->leaders, (uint64_t)event->thread->pid) == event->thread)
            map_remove(&recorder->leaders, (uint64_t)event->thread->pid);
        forget_thread(thread);
    }
}

static void take_held_notices(struct recorder *recorder)
{
    CLEANUP(buffer_deinit) struct buffer held = recorder->notices;
    recorder->notices = (struct buffer){0};
    for (size_t at = 0; at < held.length; at += strlen(held.data + at) + 1)
        sink_send(&recorder->sink,
                  &(struct event){EVENT_NOTICE, recorder->time, .notice = held.data + at});
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct recorder *recorder = CONTAINER_OF(sink, struct recorder, sink);
    if (recorder->is_busy) {
        if (event->type == EVENT_NOTICE)
            buffer_add_bytes(&recorder->notices, event->notice, strlen(event->notice) + 1);
        return;
    }
    recorder->is_busy = true;
    struct recorded_thread *thread =
        event->thread ? recorded_thread_of(recorder, event->thread) : NULL;
    if (thread)
        record_thread_if_changed(recorder, thread);
    if (event->type == EVENT_CALL_ENTER && thread)
        record_entry(recorder, thread, event);
    else if (event->type == EVENT_CALL_EXIT && thread)
        record_exit(recorder, thread, event);
    else if (event->type == EVENT_CALL_ENTER && event->thread &&
             event->thread->index < THREAD_INDEX_LIMIT)
        record_passing_entry(recorder, event);
    else
        accept_rare(recorder, thread, event);
    if (event->type == EVENT_CALL_EXIT && thread && thread->told.is_passing)
        forget_thread(thread);
    recorder->is_idle = event->type == EVENT_IDLE;
    recorder->block_end = max_u64(recorder->block_end, event->time);
    if (recorder->packer.block.length >= recorder->full_size && recorder->has_begun)
        recorder_flush(recorder, 0);
    recorder->is_busy = false;
    if (recorder->notices.length)
        take_held_notices(recorder);
}

void recorder_add_callee(struct recorder *recorder, const struct callee *callee)
{
    record_fields(recorder, "probe", recorder->time, NULL, stored_probe_type.fields,
                  &(struct stored_probe){callee});
}

/* Views read a thread's overhead when they report. */
void recorder_cue(struct recorder *recorder, enum cue cue, uint64_t time)
{
    if (cue == CUE_STOP && block_writer_was_crowded(recorder->writer))
        sink_notice(&recorder->sink,
                    "--last: that long a time would take over %d MB, so less of it is kept",
                    WINDOW_MEGABYTES);
    vec_for_each (thread, &recorder->threads)
        if (thread->live && (thread->live->overhead != thread->told.thread.overhead ||
                             thread->live->comm != thread->told.thread.comm))
            record_thread(recorder, thread);
    record_fields(recorder, "cue", time, NULL, stored_cue_type.fields, &(struct stored_cue){cue});
    recorder->block_end = max_u64(recorder->block_end, time);
}

static bool knows_thread(struct packer *packer, const struct thread *thread)
{
    return recorded_thread_of(CONTAINER_OF(packer, struct recorder, packer), thread) != NULL;
}

static void note_location(struct packer *packer, const struct stored_type *type, const void *object)
{
    const struct location *location = object;
    if (type == &location_type && location->file)
        *vec_slot(&CONTAINER_OF(packer, struct recorder, packer)->locations, location->id) =
            location;
}

struct recorder *recorder_create(const struct recorder_config *config, struct error *error)
{
    struct block_writer *writer = block_writer_create(config->path, config->window, error);
    if (!writer)
        return NULL;
    struct recorder *recorder = NEW(struct recorder);
    *recorder = (struct recorder){
        .sink = {accept_event},
        .config = *config,
        .passed_events = ALL_EVENTS,
        .writer = writer,
        .packer = {.knows_thread = knows_thread, .defined = note_location},
        .shapes = call_shapes_create(config->shapes),
        .full_size = BLOCK_SIZE,
    };
    recorder->block_start = recorder->block_end = recorder->time = config->start_time;
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    vec_for_each (thread, &recorder->threads)
        forget_thread(thread);
    map_for_each (entry, &recorder->aside)
        recorded_call_destroy(entry->value);
    vec_deinit(&recorder->threads);
    map_deinit(&recorder->aside);
    map_deinit(&recorder->leaders);
    vec_deinit(&recorder->locations);
    map_deinit(&recorder->places);
    buffer_deinit(&recorder->run);
    buffer_deinit(&recorder->tape);
    buffer_deinit(&recorder->pieces);
    buffer_deinit(&recorder->packed);
    buffer_deinit(&recorder->text);
    arena_deinit(&recorder->arena);
    stack_deinit(&recorder->stack);
    call_shapes_destroy(recorder->shapes);
    packer_deinit(&recorder->packer);
    block_writer_destroy(recorder->writer);
    free(recorder);
}

struct sink *recorder_sink(struct recorder *recorder)
{
    return &recorder->sink;
}

void recorder_pass_only(struct recorder *recorder, unsigned events)
{
    recorder->passed_events = events;
}

void recorder_begin(struct recorder *recorder, const struct recorded_run *run, bool awaits_exec)
{
    CLEANUP(packer_deinit) struct packer packer = {0};
    packer_add_record(&packer, "run", &run_type, run);
    buffer_add_bytes(&recorder->run, packer.block.data, packer.block.length);
    write_block(recorder, &packer, (struct block_label){BLOCK_RUN});
    recorder->has_begun = true;
    recorder->awaits_exec = awaits_exec;
    if (!awaits_exec)
        commit(recorder);
}

static void write_sources(struct recorder *recorder)
{
    CLEANUP(packer_deinit) struct packer packer = {0};
    vec_for_each (location, &recorder->locations) {
        if (!*location)
            continue;
        struct stored_source source = {(*location)->id};
        source.frames = location_source(*location, &source.frame_count);
        packer_add_record(&packer, "source", &stored_source_type, &source);
        if (packer.block.length >= BLOCK_SIZE)
            write_block(recorder, &packer, (struct block_label){BLOCK_SOURCES});
    }
    if (packer.block.length)
        write_block(recorder, &packer, (struct block_label){BLOCK_SOURCES});
}

void recorder_finish(struct recorder *recorder, uint64_t now)
{
    struct error error;
    close_block(recorder, now);
    write_sources(recorder);
    check(
        recorder,
        block_writer_add(recorder->writer, (struct block_label){BLOCK_RUN}, &recorder->run, &error),
        &error);
    write_block(recorder, &recorder->packer, (struct block_label){BLOCK_END});
    if (recorder->awaits_exec && !recorder->exec_failed)
        commit(recorder);
    check(recorder, block_writer_close(recorder->writer, &error), &error);
}
