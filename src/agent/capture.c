#include "agent/capture.h"

#include "agent/format.h"
#include "agent/inquiry.h"

/* No page is smaller, so a read that stays within one of these stays within its page. */
enum {
    SMALLEST_PAGE = 4096,
    LARGEST_ERRNO = 4095
};

/* Volatile, so that the compiler cannot turn a loop into memcpy or a string instruction. */
typedef volatile uint64_t loose_u64 __attribute__((aligned(1), may_alias));
typedef volatile uint32_t loose_u32 __attribute__((aligned(1), may_alias));
typedef volatile uint16_t loose_u16 __attribute__((aligned(1), may_alias));
typedef volatile uint8_t loose_u8;

static inline const uint8_t *at(target_addr address)
{
    return (const uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t load(const uint8_t *place, size_t size)
{
    if (size == 8)
        return *(const loose_u64 *)place;
    if (size == 4)
        return *(const loose_u32 *)place;
    return size == 2 ? *(const loose_u16 *)place : *(const loose_u8 *)place;
}

static uint64_t evaluate(struct capture_operand operand, const struct call_words *words)
{
    uint64_t base = 0;
    if (operand.base == CAPTURE_RESULT)
        base = words->results[0];
    else if (operand.base == CAPTURE_STACK_ARGS)
        base = words->stack_args;
    else if (operand.base != CAPTURE_ZERO)
        base = words->integers[operand.base - CAPTURE_ARG0];
    if (!operand.load)
        return base + operand.offset;
    return base ? load(at(base + operand.offset), operand.load) : 0;
}

uint8_t *capture_put(target_addr address, const void *bytes, uint64_t size, uint8_t *out,
                     const uint8_t *end)
{
    if (!capture_has_room(size, out, end))
        return NULL;
    const uint8_t *from = bytes;
    uint8_t *to = out + sizeof(struct capture_chunk);
    size_t done = 0;
    for (; done + 8 <= size; done += 8)
        *(loose_u64 *)(to + done) = load(from + done, 8);
    for (; done < size; done++)
        *(loose_u8 *)(to + done) = (uint8_t)load(from + done, 1);
    return capture_close(address, size, out);
}

uint8_t *capture_copy(target_addr address, uint64_t size, uint8_t *out, const uint8_t *end)
{
    return capture_put(address, at(address), size, out, end);
}

static inline bool has_zero_byte(uint64_t word)
{
    return (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
}

/* With its terminator, but at most `limit`. */
static uint64_t string_size(target_addr address, uint64_t limit)
{
    uint64_t size = 0;
    while (size < limit) {
        const uint8_t *next = at(address + size);
        bool word_fits = (address + size) % SMALLEST_PAGE <= SMALLEST_PAGE - 8;
        if (word_fits && !has_zero_byte(load(next, 8)))
            size += 8;
        else if (load(next, 1))
            size++;
        else
            return size + 1;
    }
    return limit;
}

static inline bool is_framed(target_addr address, uint64_t size)
{
    return size >= CAPTURE_SMALLEST_FRAME &&
           capture_is_framed((uint32_t)load(at(address), sizeof(uint32_t)), size);
}

uint8_t *capture_copy_string(target_addr address, uint64_t limit, uint8_t *out, const uint8_t *end)
{
    return capture_copy(address, string_size(address, limit), out, end);
}

static uint8_t *copy_iovecs(const struct capture_step *step, target_addr address, uint64_t count,
                            uint8_t *out, const uint8_t *end)
{
    const size_t word = sizeof(uintptr_t);
    /* The copy is what the decoder will see, whatever another thread does to the original. */
    const uint8_t *iovec = out + sizeof(struct capture_chunk);
    out = capture_copy(address, count * 2 * word, out, end);
    for (; out && count; count--, iovec += 2 * word) {
        target_addr base = load(iovec, word);
        uint64_t size = load(iovec + word, word);
        if (base && step->kind == CAPTURE_PAYLOAD_IOVEC && is_framed(base, size))
            return NULL;
        if (base && size)
            out = capture_copy(base, min_u64(size, step->limit), out, end);
    }
    return out;
}

static bool passes_descriptors(target_addr control, uint64_t size)
{
    const size_t word = sizeof(uintptr_t), header = word + sizeof CONTROL_RIGHTS;
    for (uint64_t offset = 0; offset + header <= size;) {
        uint64_t length = load(at(control + offset), word);
        if (length < header || length > size)
            break;
        if (load(at(control + offset + word), sizeof CONTROL_RIGHTS) == CONTROL_RIGHTS)
            return true;
        offset += align_up(length, word);
    }
    return false;
}

static uint8_t *copy_messages(const struct capture_step *step, target_addr address, uint64_t count,
                              uint8_t *out, const uint8_t *end)
{
    const size_t word = sizeof(uintptr_t);
    const uint8_t *header = out + sizeof(struct capture_chunk);
    out = capture_copy(address, count * step->unit, out, end);
    for (; out && count; count--, header += step->unit) {
        target_addr name = load(header + MESSAGE_NAME * word, word);
        uint64_t size = load(header + MESSAGE_NAME_SIZE * word, sizeof(uint32_t));
        if (passes_descriptors(load(header + MESSAGE_CONTROL * word, word),
                               load(header + MESSAGE_CONTROL_SIZE * word, word)))
            return NULL;
        if (name && size)
            out = capture_copy(name, min_u64(size, step->limit), out, end);
    }
    return out;
}

static uint8_t *run_step(const struct capture_step *step, const struct call_words *words,
                         uint8_t *out, const uint8_t *end)
{
    target_addr address = evaluate(step->address, words);
    if (!address)
        return out;
    if (step->kind == CAPTURE_STOP)
        return NULL;
    if (step->kind == CAPTURE_FORMAT)
        return format_capture(step, address, words, out, end);
    uint64_t count = min_u64(evaluate(step->count, words), UINT32_MAX);
    if (step->kind == CAPTURE_PAYLOAD && is_framed(address, count))
        return NULL;
    if (step->kind == CAPTURE_IOVEC || step->kind == CAPTURE_PAYLOAD_IOVEC)
        return copy_iovecs(step, address, min_u64(count, step->unit), out, end);
    if (step->kind == CAPTURE_MESSAGES)
        return copy_messages(step, address, count, out, end);
    if (step->kind == CAPTURE_BITS)
        count = align_up(count, 8 * sizeof(uintptr_t)) / 8;
    uint64_t size = min_u64(count * step->unit, step->limit);
    if (step->kind == CAPTURE_STRING)
        size = string_size(address, size);
    return size ? capture_copy(address, size, out, end) : out;
}

/* The answers about a call's descriptors, as they are written. */
struct answers {
    struct inquirer *inquirer;
    unsigned details;
    uint8_t *out;
    const uint8_t *end;
};

static void ask_about(struct answers *answers, uint64_t fd)
{
    answers->out = inquire_descriptor(answers->inquirer, (int)fd, answers->details, answers->out,
                                      answers->end);
}

static void ask_about_items(struct answers *answers, target_addr address, uint64_t size,
                            size_t unit)
{
    for (uint64_t offset = 0; answers->out && offset + sizeof(int) <= size; offset += unit)
        ask_about(answers, load(at(address + offset), sizeof(int)));
}

static void ask_about_set(struct answers *answers, target_addr address, uint64_t count)
{
    for (uint64_t fd = 0; answers->out && fd < count; fd++)
        if (load(at(address + fd / 8), 1) >> fd % 8 & 1)
            ask_about(answers, fd);
}

static void ask_about_passed(struct answers *answers, target_addr control, uint64_t size)
{
    const size_t word = sizeof(uintptr_t), header = word + sizeof CONTROL_RIGHTS;
    for (uint64_t offset = 0; offset + header <= size;) {
        uint64_t length = min_u64(load(at(control + offset), word), size - offset);
        if (length < header)
            break;
        uint64_t type = load(at(control + offset + word), sizeof CONTROL_RIGHTS);
        if (type == CONTROL_RIGHTS || type == CONTROL_PIDFD)
            ask_about_items(answers, control + offset + header, length - header, sizeof(int));
        offset += align_up(length, word);
    }
}

static uint8_t *run_inquiry(const struct capture_step *step, const struct call_words *words,
                            struct answers answers)
{
    if (step->kind == CAPTURE_CPU_TIME)
        return inquire_cpu_time(answers.inquirer, answers.out, answers.end);
    target_addr address = evaluate(step->address, words);
    uint64_t count = (uint32_t)evaluate(step->count, words);
    if (step->kind == CAPTURE_NO_NETLINK)
        return may_be_netlink(answers.inquirer, (int)count) ? NULL : answers.out;
    if (step->kind == CAPTURE_DESCRIPTOR)
        ask_about(&answers, count);
    else if (address && step->kind == CAPTURE_DESCRIPTOR_ITEMS)
        ask_about_items(&answers, address, min_u64(count * step->unit, step->limit), step->unit);
    else if (address && step->kind == CAPTURE_DESCRIPTOR_BITS)
        ask_about_set(&answers, address, min_u64(count, UINT64_C(8) * step->limit));
    else if (address)
        ask_about_passed(&answers, address, min_u64(count, step->limit));
    return answers.out;
}

uint8_t *capture_run(const struct capture_plan *plan, bool at_exit, const struct call_words *words,
                     struct inquirer *inquirer, uint8_t *out, const uint8_t *end)
{
    for (unsigned i = 0; out && i < plan->step_count; i++) {
        const struct capture_step *step = &plan->steps[i];
        if ((step->time != CAPTURE_AT_ENTRY) != at_exit)
            continue;
        if (step->time == CAPTURE_AT_SUCCESS && words->results[0] >= -(uint64_t)LARGEST_ERRNO)
            continue;
        if (step->kind >= CAPTURE_CPU_TIME)
            out = run_inquiry(step, words, (struct answers){inquirer, plan->fd_details, out, end});
        else
            out = run_step(step, words, out, end);
    }
    return out;
}
