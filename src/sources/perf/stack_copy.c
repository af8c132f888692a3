#include "sources/perf/stack_copy.h"

#include <string.h>

static size_t read_copy(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct stack_copy *copy = CONTAINER_OF(memory, struct stack_copy, memory);
    struct cursor rest = cursor_from(copy->bytes, address - copy->base);
    if (!rest.left && copy->heap)
        return copy->heap->read(copy->heap, address, out, size);
    size = min_u64(size, rest.left);
    if (size)
        memcpy(out, rest.at, size);
    return size;
}

struct stack_copy stack_copy_of(target_addr base, struct cursor bytes)
{
    return (struct stack_copy){{read_copy}, base, bytes};
}

const struct stack_copy *stack_copy_behind(const struct memory *memory)
{
    return memory->read == read_copy ? CONTAINER_OF(memory, struct stack_copy, memory) : NULL;
}
