/* Interpreters, their threads, and the GIL. */
#include "base/intern.h"
#include "symbols/runtimes/python/parts.h"

enum {
    MOST_INTERPRETERS = 1024,
    MOST_THREADS = 1 << 16,
};

static target_addr first_interpreter(struct python *python)
{
    return python_word(&python->heap, python->state + python->heap.layout.states.interpreters);
}

static target_addr next_interpreter(struct python *python, target_addr interpreter)
{
    return python_word(&python->heap, interpreter + python->heap.layout.states.next_interpreter);
}

target_addr python_main_interpreter(struct python *python)
{
    target_addr at = first_interpreter(python);
    for (size_t i = 0; i < MOST_INTERPRETERS && next_interpreter(python, at); i++)
        at = next_interpreter(python, at);
    return at;
}

void python_list_threads(struct python *python, python_address_list *threads)
{
    struct python_heap *heap = &python->heap;
    target_addr interpreter = first_interpreter(python);
    for (size_t i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
        target_addr thread = python_word(heap, interpreter + heap->layout.states.threads);
        for (; thread && threads->count < MOST_THREADS;
             thread = python_word(heap, thread + heap->layout.states.next_thread))
            vec_push(threads, thread);
        interpreter = next_interpreter(python, interpreter);
    }
}

static target_addr pthread_of(struct python *python, target_addr thread)
{
    return python_word(&python->heap, thread + python->heap.layout.states.pthread);
}

static pid_t id_of(struct python *python, target_addr thread)
{
    uint32_t offset = python->heap.layout.states.tid;
    return python_signed(&python->heap,
                         offset ? thread + offset : pthread_of(python, thread) + python->tid_offset,
                         sizeof(pid_t));
}

target_addr python_innermost_frame(struct python *python, target_addr thread)
{
    const struct python_layout *layout = &python->heap.layout;
    target_addr first = python_word(&python->heap, thread + layout->states.frame);
    return layout->cframe.previous ? python_word(&python->heap, first + layout->cframe.frame)
                                   : first;
}

/*
 * A thread has a state in each interpreter that it has entered, newest first, and one that it has
 * made for a new thread may bear its id for a while. The first that has frames is the one.
 */
static void index_threads(struct python *python)
{
    python_address_list threads = {0};
    python_list_threads(python, &threads);
    map_deinit(&python->threads);
    vec_for_each (thread, &threads) {
        uint64_t id = (uint64_t)id_of(python, *thread);
        target_addr other = (uintptr_t)map_get(&python->threads, id);
        if (!other || !python_innermost_frame(python, other))
            map_put(&python->threads, id, python_as_value(*thread));
    }
    vec_deinit(&threads);
}

target_addr python_find_thread(struct python *python, const struct stack_origin *origin)
{
    pid_t id = runtime_thread_id(origin);
    target_addr known = (uintptr_t)map_get(&python->threads, (uint64_t)id);
    if (known && id_of(python, known) == id && python_innermost_frame(python, known) &&
        !next_interpreter(python, first_interpreter(python)))
        return known;
    index_threads(python);
    return (uintptr_t)map_get(&python->threads, (uint64_t)id);
}

target_addr python_global(struct python *python, const char *module, const char *name)
{
    struct python_heap *heap = &python->heap;
    target_addr modules =
        python_word(heap, python_main_interpreter(python) + heap->layout.states.modules);
    return python_dict_get(heap, python_first_member(heap, python_dict_get(heap, modules, module)),
                           name);
}

/* The keys of threading._active are pthread_t's, and such a number is its own hash. */
static void index_thread_objects(struct python *python)
{
    if (!python->named_threads)
        python->named_threads = python_global(python, "threading", "_active");
    python_item_list items = {0};
    python_dict_items(&python->heap, python->named_threads, &items);
    vec_for_each (item, &items)
        if (item->value)
            map_put(&python->thread_objects, item->hash, python_as_value(item->value));
    vec_deinit(&items);
}

static const char *name_of(struct python *python, target_addr thread)
{
    if (!python->thread_objects.count)
        index_thread_objects(python);
    target_addr object = (uintptr_t)map_get(&python->thread_objects, pthread_of(python, thread));
    return object ? python_string(&python->heap, python_attribute(&python->heap, object, "_name"))
                  : NULL;
}

static target_addr gil_of(struct python *python, target_addr thread)
{
    struct python_heap *heap = &python->heap;
    const struct python_states *states = &heap->layout.states;
    if (heap->layout.minor < 12)
        return python->state + states->gil;
    return python_word(heap, python_word(heap, thread + states->interpreter) + states->gil);
}

target_addr python_gil_holder(struct python *python, target_addr thread)
{
    struct python_heap *heap = &python->heap;
    target_addr gil = gil_of(python, thread);
    return python_signed(heap, gil + heap->layout.gil.is_locked, sizeof(int)) == 1
               ? python_word(heap, gil + heap->layout.gil.holder)
               : 0;
}

bool python_waits_for_gil(struct python *python, target_addr thread, target_addr futex)
{
    const struct python_layout *layout = &python->heap.layout;
    target_addr gil = futex ? gil_of(python, thread) : 0;
    return gil && futex >= gil + layout->gil.condition && futex < gil + layout->gil.size;
}

void python_describe_thread(struct python *python, const struct stack_origin *origin,
                            struct thread_facts *facts)
{
    target_addr thread = python_find_thread(python, origin);
    if (!thread)
        return;
    facts->name = name_of(python, thread);
    target_addr holder = python_gil_holder(python, thread);
    if (holder == thread) {
        facts->holds = intern("the GIL");
    } else if (python_waits_for_gil(python, thread, origin->futex)) {
        facts->wait.kind = intern("gil");
        facts->wait.description = intern("the GIL");
        facts->wait.address = gil_of(python, thread);
        facts->wait.holder_id = holder ? id_of(python, holder) : 0;
    }
}
