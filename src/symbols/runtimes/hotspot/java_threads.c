#include "symbols/runtimes/hotspot/java_threads.h"

#include "arch/unwind.h"
#include "base/intern.h"
#include "base/search.h"

enum {
    MOST_THREADS = 1 << 16,
    LOCK_STACK_CAPACITY = 8,
    ANONYMOUS_OWNER = 1,
    /* Of a thread's status, as JVMTI defines them. */
    STATUS_TIMED = 0x20,
    STATUS_PARKED = 0x200,
    STATUS_BLOCKED = 0x400,
};

static target_addr field_of(const struct java_heap *heap, target_addr record, uint64_t offset)
{
    return peek_word(heap->memory, record + offset);
}

static pid_t id_of(const struct java_heap *heap, target_addr thread)
{
    const struct vm_layout *layout = &heap->vm->layout;
    target_addr os_thread = field_of(heap, thread, layout->thread.os_thread);
    return (pid_t)peek_number(heap->memory, os_thread + layout->thread.id, sizeof(pid_t));
}

/* Its size follows its base. */
static struct address_range stack_of(const struct java_heap *heap, target_addr thread)
{
    const struct vm_layout *layout = &heap->vm->layout;
    uint64_t distance = layout->thread.stack_size - layout->thread.stack_base;
    uint64_t storage[8];
    struct cursor fields = peek_bytes(heap->memory, thread + layout->thread.stack_base, storage,
                                      min_u64(distance + WORD, sizeof storage));
    target_addr base = word_at(fields, 0);
    return (struct address_range){base - word_at(fields, distance), base};
}

static void list_threads(const struct java_heap *heap)
{
    struct vm *vm = heap->vm;
    target_addr list = peek_word(heap->memory, vm->layout.threads.list_at);
    target_addr items = field_of(heap, list, vm->layout.threads.items);
    uint64_t count = peek_number(heap->memory, list + vm->layout.threads.count, sizeof(uint32_t));
    size_t size = min_u64(count, MOST_THREADS) * WORD;
    AUTO_FREE void *storage = xcalloc(size + 1, 1);
    struct cursor threads = peek_bytes(heap->memory, items, storage, size);
    vm->threads.count = 0;
    for (target_addr thread; (thread = cursor_unsigned(&threads, WORD));)
        vec_push(&vm->threads, (struct java_thread){stack_of(heap, thread), thread});
    vec_sort(&vm->threads, compare_leading_addresses);
    vm->thread_list = KEY_OF(list, items, count);
}

static const struct java_thread *listed_thread_with(const struct vm *vm, target_addr stack_address)
{
    size_t before = COUNT_UP_TO(vm->threads.items, vm->threads.count, stack_address);
    const struct java_thread *thread = before ? &vm->threads.items[before - 1] : NULL;
    return thread && range_holds(thread->stack, stack_address) ? thread : NULL;
}

struct address_range java_stack_at(const struct vm *vm, target_addr address)
{
    const struct java_thread *thread = listed_thread_with(vm, address);
    return thread ? thread->stack : (struct address_range){0};
}

/* The VM makes a new list whenever a thread starts or ends. */
void java_threads_refresh(const struct java_heap *heap)
{
    const struct vm_layout *layout = &heap->vm->layout;
    target_addr list = peek_word(heap->memory, layout->threads.list_at);
    uint64_t count = peek_number(heap->memory, list + layout->threads.count, sizeof(uint32_t));
    if (heap->vm->thread_list != KEY_OF(list, field_of(heap, list, layout->threads.items), count))
        list_threads(heap);
}

/* By its stack, as its id is another in a container. */
target_addr java_thread_of(const struct java_heap *heap, const struct stack_origin *origin)
{
    java_threads_refresh(heap);
    target_addr sp = origin->registers->value[origin->abi->unwind->stack_pointer];
    const struct java_thread *thread = listed_thread_with(heap->vm, sp);
    return thread && range_holds(stack_of(heap, thread->record), sp) ? thread->record : 0;
}

static bool has_on_lock_stack(const struct java_heap *heap, target_addr thread, target_addr object)
{
    const struct vm_layout *layout = &heap->vm->layout;
    target_addr stack = thread + layout->thread.lock_stack;
    /* The top is an offset from the thread. */
    target_addr top =
        thread + peek_number(heap->memory, stack + layout->thread.lock_stack_top, sizeof(uint32_t));
    target_addr slot = stack + layout->thread.lock_stack_base;
    for (int count = 0; slot < top && count < LOCK_STACK_CAPACITY; count++, slot += WORD)
        if (peek_word(heap->memory, slot) == object)
            return true;
    return false;
}

/*
 * An owner that took the lock before anyone contended for it is not named in the monitor. The
 * monitor then points into that thread's stack, or the thread lists the object as one it has
 * locked.
 */
static target_addr owner_of(const struct java_heap *heap, target_addr monitor, target_addr object)
{
    const struct vm_layout *layout = &heap->vm->layout;
    uint64_t owner = field_of(heap, monitor, layout->monitor.owner);
    if (!owner)
        return 0;
    bool is_by_id = layout->thread.owner_id != 0;
    target_addr on_stack = is_by_id ? field_of(heap, monitor, layout->monitor.stack_locker) : owner;
    vec_for_each (thread, &heap->vm->threads) {
        if (range_holds(thread->stack, on_stack))
            return thread->record;
        if (owner == ANONYMOUS_OWNER
                ? has_on_lock_stack(heap, thread->record, object)
                : owner == (is_by_id ? field_of(heap, thread->record, layout->thread.owner_id)
                                     : thread->record))
            return thread->record;
    }
    return 0;
}

static void describe_wait(const struct java_heap *heap, const char *kind, const char *phrase,
                          target_addr object, target_addr owner, struct thread_facts *facts)
{
    const char *class = object_class_name(heap, object);
    const char *mirrored = mirrored_class_name(heap, object);
    AUTO_FREE char *description = mirrored ? xasprintf("%sthe class %s", phrase, mirrored)
                                           : xasprintf("%sa %s", phrase, class ? class : "object");
    facts->wait.kind = intern(kind);
    facts->wait.description = intern(description);
    facts->wait.address = object;
    facts->wait.holder_id = owner ? id_of(heap, owner) : 0;
}

static void describe_monitor(const struct java_heap *heap, target_addr monitor,
                             struct thread_facts *facts)
{
    target_addr object = object_by_handle(heap, monitor + heap->vm->layout.monitor.object);
    describe_wait(heap, "monitor", "the monitor of ", object, owner_of(heap, monitor, object),
                  facts);
}

/* The locks of java.util.concurrent park a thread, and record which they are. */
static void describe_parking(const struct java_heap *heap, target_addr thread_object,
                             uint64_t status, struct thread_facts *facts)
{
    target_addr lock = object_field(heap, thread_object, "parkBlocker");
    target_addr owner = object_field(heap, lock, "exclusiveOwnerThread");
    if (!owner)
        return;
    describe_wait(heap, "lock", "", lock, number_field(heap, owner, "eetop", WORD), facts);
    facts->wait.has_timeout = status & STATUS_TIMED;
}

void describe_java_thread(struct vm *vm, const struct stack_origin *origin,
                          struct thread_facts *facts)
{
    const struct vm_layout *layout = &vm->layout;
    struct java_heap heap = java_heap_of(vm, origin);
    target_addr thread = java_thread_of(&heap, origin);
    if (!thread)
        return;
    target_addr object = object_by_handle(&heap, thread + layout->thread.object);
    const char *name = string_text(&heap, object_field(&heap, object, "name"));
    facts->name = name ? name : facts->name;

    target_addr holder = layout->version > 17 ? object_field(&heap, object, "holder") : object;
    uint64_t status = number_field(&heap, holder, "threadStatus", sizeof(int32_t));
    target_addr monitor = field_of(&heap, thread, layout->thread.entering);
    /* One that has been notified must still get the monitor back. */
    if (!monitor && status & STATUS_BLOCKED)
        monitor = field_of(&heap, thread, layout->thread.waiting);
    if (monitor)
        describe_monitor(&heap, monitor, facts);
    else if (status & STATUS_PARKED)
        describe_parking(&heap, object, status, facts);
}
