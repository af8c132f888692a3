#include "views/memory/allocation_calls.h"

#include "base/buffer.h"
#include "symbols/address_space.h"

#include <fnmatch.h>

enum {
    LONGEST_COPIED_STRING = 4096
};

/* Other allocators also define these under a prefix, or under nothing else. */
static const char *const prefixes[] = {"", "je_", "_rjem_", "tc_", "mi_"};
static const struct allocation_call c_functions[] = {
    {"malloc", ACTION_ALLOCATE},
    {"calloc", ACTION_ALLOCATE, 1, .has_count = true},
    {"aligned_alloc", ACTION_ALLOCATE, 1},
    {"memalign", ACTION_ALLOCATE, 1},
    {"posix_memalign", ACTION_ALLOCATE, 2, .stores_address = true},
    {"valloc", ACTION_ALLOCATE},
    {"pvalloc", ACTION_ALLOCATE},
    {"mallocx", ACTION_ALLOCATE},
    {"realloc", ACTION_REALLOCATE, 1},
    {"reallocarray", ACTION_REALLOCATE, 2, .has_count = true},
    {"rallocx", ACTION_REALLOCATE, 1},
    {"xallocx", ACTION_RESIZE, 1},
    {"free", ACTION_FREE},
    {"cfree", ACTION_FREE},
    {"free_sized", ACTION_FREE},
    {"free_aligned_sized", ACTION_FREE},
    {"dallocx", ACTION_FREE},
    {"sdallocx", ACTION_FREE},
};

/* The replaceable forms of new and delete. The placement forms allocate nothing. */
static const struct allocation_call other_functions[] = {
    {"_Zn[wa][mj]", ACTION_ALLOCATE},
    {"_Zn[wa][mj]RKSt9nothrow_t", ACTION_ALLOCATE},
    {"_Zn[wa][mj]St11align_val_t", ACTION_ALLOCATE},
    {"_Zn[wa][mj]St11align_val_tRKSt9nothrow_t", ACTION_ALLOCATE},
    {"_Zd[la]Pv", ACTION_FREE},
    {"_Zd[la]Pv[mj]", ACTION_FREE},
    {"_Zd[la]PvRKSt9nothrow_t", ACTION_FREE},
    {"_Zd[la]PvSt11align_val_t", ACTION_FREE},
    {"_Zd[la]Pv[mj]St11align_val_t", ACTION_FREE},
    {"_Zd[la]PvSt11align_val_tRKSt9nothrow_t", ACTION_FREE},
    {"sbrk", ACTION_SBRK},

    /* What only tcmalloc and mimalloc have. */
    {"tc_malloc_skip_new_handler", ACTION_ALLOCATE},
    {"tc_new", ACTION_ALLOCATE},
    {"tc_new_nothrow", ACTION_ALLOCATE},
    {"tc_new_aligned*", ACTION_ALLOCATE},
    {"tc_newarray*", ACTION_ALLOCATE},
    {"tc_delete*", ACTION_FREE},
    {"mi_zalloc", ACTION_ALLOCATE},
    {"mi_[mz]alloc_small", ACTION_ALLOCATE},
    {"mi_[mz]alloc_aligned", ACTION_ALLOCATE},
    {"mi_[mz]alloc_aligned_at", ACTION_ALLOCATE},
    {"mi_new", ACTION_ALLOCATE},
    {"mi_new_nothrow", ACTION_ALLOCATE},
    {"mi_new_aligned*", ACTION_ALLOCATE},
    {"mi_mallocn", ACTION_ALLOCATE, 1, .has_count = true},
    {"mi_new_n", ACTION_ALLOCATE, 1, .has_count = true},
    {"mi_calloc_aligned", ACTION_ALLOCATE, 1, .has_count = true},
    {"mi_calloc_aligned_at", ACTION_ALLOCATE, 1, .has_count = true},
    {"mi_reallocf", ACTION_REALLOCATE, 1},
    {"mi_rezalloc", ACTION_REALLOCATE, 1},
    {"mi_new_realloc", ACTION_REALLOCATE, 1},
    {"mi_realloc_aligned*", ACTION_REALLOCATE, 1},
    {"mi_rezalloc_aligned*", ACTION_REALLOCATE, 1},
    {"mi_reallocn", ACTION_REALLOCATE, 2, .has_count = true},
    {"mi_new_reallocn", ACTION_REALLOCATE, 2, .has_count = true},
    {"mi_recalloc*", ACTION_REALLOCATE, 2, .has_count = true},
    {"mi_aligned_*recalloc", ACTION_REALLOCATE, 2, .has_count = true},
    {"mi_free_size", ACTION_FREE},
    {"mi_free_size_aligned", ACTION_FREE},
    {"mi_free_aligned", ACTION_FREE},
    {"mi_heap_[mz]alloc", ACTION_ALLOCATE, 1, .takes_heap = true},
    {"mi_heap_malloc_small", ACTION_ALLOCATE, 1, .takes_heap = true},
    {"mi_heap_[mz]alloc_aligned", ACTION_ALLOCATE, 1, .takes_heap = true},
    {"mi_heap_[mz]alloc_aligned_at", ACTION_ALLOCATE, 1, .takes_heap = true},
    {"mi_heap_alloc_new", ACTION_ALLOCATE, 1, .takes_heap = true},
    {"mi_heap_mallocn", ACTION_ALLOCATE, 2, .has_count = true, .takes_heap = true},
    {"mi_heap_calloc*", ACTION_ALLOCATE, 2, .has_count = true, .takes_heap = true},
    {"mi_heap_alloc_new_n", ACTION_ALLOCATE, 2, .has_count = true, .takes_heap = true},
    {"mi_heap_realloc", ACTION_REALLOCATE, 2, .takes_heap = true},
    {"mi_heap_reallocf", ACTION_REALLOCATE, 2, .takes_heap = true},
    {"mi_heap_realloc_aligned*", ACTION_REALLOCATE, 2, .takes_heap = true},
    {"mi_heap_rezalloc*", ACTION_REALLOCATE, 2, .takes_heap = true},
    {"mi_heap_reallocn", ACTION_REALLOCATE, 3, .has_count = true, .takes_heap = true},
    {"mi_heap_recalloc*", ACTION_REALLOCATE, 3, .has_count = true, .takes_heap = true},
    {"mi_strdup", ACTION_ALLOCATE, .copies_string = true},
    {"mi_strndup", ACTION_ALLOCATE, .copies_string = true},
    {"mi_heap_str*dup", ACTION_ALLOCATE, .copies_string = true, .takes_heap = true},
    {"mi_heap_set_default", ACTION_CHOOSE_HEAP},
    {"mi_heap_delete", ACTION_MERGE_HEAP},
    {"mi_heap_destroy", ACTION_DESTROY_HEAP},
};

/* A compiler's pieces and copies of a function take other arguments than it does. */
static const char pieces[] = "!mi_*.*,!tc_*.*,";

/* Their new and delete only call malloc and free, and a second probe would double the cost. */
static const char standard_libraries[] = "!_Z*@libstdc++,!_Z*@libc++,!_Z*@libc++abi";

static const struct allocation_call syscalls[] = {
    {"mmap", ACTION_MMAP},     {"mmap2", ACTION_MMAP},        {"munmap", ACTION_MUNMAP},
    {"mremap", ACTION_MREMAP}, {"mprotect", ACTION_MPROTECT}, {"brk", ACTION_BRK},
    {"shmat", ACTION_SHMAT},   {"shmdt", ACTION_SHMDT},
};

bool allocation_functions_select(struct pattern_list *patterns, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t prefix = 0; prefix < COUNT_OF(prefixes); prefix++)
        for (size_t i = 0; i < COUNT_OF(c_functions); i++)
            buffer_printf(&text, "%s%s,", prefixes[prefix], c_functions[i].name);
    for (size_t i = 0; i < COUNT_OF(other_functions); i++)
        buffer_printf(&text, "%s,", other_functions[i].name);
    buffer_add(&text, pieces);
    buffer_add(&text, standard_libraries);
    return pattern_list_parse(patterns, buffer_text(&text), PATTERN_FUNCTIONS, error);
}

static const struct allocation_call *find(const struct allocation_call *table, size_t count,
                                          const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(table[i].name, name, 0) == 0)
            return &table[i];
    return NULL;
}

static const struct allocation_call *identify(const struct callee *callee)
{
    if (callee->kind == CALL_SYSCALL)
        return find(syscalls, COUNT_OF(syscalls), callee->name);
    if (callee->kind != CALL_FUNCTION || !callee->symbol)
        return NULL;
    const struct allocation_call *found =
        find(other_functions, COUNT_OF(other_functions), callee->symbol);
    for (size_t i = 0; i < COUNT_OF(prefixes) && !found; i++)
        if (strncmp(callee->symbol, prefixes[i], strlen(prefixes[i])) == 0)
            found = find(c_functions, COUNT_OF(c_functions), callee->symbol + strlen(prefixes[i]));
    return found;
}

/* Where there is an mmap2, mmap is the old call that takes its arguments in memory. */
static bool is_old_mmap(const struct callee *callee)
{
    return callee->abi->word_size < sizeof(uint64_t) && strcmp(callee->name, "mmap") == 0;
}

const struct allocation_call *allocation_call_prepare(struct callee *callee)
{
    const struct allocation_call *kind = identify(callee);
    if (!kind)
        return NULL;
    bool gains_nothing = kind->action == ACTION_FREE || kind->action == ACTION_SBRK ||
                         kind->action == ACTION_MUNMAP || kind->action == ACTION_SHMDT ||
                         is_heap_action(kind->action);
    callee_capture_also(callee, (callee->kind == CALL_SYSCALL ? 0 : CAPTURE_INTEGERS) |
                                    (gains_nothing ? 0 : CAPTURE_CALLERS));
    if (kind->stores_address)
        callee_capture_step(callee, (struct capture_step){
                                        .kind = CAPTURE_BYTES,
                                        .time = CAPTURE_AT_EXIT,
                                        .unit = 1,
                                        .address = {CAPTURE_ARG0},
                                        .count = {.offset = (uint16_t)callee->abi->word_size},
                                        .limit = callee->abi->word_size,
                                    });
    callee->measures_result = kind->copies_string;
    if (kind->copies_string)
        callee_capture_step(callee, (struct capture_step){
                                        .kind = CAPTURE_STRING,
                                        .time = CAPTURE_AT_EXIT,
                                        .unit = 1,
                                        .address = {CAPTURE_RESULT},
                                        .count = {.offset = LONGEST_COPIED_STRING},
                                        .limit = LONGEST_COPIED_STRING,
                                    });
    /* A segment's size is read from /proc, so it must still be attached. */
    if (kind->action == ACTION_SHMAT || is_old_mmap(callee))
        callee->plan_count = 0;
    return kind;
}

/* In the program itself, only the running call shows that a mapping is the allocator's. */
void allocation_call_trim(struct callee *callee)
{
    const struct allocation_call *kind = identify(callee);
    callee->is_entry_only =
        kind && kind->action == ACTION_FREE && strstr(callee->object, ".so") != NULL;
}

/* Past the part that was copied, it is read from the process, which has most likely kept it. */
static uint64_t returned_string_size(const struct event *exit)
{
    target_addr start = exit->call->words.results[0];
    char piece[LONGEST_COPIED_STRING];
    for (uint64_t length = 0;; length += sizeof piece) {
        size_t size = exit->memory->read(exit->memory, start + length, piece, sizeof piece);
        if (!size && length)
            size = address_space_read(exit->thread->space, start + length, piece, sizeof piece);
        size_t found = strnlen(piece, size);
        if (found < sizeof piece)
            return length + found + 1;
    }
}

uint64_t allocation_call_size(const struct allocation_call *kind, const struct event *exit)
{
    if (kind->copies_string)
        return returned_string_size(exit);
    const uint64_t *size = &exit->call->words.integers[kind->size_at];
    uint64_t product;
    if (kind->has_count)
        return __builtin_mul_overflow(size[-1], *size, &product) ? UINT64_MAX : product;
    return *size;
}

target_addr allocation_call_address(const struct allocation_call *kind, const struct event *exit)
{
    const struct call_words *words = &exit->call->words;
    target_addr address = 0;
    if (kind->action == ACTION_RESIZE)
        return words->results[0] >= words->integers[kind->size_at] ? words->integers[0] : 0;
    if (!kind->stores_address)
        return words->results[0];
    if ((int)words->results[0] == 0)
        memory_read(exit->memory, words->integers[0], &address, exit->call->callee->abi->word_size);
    return address;
}

struct mmap_request mmap_call_request(const struct event *exit)
{
    const uint64_t *args = exit->call->words.integers;
    uint32_t stored[4] = {0};
    if (!is_old_mmap(exit->call->callee))
        return (struct mmap_request){args[1], (int)args[2], (int)args[3]};
    memory_read(exit->memory, args[0], stored, sizeof stored);
    return (struct mmap_request){stored[1], (int)stored[2], (int)stored[3]};
}
