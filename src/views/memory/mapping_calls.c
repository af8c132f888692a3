#include "views/memory/mapping_calls.h"

#include "model/machine.h"
#include "views/memory/allocation_stacks.h"

#include <linux/mman.h>

/* A program that maps this much and asks for no backing means to touch only some of it. */
#define LEAST_SPARSE_SIZE (UINT64_C(64) << 20)

/* A sanitizer maps terabytes for its own records, but its stand-in for mmap is the program's. */
static bool is_for_sanitizer(const struct path *paths, path_id stack)
{
    static const char *const libraries[] = {"libasan.", "libhwasan.", "liblsan.", "libtsan.",
                                            "libclang_rt."};
    bool is_inside = false;
    for (path_id at = paths[stack].parent; at; at = paths[at].parent) {
        const struct path_frame *frame = paths[at].frame;
        if (strstr(frame->name, "interceptor_mmap") || strncmp(frame->name, "mmap", 4) == 0)
            return false;
        is_inside |= strncmp(frame->name, "__sanitizer::", strlen("__sanitizer::")) == 0;
        for (size_t i = 0; i < COUNT_OF(libraries); i++)
            is_inside |= frame_is_in_library(frame, libraries[i]);
    }
    return is_inside;
}

struct span span_made_by(const struct path_tree *tree, path_id stack)
{
    const struct path *paths = tree->paths.items;
    if (is_for_sanitizer(paths, stack))
        return (struct span){0};
    const struct path_frame *allocator_entry = NULL;
    for (path_id at = paths[stack].parent; at; at = paths[at].parent) {
        const struct path_frame *frame = paths[at].frame;
        if (at == paths[stack].parent && frame_is_in_library(frame, "ld-linux"))
            return (struct span){0};
        if (strstr(frame->name, "pthread_create"))
            return (struct span){.use = SPAN_STACK};
        if (frame_is_in_allocator(frame))
            allocator_entry = frame;
    }
    /* tcmalloc stands in for the program's own mmap, mremap and sbrk too. */
    if (allocator_entry && !strstr(allocator_entry->name, "map") &&
        !strstr(allocator_entry->name, "sbrk"))
        return (struct span){.use = SPAN_HEAP};
    return (struct span){.path = stack};
}

/* Empty if the kernel will refuse it. */
static struct address_range pages_at(target_addr start, uint64_t size)
{
    uint64_t page_size = traced_machine()->page_size;
    target_addr end = start + align_up(size, page_size);
    bool is_valid = start % page_size == 0 && end > start && end <= INT64_MAX;
    return (struct address_range){start, is_valid ? end : start};
}

void mapping_call_enter(struct mapping_call *running, struct ledger *ledger)
{
    const uint64_t *args = running->call->words.integers;
    running->moved.count = 0;
    if (running->action == ACTION_MUNMAP)
        ledger_unmap(ledger, pages_at(args[0], args[1]), NULL);
    else if (running->action == ACTION_MREMAP && !(args[3] & MREMAP_DONTUNMAP))
        ledger_unmap(ledger, pages_at(args[0], args[1]), &running->moved);
    else if (running->action == ACTION_SHMDT && ledger_span_at(ledger, args[0]))
        ledger_unmap(ledger, ledger_span_at(ledger, args[0])->range, &running->moved);
}

static void finish_mmap(struct ledger *ledger, struct span made, target_addr address,
                        const struct event *exit)
{
    struct mmap_request request = mmap_call_request(exit);
    const int sparse = MAP_ANONYMOUS | MAP_NORESERVE;
    if (made.path && request.protection == PROT_NONE)
        made = (struct span){.use = SPAN_RESERVED};
    else if (made.path && (request.flags & sparse) == sparse && request.size >= LEAST_SPARSE_SIZE)
        made = (struct span){.use = SPAN_OTHER};
    made.range = pages_at(address, request.size);
    ledger_map(ledger, made);
}

static void finish_brk(struct ledger *ledger, struct span made, target_addr new_break,
                       const struct call *brk, const struct call *sbrk)
{
    target_addr old_break = ledger->program_break;
    ledger->program_break = new_break;
    if (new_break != brk->words.integers[0])
        return;
    /* At an attach, /proc gave the break only to the page. */
    if (sbrk)
        old_break = abi_word(brk->callee->abi, new_break - sbrk->words.integers[0]);
    if (!old_break)
        return;
    made.range = (struct address_range){old_break, new_break};
    ledger_map(ledger, made);
    ledger_unmap(ledger, (struct address_range){new_break, old_break}, NULL);
}

static void finish_shmat(struct ledger *ledger, struct span made, target_addr address,
                         const struct mapped_ranges *mappings, const struct event *exit)
{
    /* Through ipc it returns 0, and stores the address where a fourth argument points. */
    if (!address)
        memory_read(exit->memory, exit->call->words.integers[3], &address,
                    exit->call->callee->abi->word_size);
    vec_for_each (mapping, &mappings->list)
        if (mapping->range.start == address)
            made.range = mapping->range;
    ledger_map(ledger, made);
}

void mapping_call_exit(struct mapping_call *running, struct ledger *ledger,
                       const struct event *exit, const struct call *sbrk)
{
    const struct call *call = running->call;
    const uint64_t *args = call->words.integers;
    target_addr result = abi_word(call->callee->abi, call->words.results[0]);
    struct span made = running->made;
    if (call->outcome != CALL_RETURNED || call->error) {
        ledger_restore_spans(ledger, &running->moved);
        return;
    }
    switch (running->action) {
    case ACTION_MMAP:
        finish_mmap(ledger, made, result, exit);
        break;
    case ACTION_MREMAP:
        /* What was not charged, as it is only reserved, stays so. */
        if (running->moved.count && !running->moved.items[0].path &&
            !running->moved.items[0].is_older && made.path)
            made = running->moved.items[0];
        made.range = pages_at(result, args[2]);
        ledger_map(ledger, made);
        break;
    case ACTION_MPROTECT:
        made.range = pages_at(args[0], args[1]);
        if ((int)args[2] == PROT_NONE)
            ledger_decommit(ledger, made.range);
        else
            ledger_commit(ledger, made);
        break;
    case ACTION_BRK:
        finish_brk(ledger, made, result, call, sbrk);
        break;
    case ACTION_SHMAT:
        finish_shmat(ledger, made, result, &running->after, exit);
        break;
    default:
        break;
    }
}
