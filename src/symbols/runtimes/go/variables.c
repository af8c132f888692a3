/* The runtime's variables are told by their shapes, since stripping takes their names. */
#include "base/block_copy.h"
#include "base/intern.h"
#include "symbols/runtimes/go/parts.h"

enum {
    LARGEST_SEARCH = 64 << 20,
    LOWEST_POINTER = 1 << 16,
    MOST_LISTS = 16,
    MOST_THREADS = 1 << 14,
    MOST_REASONS = 256,
    LONGEST_REASON = 64,
};

struct words {
    uint64_t *at;
    size_t count;
};

static void words_deinit(struct words *words)
{
    free(words->at);
}

static struct words read_words(const struct memory *heap, struct address_range range)
{
    size_t size = min_u64(excess(range.end, range.start), LARGEST_SEARCH);
    uint64_t *words = xcalloc(size / WORD + 1, WORD);
    return (struct words){words, heap->read(heap, range.start, words, size) / WORD};
}

static bool could_be_pointer(uint64_t word)
{
    return word >= LOWEST_POINTER && word % WORD == 0 && word >> 56 == 0;
}

static bool is_thread(const struct go *go, const struct memory *heap, target_addr m)
{
    target_addr g0 = could_be_pointer(m) ? peek_word(heap, m + go->layout.m.g0) : 0;
    return could_be_pointer(g0) && g0 != m && peek_word(heap, g0 + go->layout.g.m) == m &&
           peek_word(heap, g0 + go->layout.g.itself) == g0;
}

/* A slice is a pointer, a length and a capacity. */
static bool is_goroutine_slice(const struct go *go, const struct memory *heap,
                               const uint64_t *slice)
{
    if (!could_be_pointer(slice[0]) || !slice[1] || slice[1] > slice[2] || slice[2] > INT32_MAX)
        return false;
    target_addr g = peek_word(heap, slice[0]);
    return could_be_pointer(g) && peek_word(heap, g + go->layout.g.itself) == g &&
           peek_word(heap, g + go->layout.g.id);
}

/* The runtime also keeps the slice's pointer alone, which a small number may happen to follow. */
static bool has_length(const struct go *go, const struct memory *heap, const uint64_t *slice)
{
    target_addr last = peek_word(heap, slice[0] + (slice[1] - 1) * WORD);
    return last && peek_word(heap, last + go->layout.g.itself) == last;
}

void go_find_variables(struct go *go, const struct memory *source)
{
    CLEANUP(words_deinit) struct words bss = read_words(source, go->bss);
    CLEANUP(block_copy_deinit) struct block_copy copy = {0};
    block_copy_reset(&copy, source);
    const struct memory *heap = &copy.memory;
    uint64_t most_goroutines = 0;
    go->thread_lists.count = 0;
    for (size_t i = 0; i + 2 < bss.count; i++) {
        target_addr address = go->bss.start + i * WORD;
        const uint64_t *words = &bss.at[i];
        if (words[1] > most_goroutines && is_goroutine_slice(go, heap, words) &&
            has_length(go, heap, words)) {
            go->all_goroutines = address;
            most_goroutines = words[1];
        }
        if (go->thread_lists.count < MOST_LISTS && is_thread(go, heap, *words))
            vec_push(&go->thread_lists, address);
    }
}

/* A string is a pointer and a length. */
static const char *string_at(const struct memory *heap, const uint64_t *string)
{
    char text[LONGEST_REASON];
    return string[1] <= sizeof text && memory_read(heap, string[0], text, string[1])
               ? intern_bytes(text, strnlen(text, string[1]))
               : NULL;
}

/* Their numbers change with nearly every version, but for the first two. */
void go_find_wait_reasons(struct go *go, const struct memory *heap)
{
    const char *first = intern("GC assist marking"), *second = intern("IO wait");
    CLEANUP(words_deinit) struct words data = read_words(heap, go->data);
    for (size_t at = 0; at + 4 <= data.count; at++) {
        const uint64_t *words = &data.at[at];
        if (words[1] != strlen(first) || words[3] != strlen(second) ||
            string_at(heap, words) != first || string_at(heap, words + 2) != second)
            continue;
        vec_push(&go->wait_reasons, NULL);
        for (; at + 2 <= data.count && go->wait_reasons.count < MOST_REASONS; at += 2) {
            const char *reason = string_at(heap, &data.at[at]);
            if (!reason)
                break;
            vec_push(&go->wait_reasons, reason);
        }
        return;
    }
}

static bool has_id(const struct go *go, const struct memory *heap, target_addr m, pid_t id)
{
    return m && peek_word(heap, m + go->layout.m.tid) == (uint64_t)id;
}

static target_addr search_lists(const struct go *go, const struct memory *heap, pid_t id)
{
    CLEANUP(map_deinit) struct map seen = {0};
    vec_for_each (list, &go->thread_lists) {
        for (target_addr m = peek_word(heap, *list);
             m && !map_get(&seen, m) && seen.count < MOST_THREADS;
             m = peek_word(heap, m + go->layout.m.next)) {
            if (has_id(go, heap, m, id))
                return m;
            map_put(&seen, m, (void *)go);
        }
    }
    return 0;
}

target_addr go_find_thread(struct go *go, const struct stack_origin *origin)
{
    pid_t id = runtime_thread_id(origin);
    target_addr m = (uintptr_t)map_get(&go->threads, (uint64_t)id);
    if (has_id(go, origin->heap, m, id))
        return m;
    m = search_lists(go, origin->heap, id);
    if (m)
        map_put(&go->threads, (uint64_t)id, (void *)(uintptr_t)m); /* NOLINT(*-no-int-to-ptr) */
    return m;
}
