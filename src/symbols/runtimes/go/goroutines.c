/* Every goroutine. The process runs meanwhile, so each is believed only if it has not moved. */
#include "arch/unwind.h"
#include "base/cursor.h"
#include "base/intern.h"
#include "symbols/runtimes/go/parts.h"

enum {
    MOST_GOROUTINES = 1 << 23,
    MOST_FRAMES = 1 << 16,
    LARGEST_COPY = 1 << 20,
    ATTEMPTS = 8,
    BEING_SCANNED = 0x1000,
};

enum status {
    STATUS_IDLE,
    STATUS_RUNNABLE,
    STATUS_RUNNING,
    STATUS_SYSCALL,
    STATUS_WAITING,
    STATUS_DEAD = 6,
    STATUS_GROWING = 8,
    STATUS_PREEMPTED,
    STATUS_LEAKED,
    STATUS_SPARE,
};

/* As Go's own dump has them. NULL for one that is not in use. */
static const char *status_name(uint64_t status)
{
    static const char *const names[] = {
        [STATUS_RUNNABLE] = "runnable", [STATUS_RUNNING] = "running",
        [STATUS_SYSCALL] = "syscall",   [STATUS_WAITING] = "waiting",
        [STATUS_GROWING] = "copystack", [STATUS_PREEMPTED] = "preempted",
        [STATUS_LEAKED] = "leaked",     [STATUS_SPARE] = NULL,
    };
    return status < COUNT_OF(names) ? names[status] : "unknown";
}

/* Only words, so that two compare as bytes. */
struct goroutine {
    uint64_t id, status, wait_reason, turn;
    struct address_range stack;
    struct go_place place;
    target_addr lr, m, created_at;
};

/*
 * Among the flags after the reason for waiting is a count of its turns. Earlier flags are the
 * collector's, which changes them while the goroutine sleeps.
 */
static uint64_t turn_of(const struct go_layout *layout, struct cursor record)
{
    enum {
        PAST_COLLECTORS_FLAGS = 12
    };
    return number_at(record, layout->g.wait_reason + PAST_COLLECTORS_FLAGS, WORD);
}

static bool read_goroutine(const struct go *go, const struct memory *heap, target_addr g,
                           struct goroutine *goroutine)
{
    const struct go_layout *layout = &go->layout;
    AUTO_FREE uint8_t *bytes = xcalloc(layout->g.size + 1, 1);
    struct cursor record = {bytes, layout->g.size};
    if (!memory_read(heap, g, bytes, record.left))
        return false;
    bool is_outside = number_at(record, layout->g.syscall_sp, WORD);
    *goroutine = (struct goroutine){
        .id = number_at(record, layout->g.id, WORD),
        .status = number_at(record, layout->g.status, 4) & ~(uint64_t)BEING_SCANNED,
        .wait_reason = number_at(record, layout->g.wait_reason, 1),
        .turn = turn_of(layout, record),
        .stack = {number_at(record, 0, WORD), number_at(record, WORD, WORD)},
        .place = {number_at(record, is_outside ? layout->g.syscall_pc : layout->g.pc, WORD),
                  number_at(record, is_outside ? layout->g.syscall_sp : layout->g.sp, WORD)},
        .lr = number_at(record, layout->g.lr, WORD),
        .m = number_at(record, layout->g.m, WORD),
        .created_at = number_at(record, layout->g.created_at, WORD),
    };
    return true;
}

/* The part of a goroutine's stack that is in use. */
struct stack_bytes {
    struct memory memory;
    target_addr start;
    VEC(uint8_t) bytes;
};

static size_t read_stack_bytes(const struct memory *memory, target_addr address, void *out,
                               size_t size)
{
    const struct stack_bytes *copy = CONTAINER_OF(memory, struct stack_bytes, memory);
    struct cursor rest =
        cursor_from((struct cursor){copy->bytes.items, copy->bytes.count}, address - copy->start);
    size = min_u64(size, rest.left);
    if (size)
        memcpy(out, rest.at, size);
    return size;
}

static void copy_stack(struct stack_bytes *copy, const struct memory *heap,
                       const struct goroutine *goroutine)
{
    copy->start = goroutine->place.sp;
    size_t size = range_holds(goroutine->stack, copy->start)
                      ? min_u64(goroutine->stack.end - copy->start, LARGEST_COPY)
                      : 0;
    vec_reserve(&copy->bytes, size + 1);
    copy->bytes.count = heap->read(heap, copy->start, copy->bytes.items, size);
}

static void walk_stack(struct stack *stack, const struct stack_origin *process,
                       const struct goroutine *goroutine, const struct stack_bytes *copy)
{
    const struct abi_unwind *abi = process->abi->unwind;
    struct frame_registers registers = {
        .pc = goroutine->place.pc,
        .known = 1U << abi->stack_pointer | 1U << abi->return_address,
    };
    registers.value[abi->stack_pointer] = goroutine->place.sp;
    registers.value[abi->return_address] = goroutine->lr;
    struct stack_origin origin = {
        .space = process->space,
        .abi = process->abi,
        .pid = process->pid,
        .registers = &registers,
        .memory = &copy->memory,
        .heap = process->heap,
    };
    stack_capture(stack, &origin, MOST_FRAMES);
    /* It resumes after a call, unless it has yet to begin. */
    struct frame *first = stack->frames.items;
    if (stack->frames.count && first->location->offset) {
        first->is_return_address = true;
        first->location = locate_return(origin.space, first->pc);
    }
}

static bool is_on_thread(const struct goroutine *goroutine)
{
    return goroutine->status == STATUS_RUNNING || goroutine->status == STATUS_GROWING;
}

/* Says whether the copy is of the goroutine as it is described. */
static bool read_steadily(const struct go *go, const struct memory *heap, target_addr g,
                          struct goroutine *goroutine, struct stack_bytes *copy)
{
    for (size_t i = 0; i < ATTEMPTS; i++) {
        if (!status_name(goroutine->status) || is_on_thread(goroutine))
            return true;
        struct goroutine before = *goroutine;
        copy_stack(copy, heap, goroutine);
        if (!read_goroutine(go, heap, g, goroutine))
            return false;
        if (memcmp(&before, goroutine, sizeof before) == 0)
            return true;
    }
    return false;
}

static bool add_goroutine(struct go *go, const struct stack_origin *origin, target_addr g,
                          struct stack_bytes *copy, runtime_task_list *tasks)
{
    struct goroutine goroutine;
    if (!read_goroutine(go, origin->heap, g, &goroutine))
        return false;
    bool is_steady = read_steadily(go, origin->heap, g, &goroutine, copy);
    const char *state = status_name(goroutine.status);
    if (!state)
        return true;
    struct runtime_task task = {.kind = intern("goroutine"),
                                .id = goroutine.id,
                                .turn = goroutine.turn,
                                .state = intern(state)};
    bool is_waiting = goroutine.status == STATUS_WAITING || goroutine.status == STATUS_LEAKED;
    if (is_waiting && goroutine.wait_reason < go->wait_reasons.count)
        task.wait_reason = go->wait_reasons.items[goroutine.wait_reason];
    if (goroutine.m)
        task.thread_id = (pid_t)peek_word(origin->heap, goroutine.m + go->layout.m.tid);
    /* The first is made by the runtime's start-up code. */
    if (goroutine.created_at && goroutine.id != 1)
        task.creator = locate_return(origin->space, goroutine.created_at);
    if (!is_steady || is_on_thread(&goroutine))
        task.stack.end = UNWIND_TORN;
    else
        walk_stack(&task.stack, origin, &goroutine, copy);
    vec_push(tasks, task);
    return true;
}

void go_list_goroutines(struct go *go, const struct stack_origin *origin, runtime_task_list *tasks)
{
    /* The length first: if the slice grows meanwhile, the new one has at least as many. */
    uint64_t count = min_u64(peek_word(origin->heap, go->all_goroutines + WORD), MOST_GOROUTINES);
    AUTO_FREE target_addr *all = xcalloc(count + 1, WORD);
    target_addr first = peek_word(origin->heap, go->all_goroutines);
    count = origin->heap->read(origin->heap, first, all, count * WORD) / WORD;
    struct stack_bytes copy = {{read_stack_bytes}};
    for (uint64_t i = 0; i < count && all[i]; i++)
        if (!add_goroutine(go, origin, all[i], &copy, tasks))
            vec_push(tasks, (struct runtime_task){.kind = intern("goroutine"),
                                                  .state = intern("unknown"),
                                                  .stack.end = UNWIND_TORN});
    vec_deinit(&copy.bytes);
}
