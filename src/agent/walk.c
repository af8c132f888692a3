/* Walks the stack by the steps that the engine has published, which is far cheaper than a copy. */
#include "agent/agent.h"

static inline const struct walk_step *look_up_step(const struct walk_table *table, target_addr pc)
{
    const struct walk_step *step = &table->steps[address_table_home(pc, WALK_TABLE_MASK)];
    for (size_t i = 0; i < ADDRESS_TABLE_PROBES; i++)
        if (__atomic_load_n(&step[i].pc, __ATOMIC_ACQUIRE) == pc)
            return &step[i];
    return NULL;
}

/* A step may be stale, or a frame pointer no such thing, so nothing outside the stack is read. */
static inline bool read_slot(struct address_range stack, target_addr slot, uint64_t *value)
{
    if (slot < stack.start || slot > stack.end - sizeof *value)
        return false;
    *value = *IN_TARGET(const uint64_t, slot);
    return true;
}

uint64_t *walk_callers(const struct hook_context *context, const struct record *entry,
                       uint64_t *out)
{
    const struct walk_table *table = &context->tables->walk;
    const struct address_range stack = context->block->stack;
    target_addr pc = entry->value, sp = entry->frame;
    uint64_t frame_pointer = context->frame->value[table->frame_pointer];
    if (!range_holds(stack, sp))
        return NULL;
    uint64_t *pcs = out + 1;
    pcs[0] = context->hook->pc;
    const struct walk_step *step = NULL;
    for (size_t count = 1; pc;) {
        if (count == WALK_LIMIT) {
            pcs[count++] = CHAIN_TRUNCATED;
            *out = count;
            return pcs + count;
        }
        /* The deepest stacks are recursions. */
        if (count == 1 || pc != pcs[count - 1])
            step = look_up_step(table, pc);
        if (!step)
            return NULL;
        pcs[count++] = pc;
        if (step->base == WALK_ENDS) {
            *out = count;
            return pcs + count;
        }
        sp = (step->base == WALK_FROM_SP ? sp : frame_pointer) + step->frame_size;
        if (!read_slot(stack, sp - step->return_depth, &pc) ||
            (step->frame_pointer_depth &&
             !read_slot(stack, sp - step->frame_pointer_depth, &frame_pointer)))
            return NULL;
        pc &= table->code_address_mask;
    }
    return NULL;
}

static inline uint64_t read_word(const void *context UNUSED, target_addr address)
{
    typedef uint64_t __attribute__((aligned(1))) unaligned_word;
    return *IN_TARGET(const unaligned_word, address);
}

uint64_t *walk_fingerprint(const struct hook_context *context, const struct record *entry,
                           uint64_t *out)
{
    const struct fingerprint_table *table = &context->tables->fingerprints;
    uint64_t print = table->seed;
    const uint64_t *end = print ? walk_callers(context, entry, out) : NULL;
    if (!end)
        return NULL;
    for (const uint64_t *pc = out + 1; pc < end; pc++)
        print = fingerprint_add(print, *pc);
    *out = fingerprint_add_chain(print, &context->block->chain, read_word, NULL);
    for (size_t way = 0; *out && way < FINGERPRINT_WAYS; way++)
        if (table->rows[*out % FINGERPRINT_ROWS][way] == *out)
            return out + 1;
    return NULL;
}
