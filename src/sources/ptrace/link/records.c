#include "sources/ptrace/link/records.h"

#include "agent/inquiry.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/calls/tallies.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/known_stacks.h"
#include "sources/ptrace/link/walk_steps.h"
#include "sources/ptrace/sites/hot_sites.h"
#include "sources/ptrace/task.h"

/* The words of a record that are not yet read: its optional parts, and then its chunks. */
struct reader {
    struct memory memory;
    const uint64_t *next, *end;
    bool overrun;
};

static inline void take_words(struct reader *reader, uint64_t *out, size_t count)
{
    if ((size_t)(reader->end - reader->next) < count) {
        reader->overrun = true;
        memset(out, 0, count * sizeof *out);
        return;
    }
    memcpy(out, reader->next, count * sizeof *out);
    reader->next += count;
}

/* Steps may copy overlapping ranges, so the chunk that has the most of this one is used. */
static size_t read_chunks(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct reader *reader = CONTAINER_OF(memory, struct reader, memory);
    const uint8_t *best = NULL;
    size_t best_size = 0;
    struct capture_chunk chunk;
    for (const uint8_t *at = (const uint8_t *)reader->next, *end = (const uint8_t *)reader->end;
         best_size < size && (size_t)(end - at) >= sizeof chunk;
         at += align_up(chunk.size, sizeof(uint64_t))) {
        memcpy(&chunk, at, sizeof chunk);
        at += sizeof chunk;
        if (chunk.size > (size_t)(end - at))
            break;
        uint64_t offset = address - chunk.address;
        if (offset < chunk.size && chunk.size - offset > best_size) {
            best = at + offset;
            best_size = min_u64(chunk.size - offset, size);
        }
    }
    if (best)
        memcpy(out, best, best_size);
    return best_size;
}

static inline uint64_t take_cost(struct task *task, const struct record *record,
                                 struct reader *reader)
{
    uint64_t ticks;
    if (!(record->parts & PART_COST))
        return 0;
    take_words(reader, &ticks, 1);
    return tick_clock_duration(&task->engine->rings.clock, ticks);
}

static inline void advance_to(struct task *task, const struct record *record, uint64_t copying)
{
    const struct rings *rings = &task->engine->rings;
    uint64_t cost = record->is_quick ? rings->quick_hook_cost : rings->hook_cost;
    uint64_t time = tick_clock_time(&rings->clock, record->ticks);
    if (record->is_quick || (!rings->quick_hook_cost && !record->parts))
        cost = hook_meter_charge(&task->slot->meter, cost, excess(time, task->calls.now));
    else
        task->slot->meter.other_costs += cost + copying;
    if (time > task->calls.now + CROWDING_GAP || task->calls.now == task->resumed_at)
        cost += crowding_charge(task, time);
    calls_advance(task, time, cost + copying);
}

static inline struct goroutine_place take_goroutine(const struct record *record,
                                                    struct reader *reader)
{
    uint64_t words[3] = {0};
    if (record->parts & PART_GOROUTINE)
        take_words(reader, words, COUNT_OF(words));
    return (struct goroutine_place){words[0], words[1], words[2]};
}

static inline struct call_chain take_callers(struct reader *reader)
{
    uint64_t count;
    take_words(reader, &count, 1);
    if (count > (size_t)(reader->end - reader->next)) {
        reader->overrun = true;
        count = 0;
    }
    reader->next += count;
    return (struct call_chain){reader->next - count, count};
}

/* Takes the last parts of an entry, and moves the clock to it. */
static inline struct call_scene take_scene(struct task *task, const struct record *record,
                                           struct reader *reader, struct frame_registers *registers)
{
    struct call_scene scene = {.memory = &reader->memory};
    if ((record->parts & PART_FINGERPRINT) == PART_FINGERPRINT) {
        uint64_t fingerprint;
        take_words(reader, &fingerprint, 1);
        scene.stack = known_stacks_find(task, fingerprint);
    } else if (record->parts & PART_REGISTERS) {
        take_words(reader, &registers->pc, 1);
        take_words(reader, registers->value, AGENT_FRAME_REGISTERS);
        registers->known = (uint32_t)((UINT64_C(1) << AGENT_FRAME_REGISTERS) - 1);
        scene.registers = registers;
    } else if (record->parts & PART_CALLERS) {
        scene.callers = take_callers(reader);
    }
    advance_to(task, record, take_cost(task, record, reader));
    return scene;
}

/* A sink may count on the registers that it asked for. */
static inline bool lacks_registers(const struct callee *callee, const uint64_t *integers,
                                   const struct call_scene *scene)
{
    if (scene->registers || scene->stack)
        return false;
    const struct capture_plan *plan = capture_choose(callee->plans, callee->plan_count, integers);
    return !plan || (plan_needs_stack(plan) && !(plan_walks_callers(plan) && scene->callers.count));
}

static inline bool deliver_entry(struct task *task, const struct record *record,
                                 struct reader *reader)
{
    const struct rings *rings = &task->engine->rings;
    const struct callee *callee = record->subject < rings->callees.count
                                      ? rings->callees.items[record->subject].callee
                                      : NULL;
    if (!callee || !probe_form_suits(record->form, callee))
        return false;
    struct goroutine_place goroutine = take_goroutine(record, reader);
    uint64_t integers[CALL_INTEGER_WORDS];
    uint64_t floats[CALL_FLOAT_WORDS];
    if (record->parts & PART_INTEGERS)
        take_words(reader, integers, CALL_INTEGER_WORDS);
    if (record->parts & PART_FLOATS)
        take_words(reader, floats, CALL_FLOAT_WORDS);
    struct frame_registers registers;
    struct call_scene scene = take_scene(task, record, reader, &registers);
    if ((record->parts & PART_INTEGERS) ? lacks_registers(callee, integers, &scene)
                                        : !callee_copies_nothing(callee))
        return false;

    if (goroutine.id)
        goroutines_arrive(task, goroutine, record->frame + 1);
    struct open_call *open =
        calls_enter_probe(task, callee, record->form, record->frame, record->value);
    if (!open)
        return true;
    if (record->parts & PART_INTEGERS)
        memcpy(open->call.words.integers, integers, sizeof integers);
    if (record->parts & PART_FLOATS)
        memcpy(open->call.words.floats, floats, sizeof floats);
    if (scene.registers)
        walk_steps_learn(task, &open->call, &scene);
    calls_announce(task, open, &scene);
    calls_after_probe(task, record->form, record->parts & PART_UNWATCHED, &reader->memory);
    return true;
}

static inline void deliver_return(struct task *task, const struct record *record,
                                  struct reader *reader)
{
    struct goroutine_place goroutine = take_goroutine(record, reader);
    uint64_t second_result;
    uint64_t floats[CALL_FLOAT_RESULT_WORDS] = {0};
    uint64_t error = 0;
    take_words(reader, &second_result, 1);
    if (record->parts & PART_FLOATS)
        take_words(reader, floats, CALL_FLOAT_RESULT_WORDS);
    if (record->parts & PART_ERRNO)
        take_words(reader, &error, 1);
    advance_to(task, record, 0);
    task->calls.owed = take_cost(task, record, reader);

    if (goroutine.id)
        goroutines_arrive(task, goroutine, record->frame);
    for (struct open_call *open; (open = calls_returning(task, record->frame, record->subject));) {
        struct call *call = &open->call;
        call->words.results[0] = record->value;
        call->words.results[1] = second_result;
        memcpy(call->words.float_results, floats, sizeof floats);
        call->error = (int)error;
        calls_pop(task, CALL_RETURNED, &reader->memory);
    }
}

static inline void take_cpu_time(struct task *task, const struct reader *reader)
{
    if (task->engine->config.measure_system_time)
        memory_read(&reader->memory, ANSWER_CPU_TIME, &task->thread.cpu_time, sizeof(uint64_t));
}

/* Only the wrapped call ends. A function that jumped to it ends at its own return site. */
static inline const struct call *deliver_wrapped_return(struct task *task,
                                                        const struct record *record)
{
    const struct rings *rings = &task->engine->rings;
    advance_to(task, record, record->is_quick ? 0 : excess(rings->wrapper_cost, rings->hook_cost));
    struct open_call *open = calls_returning(task, record->frame, record->subject);
    if (!open)
        return NULL;
    calls_pop(task, CALL_RETURNED, &memory_nothing);
    return &open->call;
}

static bool deliver_sample(struct task *task, const struct record *record, struct reader *reader)
{
    uint64_t function;
    uint64_t count;
    take_words(reader, &function, 1);
    take_words(reader, &count, 1);
    uint64_t latest_event = task->calls.now;
    const struct call *call = deliver_wrapped_return(task, record);
    return !call || tallies_note_sample(task, function, count, call, latest_event);
}

static bool deliver_slow_call(struct task *task, const struct record *record)
{
    calls_advance(task, tick_clock_time(&task->engine->rings.clock, record->ticks), 0);
    return tallies_note_slow_call(task, record->subject,
                                  tick_clock_time(&task->engine->rings.clock, record->value));
}

static bool deliver_counted_entry(struct task *task, const struct record *record,
                                  struct reader *reader)
{
    uint64_t path, parent, is_new, site;
    take_words(reader, &path, 1);
    take_words(reader, &parent, 1);
    take_words(reader, &is_new, 1);
    take_words(reader, &site, 1);
    if (reader->overrun || !path_counts_note_entry(task, record, path, parent, is_new))
        return false;
    if (!is_new) {
        hot_sites_note(task, site);
        hot_sites_note(task, record->value);
    }
    return true;
}

static bool deliver_syscall_entry(struct task *task, const struct record *record,
                                  struct reader *reader)
{
    uint16_t number = (uint16_t)record->subject;
    if (number >= SYSCALL_NUMBER_LIMIT)
        return false;
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, task->thread.abi, number);
    uint64_t args[SYSCALL_ARG_COUNT];
    take_words(reader, args, SYSCALL_ARG_COUNT);
    struct frame_registers registers;
    struct call_scene scene = take_scene(task, record, reader, &registers);
    if (task->syscall.phase == SYSCALL_INSIDE ||
        (rule->callee && lacks_registers(rule->callee, args, &scene)))
        return false;

    take_cpu_time(task, reader);
    uint16_t place = (uint16_t)(record->subject >> SYSCALL_PATH_SHIFT);
    path_counts_on_syscall_entry(task, place, record->frame);
    tallies_on_syscall_entry(task, place);
    struct open_call *open = syscall_begin(task, rule, args, record->frame, record->value);
    task->syscall.phase = SYSCALL_IN_AGENT;
    if (open)
        calls_announce(task, open, &scene);
    return true;
}

static void deliver_syscall_exit(struct task *task, const struct record *record,
                                 struct reader *reader)
{
    advance_to(task, record, task->slot->dispatching ? task->engine->rings.dispatch_cost : 0);
    task->calls.owed = take_cost(task, record, reader);
    take_cpu_time(task, reader);
    task->slot->samples.syscall_time = task->calls.now;
    path_counts_on_syscall_exit(task);
    tallies_on_syscall_exit(task);
    if (task->syscall.phase == SYSCALL_IN_AGENT)
        syscall_finish(task, (int64_t)record->value, &reader->memory);
}

/* The entry or the return of a call whose plan copies nothing: nearly all of a summary or a tree.
 */
static inline bool deliver_if_bare(struct task *task, const struct record *record)
{
    const struct rings *rings = &task->engine->rings;
    if (record->parts)
        return false;
    if (record->type == RECORD_WRAPPED_RETURN) {
        deliver_wrapped_return(task, record);
        return true;
    }
    if (record->type == RECORD_RETURN) {
        advance_to(task, record, 0);
        while (calls_returning(task, record->frame, record->subject))
            calls_pop(task, CALL_RETURNED, &memory_nothing);
        return true;
    }
    if (record->type != RECORD_ENTRY || record->form > PROBE_AT_CALL ||
        record->subject >= rings->callees.count || !rings->callees.items[record->subject].is_bare)
        return false;
    task->slot->paths.recorded++;
    advance_to(task, record, 0);
    struct open_call *open = calls_enter_probe(task, rings->callees.items[record->subject].callee,
                                               PROBE_AT_ENTRY, record->frame, record->value);
    if (open)
        calls_announce(task, open, &(struct call_scene){.memory = &memory_nothing});
    return true;
}

__attribute__((noinline)) static bool deliver(struct task *task, struct record record,
                                              const uint64_t *words)
{
    struct reader reader = {
        .memory = {read_chunks},
        .next = words + sizeof record / sizeof *words,
        .end = words + record.words,
    };
    switch (record.type) {
    case RECORD_ENTRY:
        return deliver_entry(task, &record, &reader) && !reader.overrun;
    case RECORD_RETURN:
        deliver_return(task, &record, &reader);
        return !reader.overrun;
    case RECORD_SYSCALL_ENTRY:
        return deliver_syscall_entry(task, &record, &reader) && !reader.overrun;
    case RECORD_SYSCALL_EXIT:
        deliver_syscall_exit(task, &record, &reader);
        return !reader.overrun;
    case RECORD_SAMPLE:
        return deliver_sample(task, &record, &reader) && !reader.overrun;
    case RECORD_SLOW_CALL:
        return deliver_slow_call(task, &record);
    case RECORD_COUNTED_ENTRY:
        return deliver_counted_entry(task, &record, &reader);
    default:
        return false;
    }
}

size_t records_deliver(struct task *task, const void *records, size_t size, size_t readable,
                       uint64_t tick_limit)
{
    enum {
        PREFETCH_DISTANCE = 16 * CACHE_LINE
    };
    size_t done = 0;
    while (done < size) {
        const uint64_t *words = (const void *)((const char *)records + done);
        __builtin_prefetch((const char *)words + PREFETCH_DISTANCE);
        /* What is checked must be what is used. */
        struct record record;
        memcpy(&record, words, sizeof record);
        __asm__ volatile("" ::: "memory");
        if (done && record.ticks > tick_limit)
            break;
        size_t record_size = record.words * sizeof *words;
        if (record_size < sizeof record || record_size > readable - done ||
            record_size > RECORD_MAX_SIZE ||
            !(deliver_if_bare(task, &record) || deliver(task, record, words)))
            return 0;
        done += record_size;
    }
    return done;
}
