#include "symbols/demangle.h"

#include "base/intern.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares one that clashes with glibc's */
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    /* Back references let a name of a few hundred bytes stand for terabytes. */
    LENGTH_LIMIT = 64 << 10,
    HARMLESS_DIGITS = 2,
    MOST_PARTS = 4 * LENGTH_LIMIT,
    SHORTEST_ENDLESS_PACK = 64,
};

struct expansion {
    struct buffer *text;
    jmp_buf too_long; /* the demanglers have no other way to be stopped */
};

static void append(const char *text, size_t length, void *context)
{
    struct expansion *expansion = context;
    if (expansion->text->length + length > LENGTH_LIMIT)
        longjmp(expansion->too_long, 1);
    buffer_add_bytes(expansion->text, text, length);
}

static bool expand(struct buffer *text, const char *symbol, int options)
{
    struct expansion expansion = {text};
    if (setjmp(expansion.too_long))
        return false;
    /* Rust first: its older names are also valid C++ names, with a hash at the end. */
    text->length = 0;
    if (rust_demangle_callback(symbol, options, append, &expansion))
        return true;
    text->length = 0;
    return cplus_demangle_v3_callback(symbol, options, append, &expansion);
}

/*
 * In a Rust name, G and a number in base 62 declare that many lifetimes, and libiberty counts
 * through them even where it prints nothing. Such text may also be part of a word or a hash. Only
 * there can the G be changed for a letter that is no tag, and leave a name that still demangles.
 */
static bool may_declare_endless_lifetimes(struct buffer *scratch, const char *symbol)
{
    static const char base_62[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    CLEANUP(buffer_deinit) struct buffer changed = {0};
    for (const char *run = symbol; *run; run += *run != 0) {
        const char *end = run + strspn(run, base_62);
        for (; *end == '_' && end - run > HARMLESS_DIGITS + 1; run++) {
            if (*run != 'G')
                continue;
            buffer_add_bytes(&changed, symbol + changed.length,
                             (size_t)(run - symbol) - changed.length);
            buffer_add_char(&changed, 'Z');
        }
        run = end;
    }
    if (!changed.length)
        return false;
    buffer_add(&changed, symbol + changed.length);
    return !expand(scratch, buffer_text(&changed), 0);
}

/* A C++ name as libiberty parses it. A part that is used again is shared, not copied. */
struct parsed_name {
    const struct demangle_component *parts;
    size_t room;
    uint32_t *sizes; /* by part, with all that is under it; 0 until it is visited */
};

static bool is_leaf(enum demangle_component_type type)
{
    return type == DEMANGLE_COMPONENT_NAME || type == DEMANGLE_COMPONENT_SUB_STD ||
           type == DEMANGLE_COMPONENT_BUILTIN_TYPE || type == DEMANGLE_COMPONENT_OPERATOR ||
           type == DEMANGLE_COMPONENT_TEMPLATE_PARAM || type == DEMANGLE_COMPONENT_FUNCTION_PARAM ||
           type == DEMANGLE_COMPONENT_NUMBER || type == DEMANGLE_COMPONENT_CHARACTER ||
           type == DEMANGLE_COMPONENT_UNNAMED_TYPE || type == DEMANGLE_COMPONENT_CTOR ||
           type == DEMANGLE_COMPONENT_DTOR;
}

/* NOLINTNEXTLINE(misc-no-recursion): each part is visited once, and a name has few */
static uint32_t unshared_size(const struct parsed_name *name, const struct demangle_component *part)
{
    /* A few other kinds keep a number in the place of one link. */
    uintptr_t offset = (uintptr_t)part - (uintptr_t)name->parts;
    if (!part || offset % sizeof *part || offset / sizeof *part >= name->room)
        return 0;
    uint32_t *size = &name->sizes[offset / sizeof *part];
    if (*size)
        return *size;
    *size = 1;
    if (!is_leaf(part->type))
        *size = min_u64(1 + unshared_size(name, part->u.s_binary.left) +
                            unshared_size(name, part->u.s_binary.right),
                        MOST_PARTS);
    return *size;
}

/* Before it prints a pack's expansion, libiberty searches all of it, where nothing can stop it. */
static bool may_search_endless_pack(const char *symbol, int options)
{
    size_t length = strlen(symbol);
    /* libiberty itself refuses a longer one. */
    if (length < SHORTEST_ENDLESS_PACK || length > DEMANGLE_RECURSION_LIMIT / 2 ||
        !(strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ")))
        return false;
    void *parts = NULL;
    const struct demangle_component *whole = cplus_demangle_v3_components(symbol, options, &parts);
    uint32_t sizes[DEMANGLE_RECURSION_LIMIT] = {0};
    uint32_t size = unshared_size(&(struct parsed_name){parts, 2 * length, sizes}, whole);
    free(parts);
    return size == MOST_PARTS;
}

/* The length of a mark such as ".isra.0", by which a compiler renames a whole function; or 0. */
static size_t renaming_at(const char *text)
{
    static const char *const marks[] = {".constprop.", ".isra.", ".lto_priv.", ".llvm.",
                                        ".__uniq."};
    if (strcmp(text, CFI_BODY_SUFFIX) == 0)
        return strlen(text);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t length = strlen(marks[i]);
        size_t digits = strncmp(text, marks[i], length) ? 0 : strspn(text + length, "0123456789");
        if (digits && (!text[length + digits] || text[length + digits] == '.'))
            return length + digits;
    }
    return 0;
}

/* Returns `symbol` itself, or the contents of `out`, which must be empty. */
static const char *without_renamings(struct buffer *out, const char *symbol)
{
    const char *rest = symbol;
    for (const char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
        size_t length = renaming_at(dot);
        if (!length)
            continue;
        buffer_add_bytes(out, rest, (size_t)(dot - rest));
        rest = dot + length;
    }
    if (rest == symbol)
        return symbol;
    buffer_add(out, rest);
    return buffer_text(out);
}

static bool is_safe_to_demangle(struct buffer *scratch, const char *symbol, int options)
{
    if (strncmp(symbol, "_R", 2) == 0)
        return !may_declare_endless_lifetimes(scratch, symbol);
    return strncmp(symbol, "_Z", 2) == 0 && !may_search_endless_pack(symbol, options);
}

const char *demangle_into(struct buffer *scratch, const char *symbol, enum demangle_style style)
{
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    const char *name = without_renamings(&storage, symbol);
    int options = DMGL_ANSI | (style == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    if (is_safe_to_demangle(scratch, name, options) && expand(scratch, name, options))
        return buffer_text(scratch);
    if (name == symbol)
        return symbol;
    scratch->length = 0;
    buffer_add(scratch, name);
    return buffer_text(scratch);
}

const char *demangle(const char *symbol, enum demangle_style style)
{
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    return intern(demangle_into(&scratch, symbol, style));
}
