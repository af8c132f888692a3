#include "sources/perf/peeks.h"

#include "arch/cpu.h"
#include "symbols/mappings.h"

enum {
    PEEKED_STRINGS = 16
};

enum peek_form {
    PEEK_STRING, /* `word` points to `text` */
    PEEK_SLOT,   /* the same, and `word` lies at `base` and `offset` */
    PEEK_PAIR,   /* `word` and `next` lie at `base`; `text` only shows that it could be read */
};

/* In the syntax of kprobe_events. The entry function is given the saved registers. */
static char *argument_at(unsigned at)
{
    return xasprintf("+%zu($arg1)", abis[0]->cpu->syscall_args[at] * sizeof(uint64_t));
}

static bool add_probe(const struct trace_instance *instance, const char *syscall,
                      enum peek_form form, unsigned at, size_t offset, struct error *error)
{
    AUTO_FREE char *base = argument_at(at);
    AUTO_FREE char *word =
        form == PEEK_STRING ? xstrdup(base) : xasprintf("+u%zu(%s)", offset, base);
    AUTO_FREE char *next = form == PEEK_PAIR ? xasprintf("+u8(%s)", base) : xstrdup("\\0");
    AUTO_FREE char *definition = xasprintf("%s%s form=\\%d:u8 offset=\\%zu:u16 base=%s:x64 "
                                           "word=%s:x64 next=%s:x64 text=+0(%s):ustring",
                                           abis[0]->kernel_entry_prefix, syscall, form, offset,
                                           base, word, next, form == PEEK_PAIR ? base : word);
    return trace_instance_add_kprobe(instance, definition, error);
}

bool peek_at_string(const struct trace_instance *instance, const char *syscall, unsigned at,
                    struct error *error)
{
    return add_probe(instance, syscall, PEEK_STRING, at, 0, error);
}

bool peek_at_strings(const struct trace_instance *instance, const char *syscall, unsigned at,
                     struct error *error)
{
    for (size_t i = 0; i < PEEKED_STRINGS; i++)
        if (!add_probe(instance, syscall, PEEK_SLOT, at, i * sizeof(uint64_t), error))
            return false;
    return true;
}

bool peek_at_time(const struct trace_instance *instance, const char *syscall, unsigned at,
                  struct error *error)
{
    return add_probe(instance, syscall, PEEK_PAIR, at, 0, error);
}

static size_t read_peeks(const struct memory *self, target_addr address, void *out, size_t size)
{
    const struct peeked_memory *memory = CONTAINER_OF(self, struct peeked_memory, memory);
    bool was_absent = false;
    vec_for_each (peek, &memory->peeks) {
        uint64_t offset = address - peek->address;
        was_absent |= offset < peek->size;
        if (offset < peek->size && peek->bytes) {
            size = min_u64(size, peek->size - offset);
            memcpy(out, (const char *)peek->bytes + offset, size);
            return size;
        }
    }
    struct process_memory twin = process_memory_of(memory->twin);
    return was_absent && memory->twin ? twin.memory.read(&twin.memory, address, out, size) : 0;
}

void peeked_memory_clear(struct peeked_memory *memory)
{
    vec_for_each (peek, &memory->peeks)
        free(peek->bytes);
    vec_deinit(&memory->peeks);
    memory->memory.read = read_peeks;
}

void peeked_memory_add(struct peeked_memory *memory, target_addr address, struct cursor bytes)
{
    if (bytes.left)
        vec_push(&memory->peeks, (struct peek){address, bytes.left, xmemdup(bytes.at, bytes.left)});
}

void peeked_memory_take(struct peeked_memory *memory, const struct hit *hit)
{
    enum {
        LONGEST_STRING = 4096
    };
    enum peek_form form = (enum peek_form)hit_number(hit, "form");
    target_addr base = (target_addr)hit_number(hit, "base");
    target_addr text_at = form == PEEK_PAIR ? base : (target_addr)hit_number(hit, "word");
    struct cursor text = hit_bytes(hit, "text");
    if (form == PEEK_SLOT)
        peeked_memory_add(memory, base + (uint64_t)hit_number(hit, "offset"),
                          hit_bytes(hit, "word"));
    /* Kernels mark a fault in either way. */
    if (!text.left || strcmp(hit_string(hit, "text"), "(fault)") == 0) {
        vec_push(&memory->peeks, (struct peek){text_at, LONGEST_STRING});
    } else if (form == PEEK_PAIR) {
        peeked_memory_add(memory, base, hit_bytes(hit, "word"));
        peeked_memory_add(memory, base + sizeof(uint64_t), hit_bytes(hit, "next"));
    } else {
        /* The kernel ends a string that it has cut, too. */
        text.left -= text.left >= LONGEST_STRING;
        peeked_memory_add(memory, text_at, text);
    }
}
