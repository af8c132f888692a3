#include "find/find_syscalls.h"

#include "arch/agent.h"
#include "arch/syscall_sites.h"
#include "base/alloc.h"
#include "base/search.h"
#include "symbols/elf/frame_index.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

enum {
    WORD = sizeof(uint32_t),
    /* How far before a syscall its number may be loaded, for that to count as proof. */
    NUMBER_REACH = 16 * WORD,
};

/* What is known of a word. */
enum {
    /*
     * A call may never return, and then data can follow it. A call also destroys the register of a
     * syscall's number, so the flow is trusted again once that is loaded.
     */
    REACHED_PAST_CALL = 1 << 0,
    REACHED = 1 << 1,
    LOADED = 1 << 2,
    ADDRESS_TAKEN = 1 << 3,
};

struct path {
    target_addr address;
    uint8_t mark;
};

struct search {
    struct object_file *file;
    const struct abi_syscall_sites *port;
    struct file_syscalls *found;
    struct address_range span;
    uint8_t *marks; /* one for each word of the span */
    VEC(struct path) paths;
};

static uint32_t word_at(const struct search *search, target_addr address)
{
    struct cursor bytes = elf_image_at(&search->file->image, address);
    return (uint32_t)cursor_unsigned(&bytes, WORD);
}

static bool decode(const struct search *search, target_addr address,
                   struct instruction *instruction)
{
    struct cursor bytes = elf_image_at(&search->file->image, address);
    return search->file->abi->cpu->decode(bytes.at, bytes.left, address, instruction);
}

static uint8_t marks_at(const struct search *search, target_addr address)
{
    return range_holds(search->span, address) ? search->marks[(address - search->span.start) / WORD]
                                              : 0;
}

static void mark(struct search *search, target_addr address, uint8_t marks)
{
    if (range_holds(search->span, address))
        search->marks[(address - search->span.start) / WORD] |= marks;
}

static void add_path(struct search *search, target_addr address, uint8_t marks)
{
    vec_push(&search->paths, (struct path){address, marks});
}

/* Goes straight on from the start of a path, and leaves each branch for later. */
static void follow(struct search *search, struct path path, struct address_range bounds)
{
    struct instruction next;
    for (target_addr at = path.address;
         range_holds(bounds, at) && !(marks_at(search, at) & (REACHED | path.mark)) &&
         decode(search, at, &next);
         at += WORD) {
        mark(search, at, path.mark);
        struct word_facts facts = search->port->examine(word_at(search, at), at);
        for (target_addr word = facts.literal.start; word < facts.literal.end; word += WORD)
            mark(search, word, LOADED);
        if (facts.address_taken)
            mark(search, facts.address_taken, ADDRESS_TAKEN);
        if (facts.sets_number)
            path.mark = REACHED;
        if (next.target)
            add_path(search, next.target, path.mark);
        if (next.flow == FLOW_CALL)
            path.mark = REACHED_PAST_CALL;
        if (next.flow == FLOW_JUMP)
            return;
    }
}

static void follow_all(struct search *search, struct address_range bounds)
{
    while (search->paths.count)
        follow(search, search->paths.items[--search->paths.count],
               range_overlap(bounds, search->span));
}

static void follow_function_of(struct search *search, target_addr address)
{
    struct code_range function;
    if (!function_range(search->file, address, &function))
        return;
    add_path(search, function.start, REACHED);
    follow_all(search, (struct address_range){function.start, function.end});
}

/* For code that has no unwind tables and no names. It takes far longer. */
static void follow_whole_file(struct search *search)
{
    for (size_t i = 0; i < range_size(search->span) / WORD; i++)
        search->marks[i] &= LOADED | ADDRESS_TAKEN;
    size_t count;
    const struct code_range *functions = frame_index_ranges(search->file, &count);
    for (size_t i = 0; i < count; i++)
        add_path(search, functions[i].start, REACHED);
    vec_for_each (symbol, &own_symbols(search->file)->code)
        if (symbol->kind != SYMBOL_LABEL)
            add_path(search, symbol->address, REACHED);
    if (search->file->image.header.e_entry)
        add_path(search, search->file->image.header.e_entry, REACHED);
    follow_all(search, search->span);
}

static bool has_number_in_function(const struct search *search, target_addr address)
{
    struct code_range function;
    if (!function_range(search->file, address, &function))
        return false;
    target_addr first = max_u64(function.start, excess(address, NUMBER_REACH));
    bool has_number = false;
    struct instruction earlier;
    /* On to the start of the block, as a table of instructions to copy has its address taken. */
    for (target_addr at = address; at > first && !(marks_at(search, at) & ADDRESS_TAKEN);) {
        at -= WORD;
        if (!decode(search, at, &earlier) || earlier.flow == FLOW_JUMP || earlier.flow == FLOW_CALL)
            return has_number;
        has_number |= search->port->examine(word_at(search, at), at).sets_number;
        if (marks_at(search, at) & (ADDRESS_TAKEN | LOADED))
            return false;
    }
    return has_number;
}

enum verdict {
    VERDICT_NONE,
    VERDICT_DATA,
    VERDICT_CODE,
};

static enum verdict judge(const struct search *search, target_addr address)
{
    uint8_t marks = marks_at(search, address);
    if (marks & LOADED)
        return marks & REACHED ? VERDICT_NONE : VERDICT_DATA;
    if (marks & REACHED)
        return VERDICT_CODE;
    if (symbol_at(&own_symbols(search->file)->data, address))
        return VERDICT_DATA;
    return has_number_in_function(search, address) ? VERDICT_CODE : VERDICT_NONE;
}

static void add_code(struct search *search, target_addr start, uint64_t size)
{
    start = align_up(start, WORD);
    size = align_down(min_u64(size, elf_image_at(&search->file->image, start).left), WORD);
    if (size && start + size > start)
        vec_push(&search->found->code, (struct address_range){start, start + size});
}

static void list_code(struct search *search)
{
    const struct elf_image *image = &search->file->image;
    vec_for_each (section, &image->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            add_code(search, section->header.sh_addr, section->header.sh_size);
    if (!search->found->code.count)
        vec_for_each (segment, &image->segments)
            if (segment_is_code(segment))
                add_code(search, segment->p_vaddr, segment->p_filesz);
    vec_sort(&search->found->code, compare_leading_addresses);
}

static void list_candidates(struct search *search)
{
    const struct abi_syscall_sites *port = search->port;
    vec_for_each (range, &search->found->code) {
        const uint8_t *bytes = elf_image_at(&search->file->image, range->start).at;
        for (target_addr at = max_u64(range->start, search->span.end); at < range->end;
             at += WORD) {
            uint32_t word;
            memcpy(&word, bytes + (at - range->start), WORD);
            if ((word & port->mask) == port->value &&
                word_at(search, at - WORD) != port->trampoline_lead)
                vec_push(&search->found->instructions, at);
        }
        search->span.start = search->found->code.items->start;
        search->span.end = max_u64(search->span.end, range->end);
    }
}

static target_addr first_in_doubt(const struct search *search)
{
    vec_for_each (address, &search->found->instructions)
        if (judge(search, *address) == VERDICT_NONE)
            return *address;
    return 0;
}

static void sift_candidates(struct search *search)
{
    struct file_syscalls *found = search->found;
    /* A damaged file may put its sections any distance apart. */
    if (range_size(search->span) > UINT32_MAX) {
        found->doubtful = found->instructions.items[0];
        found->instructions.count = 0;
        return;
    }
    search->marks = xcalloc(range_size(search->span) / WORD, 1);
    vec_for_each (address, &found->instructions)
        follow_function_of(search, *address);
    if (first_in_doubt(search)) {
        follow_whole_file(search);
        found->doubtful = first_in_doubt(search);
    }
    size_t kept = 0;
    vec_for_each (address, &found->instructions)
        if (judge(search, *address) == VERDICT_CODE)
            found->instructions.items[kept++] = *address;
    found->instructions.count = kept;
    free(search->marks);
    vec_deinit(&search->paths);
}

const struct file_syscalls *find_syscalls(struct object_file *file)
{
    if (file->syscalls)
        return file->syscalls;
    file->syscalls = NEW(struct file_syscalls);
    struct search search = {file, file->abi->agent->syscall_sites, file->syscalls};
    list_code(&search);
    list_candidates(&search);
    if (file->syscalls->instructions.count)
        sift_candidates(&search);
    return file->syscalls;
}
