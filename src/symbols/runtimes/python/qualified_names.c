/*
 * Before 3.11 only a function or a generator has the qualified name of its code, and a frame does
 * not lead to its function. So that is sought where it is likely to be.
 */
#include "symbols/runtimes/python/parts.h"

enum {
    WORD = 8,
    MOST_SLOTS = 512,
    MOST_BASES = 32,
};

static const char *name_if_runs(struct python_heap *heap, target_addr callable, target_addr code)
{
    if (python_is(heap, callable, "method") || python_is(heap, callable, "classmethod"))
        callable = python_first_member(heap, callable);
    if (!python_is(heap, callable, "function") ||
        python_word(heap, callable + heap->layout.function.code) != code)
        return NULL;
    return python_string(heap, python_word(heap, callable + heap->layout.function.name));
}

/* A function that Python code calls stays on the caller's stack of values until it returns. */
static const char *name_from_caller(struct python_heap *heap, const struct python_frame *frame)
{
    target_addr caller = python_word(heap, frame->address + heap->layout.frame.previous);
    uint64_t slots = min_u64(python_first_member(heap, caller), MOST_SLOTS);
    const char *name = NULL;
    for (uint64_t i = 0; i < slots && !name; i++)
        name = name_if_runs(heap, python_word(heap, caller + heap->layout.frame.locals + i * WORD),
                            frame->code);
    return name;
}

static const char *name_in_class_of(struct python_heap *heap, target_addr self, target_addr code,
                                    const char *plain)
{
    const struct python_layout *layout = &heap->layout;
    target_addr bases =
        python_word(heap, python_word(heap, self + layout->object.type) + layout->type.bases);
    uint64_t count = python_is(heap, bases, "tuple") ? python_first_member(heap, bases) : 0;
    const char *name = NULL;
    for (uint64_t i = 0; i < min_u64(count, MOST_BASES) && !name; i++) {
        target_addr base = python_word(heap, bases + layout->object.size + (1 + i) * WORD);
        target_addr method =
            python_dict_get(heap, python_word(heap, base + layout->type.dict), plain);
        name = name_if_runs(heap, method, code);
    }
    return name;
}

/*
 * A method that C code calls, as __init__ is, is in a class of its first argument. If an inner
 * function uses that argument, it has been moved to a cell.
 */
static const char *name_from_class(struct python_heap *heap, const struct python_frame *frame,
                                   const char *plain)
{
    target_addr locals = frame->address + heap->layout.frame.locals;
    if (python_word(heap, locals))
        return name_in_class_of(heap, python_word(heap, locals), frame->code, plain);
    uint64_t slots = min_u64(python_first_member(heap, frame->address), MOST_SLOTS);
    const char *name = NULL;
    for (uint64_t i = 0; i < slots && !name; i++) {
        target_addr cell = python_word(heap, locals + i * WORD);
        if (python_is(heap, cell, "cell"))
            name = name_in_class_of(heap, python_first_member(heap, cell), frame->code, plain);
    }
    return name;
}

/* A decorator may have given its wrapper the name of what it wraps. */
static bool ends_with_part(const char *qualified, const char *plain)
{
    const char *dot = qualified ? strrchr(qualified, '.') : NULL;
    return dot && strcmp(dot + 1, plain) == 0;
}

const char *python_qualify(struct python *python, const struct python_frame *frame,
                           const char *name)
{
    struct python_heap *heap = &python->heap;
    const struct python_layout *layout = &heap->layout;
    uint64_t identity[] = {frame->code, (uintptr_t)name,
                           python_word(heap, frame->code + layout->code.lines)};
    uint64_t key = hash_bytes(identity, sizeof identity);
    const char *found = map_get(&python->qualified_names, key);
    if (found)
        return found;
    target_addr generator = python_word(heap, frame->address + layout->frame.generator);
    found = generator ? python_string(heap, python_word(heap, generator + layout->generator.name))
                      : name_from_caller(heap, frame);
    if (!found)
        found = name_from_class(heap, frame, name);
    if (!ends_with_part(found, name))
        found = name;
    map_put(&python->qualified_names, key, (void *)found);
    return found;
}
