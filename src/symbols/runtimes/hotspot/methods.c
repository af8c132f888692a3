#include "symbols/runtimes/hotspot/methods.h"

#include "base/intern.h"
#include "symbols/runtimes/generated_code.h"

enum {
    MOST_METHODS = 1 << 17,
    LARGEST_HEADER = 128,
    LONGEST_TEXT = 2048,
    LARGEST_LINE_TABLE = 1 << 17,
    /* From the class file format. */
    TAG_TEXT = 1,
    ACCESS_NATIVE = 0x100,
    HAS_LINE_TABLE = 1,
};

void method_cache_deinit(struct method_cache *cache)
{
    map_deinit_and_free(&cache->methods);
}

/* `text` has room for LONGEST_TEXT bytes and a terminator. */
static bool read_symbol(const struct vm_layout *layout, const struct memory *heap,
                        target_addr symbol, char *text)
{
    size_t length = peek_number(heap, symbol + layout->symbol.length, sizeof(uint16_t));
    length = min_u64(length, LONGEST_TEXT);
    text[length] = 0;
    /* The VM's form of UTF-8 has no zero bytes. */
    return length && memory_read(heap, symbol + layout->symbol.text, text, length) &&
           strlen(text) == length;
}

const char *pool_text(const struct vm_layout *layout, const struct memory *heap, target_addr pool,
                      uint64_t index)
{
    target_addr tags = peek_word(heap, pool + layout->pool.tags) + sizeof(int32_t);
    char text[LONGEST_TEXT + 1];
    if (index >= peek_number(heap, pool + layout->pool.length, sizeof(int32_t)) ||
        peek_number(heap, tags + index, 1) != TAG_TEXT ||
        !read_symbol(layout, heap, peek_word(heap, pool + layout->pool.size + index * WORD), text))
        return NULL;
    return intern(text);
}

const char *java_class_name(const struct vm_layout *layout, const struct memory *heap,
                            target_addr class)
{
    char text[LONGEST_TEXT + 1];
    if (!read_symbol(layout, heap, peek_word(heap, class + layout->class.name), text))
        return NULL;
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '.';
    /* A hidden class, such as a lambda's, ends in an address. Java shows it after a slash. */
    char *suffix = strstr(text, "+0x");
    if (suffix)
        *suffix = '/';
    return intern(text);
}

/* What tells one method from any other that has had its address. */
struct method_identity {
    target_addr address, constant_part, pool, class, class_name;
    uint64_t name_index, code_size, size, flags;
};

static struct method_identity identify(const struct vm_layout *layout, const struct memory *heap,
                                       target_addr address)
{
    struct method_identity method = {address};
    method.constant_part = peek_word(heap, address + layout->method.constant_part);
    uint8_t storage[LARGEST_HEADER];
    struct cursor header = peek_bytes(heap, method.constant_part, storage,
                                      min_u64(layout->constant_part.size, sizeof storage));
    method.pool = word_at(header, layout->constant_part.pool);
    method.name_index = number_at(header, layout->constant_part.name_index, sizeof(uint16_t));
    method.code_size = number_at(header, layout->constant_part.code_size, sizeof(uint16_t));
    method.size = number_at(header, layout->constant_part.words, sizeof(int32_t)) * WORD;
    method.flags = number_at(header, layout->constant_part.flags, 1);
    method.class = peek_word(heap, method.pool + layout->pool.holder);
    method.class_name = peek_word(heap, method.class + layout->class.name);
    return method;
}

static struct java_method *read_method(const struct vm_layout *layout, const struct memory *heap,
                                       const struct method_identity *identity)
{
    const char *class = java_class_name(layout, heap, identity->class);
    const char *name = pool_text(layout, heap, identity->pool, identity->name_index);
    uint64_t code_end = layout->constant_part.size + identity->code_size;
    if (!class || !name || identity->size < code_end)
        return NULL;
    size_t table_size = identity->flags & HAS_LINE_TABLE
                            ? min_u64(identity->size - code_end, LARGEST_LINE_TABLE)
                            : 0;
    struct java_method *method = xcalloc(1, sizeof *method + table_size);
    AUTO_FREE char *whole_name = xasprintf("%s.%s", class, name);
    method->name = intern(whole_name);
    uint64_t file = peek_number(heap, identity->pool + layout->pool.file_index, sizeof(uint16_t));
    method->file = pool_text(layout, heap, identity->pool, file);
    method->bytecode = (struct address_range){identity->constant_part + layout->constant_part.size,
                                              identity->constant_part + code_end};
    method->is_native =
        peek_number(heap, identity->address + layout->method.access_flags, 2) & ACCESS_NATIVE;
    method->line_table_size =
        heap->read(heap, method->bytecode.end, method->line_table, table_size);
    return method;
}

const struct java_method *java_method_at(struct method_cache *cache, const struct vm_layout *layout,
                                         const struct memory *heap, target_addr address)
{
    if (!address || address % WORD)
        return NULL;
    struct method_identity identity = identify(layout, heap, address);
    if (!identity.class_name)
        return NULL;
    uint64_t key = hash_bytes(&identity, sizeof identity);
    struct java_method *method = map_get(&cache->methods, key);
    if (method)
        return method;
    if (cache->methods.count >= MOST_METHODS)
        method_cache_deinit(cache);
    method = read_method(layout, heap, &identity);
    if (method)
        map_put(&cache->methods, key, method);
    return method;
}

static uint32_t unpack_signed(const struct vm_layout *layout, struct cursor *stream)
{
    uint32_t folded = vm_unpack(layout, stream);
    return folded >> 1 ^ -(folded & 1);
}

/* Each entry says how far its bytecode and its line are from the last. They are in no order. */
static unsigned line_of(const struct java_method *method, const struct vm_layout *layout,
                        uint64_t index)
{
    enum {
        LONG_ENTRY = 0xff,
        LINE_BITS = 3,
    };
    struct cursor table = {method->line_table, method->line_table_size};
    uint32_t start = 0, line = 0, best_start = 0, best_line = 0;
    for (uint32_t entry; (entry = (uint32_t)cursor_unsigned(&table, 1));) {
        start += entry == LONG_ENTRY ? unpack_signed(layout, &table) : entry >> LINE_BITS;
        line += entry == LONG_ENTRY ? unpack_signed(layout, &table) : entry % (1U << LINE_BITS);
        if (start == index)
            return line;
        if (start < index && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return best_line;
}

const struct location *java_method_location(const struct java_method *method,
                                            const struct vm_layout *layout, int64_t index,
                                            bool is_inlined)
{
    return locate_in_source(LANGUAGE_JAVA,
                            (struct source_frame){
                                .function = method->name,
                                .file = method->file,
                                .line = line_of(method, layout, index < 0 ? 0 : (uint64_t)index),
                                .is_inlined = is_inlined,
                            });
}
