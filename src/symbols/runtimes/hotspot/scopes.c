#include "symbols/runtimes/hotspot/scopes.h"

enum {
    MOST_SITES = 1 << 17,
    MOST_SCOPES = 128,
    LARGEST_TABLE = 4 << 20,
    STEPS_TO_SAFEPOINT = 512,
    LONGEST_INSTRUCTION = 15,
    CODE_WINDOW = 1024,
};

/* The VM's PcDesc, which is the same in every version. */
struct safepoint {
    int32_t pc_offset;
    uint32_t scope; /* 0 for none */
    uint32_t objects, flags;
};

struct safepoints {
    struct safepoint *items; /* in the order of their pcs */
    size_t count;
    target_addr code_start;
};

static int compare_safepoints(const void *left, const void *right)
{
    int32_t a = ((const struct safepoint *)left)->pc_offset;
    int32_t b = ((const struct safepoint *)right)->pc_offset;
    return (a > b) - (a < b);
}

static uint32_t scope_at(const struct safepoints *table, target_addr pc)
{
    struct safepoint key = {(int32_t)(pc - table->code_start)};
    const struct safepoint *found =
        bsearch(&key, table->items, table->count, sizeof key, compare_safepoints);
    return found ? found->scope : 0;
}

struct search {
    target_addr places[STEPS_TO_SAFEPOINT];
    size_t count;
};

static void reach(struct search *search, const struct blob *blob, target_addr place)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->places[i] == place)
            return;
    if (search->count < COUNT_OF(search->places) && range_holds(blob->code, place))
        search->places[search->count++] = place;
}

/* Breadth first, along both ways of each branch. 0 if the method returns before any. */
static uint32_t next_scope(const struct stack_origin *origin, const struct blob *blob,
                           const struct safepoints *table, target_addr pc)
{
    struct search search = {{pc}, 1};
    uint8_t storage[CODE_WINDOW];
    struct code window = {0};
    for (size_t i = 0; i < search.count; i++) {
        target_addr place = search.places[i];
        struct code code = {cursor_from(window.bytes, place - window.address), place};
        if (code.bytes.left < LONGEST_INSTRUCTION)
            code = window =
                (struct code){peek_bytes(origin->heap, place, storage, sizeof storage), place};
        struct code_step step;
        if (!origin->abi->linkage->step(&code, &step))
            continue;
        if (step.kind == STEP_RETURN)
            return 0;
        uint32_t scope = step.ends_flow ? 0 : scope_at(table, code.address);
        if (scope)
            return scope;
        if (!step.ends_flow)
            reach(&search, blob, code.address);
        if (step.kind == STEP_BRANCH)
            reach(&search, blob, step.target);
    }
    return 0;
}

/* Returns how many there are, or 0 if they are damaged. */
static size_t read_scopes(struct vm *vm, const struct memory *heap, const struct blob *blob,
                          uint32_t scope, const struct location **locations)
{
    const struct vm_layout *layout = &vm->layout;
    for (size_t count = 0; count < MOST_SCOPES;) {
        uint8_t storage[16];
        struct cursor stream = peek_bytes(heap, blob->scopes + scope, storage, sizeof storage);
        uint32_t outer = vm_unpack(layout, &stream);
        uint64_t method_number = vm_unpack(layout, &stream); /* from 1 */
        int64_t index = (int64_t)vm_unpack(layout, &stream) - 1;
        target_addr address = peek_word(heap, blob->metadata + (method_number - 1) * WORD);
        const struct java_method *method = java_method_at(&vm->methods, layout, heap, address);
        if (stream.failed || !method_number || !method || outer >= scope ||
            index > (int64_t)range_size(method->bytecode))
            return 0;
        locations[count++] = java_method_location(method, layout, index, outer != 0);
        if (!outer)
            return count;
        scope = outer;
    }
    return 0;
}

static struct compiled_site *read_site(struct vm *vm, const struct stack_origin *origin,
                                       const struct blob *blob, target_addr pc)
{
    const struct memory *heap = origin->heap;
    uint64_t size = range_size(blob->safepoints);
    if (size > LARGEST_TABLE)
        return NULL;
    AUTO_FREE struct safepoint *items = xcalloc(size + 1, 1);
    struct safepoints table = {items, size / sizeof *items, blob->code.start};
    if (size && !memory_read(heap, blob->safepoints.start, items, size))
        return NULL;
    uint32_t scope = scope_at(&table, pc);
    /* A call that cannot reach a safepoint, as of native code, is not in the table. */
    bool can_be_returned_to = scope || generated_code_follows_call(origin, pc);
    if (!scope && table.count && pc >= blob->frame_complete && pc < blob->stubs)
        scope = next_scope(origin, blob, &table, pc);

    const struct location *locations[MOST_SCOPES];
    const struct java_method *method =
        java_method_at(&vm->methods, &vm->layout, heap, blob->method);
    if (!method)
        return NULL;
    locations[0] = java_method_location(method, &vm->layout, -1, false);
    const char *name = method->name;
    size_t count = scope ? read_scopes(vm, heap, blob, scope, locations) : 1;
    if (!count || locations[count - 1]->function != name)
        return NULL;
    size_t locations_size = count * sizeof(const struct location *);
    struct compiled_site *site = xcalloc(1, sizeof *site + locations_size);
    site->can_be_returned_to = can_be_returned_to;
    site->count = count;
    memcpy(site->locations, locations, locations_size);
    return site;
}

const struct compiled_site *compiled_site_at(struct vm *vm, const struct stack_origin *origin,
                                             const struct blob *blob, target_addr pc)
{
    uint64_t key = KEY_OF(pc, blob->id, blob->method);
    struct compiled_site *site = map_get(&vm->sites, key);
    if (site)
        return site;
    if (vm->sites.count >= MOST_SITES)
        map_deinit_and_free(&vm->sites);
    site = read_site(vm, origin, blob, pc);
    if (site)
        map_put(&vm->sites, key, site);
    return site;
}
