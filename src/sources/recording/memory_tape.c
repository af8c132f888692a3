#include "sources/recording/memory_tape.h"

#include "symbols/address_space.h"

enum {
    LONGEST_TAPE = 32 << 20 /* well within a block */
};

struct taped_read {
    target_addr address;
    uint64_t asked;
    struct cursor bytes;
};

static size_t read_and_tape(const struct memory *memory, target_addr address, void *out,
                            size_t size)
{
    const struct taping_memory *taping = CONTAINER_OF(memory, struct taping_memory, memory);
    size_t got = taping->source->read(taping->source, address, out, size);
    varint_add(taping->tape, address);
    varint_add(taping->tape, size);
    varint_add(taping->tape, got);
    buffer_add_bytes(taping->tape, out, got);
    return got;
}

struct taping_memory taping_memory_of(const struct memory *source, struct buffer *tape)
{
    return (struct taping_memory){{read_and_tape}, source ? source : &memory_nothing, tape};
}

static size_t read_blanked(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct blanked_memory *blanked = CONTAINER_OF(memory, struct blanked_memory, memory);
    size_t got = blanked->copied->read(blanked->copied, address, out, size);
    if (!got && blanked->tape->length < LONGEST_TAPE)
        got = address_space_read(blanked->space, address, out, size);
    size_t length = strnlen(out, got);
    memset(out, 'x', length);
    return min_u64(got, length + 1);
}

struct blanked_memory blanked_memory_of(const struct event *event, const struct buffer *tape)
{
    return (struct blanked_memory){{read_blanked}, event->memory, event->thread->space, tape};
}

static inline bool take_read(struct cursor *tape, struct taped_read *read)
{
    if (!tape->left)
        return false;
    read->address = varint_take(tape);
    read->asked = varint_take(tape);
    read->bytes = cursor_take(tape, varint_take(tape));
    return !tape->failed;
}

bool tape_matches(struct cursor tape, const struct memory *memory)
{
    uint8_t now[TAPE_CHECK_LIMIT + 1];
    for (struct taped_read read; take_read(&tape, &read);) {
        /* One byte more than was there is enough to tell that there is more now. */
        size_t size = min_u64(read.asked, read.bytes.left + 1);
        if (!memory || memory->read(memory, read.address, now, size) != read.bytes.left ||
            memcmp(now, read.bytes.at, read.bytes.left) != 0)
            return false;
    }
    return true;
}

static size_t read_from_tape(const struct memory *memory, target_addr address, void *out,
                             size_t size)
{
    struct taped_memory *taped = CONTAINER_OF(memory, struct taped_memory, memory);
    struct cursor best = {0}, rest = taped->next;
    struct taped_read read;
    if (take_read(&rest, &read) && read.address == address && read.asked == size) {
        best = read.bytes;
        taped->next = rest;
    } else {
        for (rest = taped->tape; best.left < size && take_read(&rest, &read);) {
            struct cursor part = cursor_from(read.bytes, address - read.address);
            if (part.left > best.left) {
                best = part;
                taped->next = rest;
            }
        }
    }
    size = min_u64(size, best.left);
    if (size)
        memcpy(out, best.at, size);
    return size;
}

struct taped_memory taped_memory_of(struct cursor tape)
{
    return (struct taped_memory){{read_from_tape}, tape, tape};
}
