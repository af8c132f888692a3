#include "decode/prototypes/library.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "decode/prototypes/parser.h"

#include <stdio.h>

enum {
    FILE_SIZE_LIMIT = 16 << 20,
    PROBLEM_LIMIT = 10, /* for each file */
};

static uint64_t key_of(const char *interned)
{
    return (uintptr_t)interned;
}

/* The parser's results are constant, and the map's values are not. */
static void define(struct prototype_library *library, const struct item *item)
{
    vec_for_each (name, &item->names) {
        if (item->prototype)
            map_put(&library->prototypes, key_of(*name), (void *)item->prototype);
        else
            map_put(&library->typedefs, key_of(*name), (void *)item->type);
    }
}

static bool add_item(struct prototype_library *library, struct parser *parser)
{
    struct item item = {0};
    bool parsed = parse_item(parser, &item);
    if (parsed)
        define(library, &item);
    vec_deinit(&item.names);
    return parsed;
}

static struct {
    struct map prototype_lines, typedef_lines; /* by the hash of a name */
    struct prototype_library parsed;
} shipped;

static const char *skip_names_back(const char *end)
{
    while (is_symbol_character(end[-1]) || end[-1] == '|')
        end--;
    return end;
}

/* The shipped text is regular: "typedef NAME = ...;" or "RESULT NAME|NAME(...);". */
static void index_line(const char *line, const char *end)
{
    static const char keyword[] = "typedef ";
    if (strncmp(line, keyword, strlen(keyword)) == 0) {
        const char *name = line + strlen(keyword);
        map_put(&shipped.typedef_lines, hash_bytes(name, strcspn(name, " ")), (void *)line);
        return;
    }
    const char *open = end - strlen(");");
    for (int depth = 1; depth; depth += (*open == ')') - (*open == '('))
        open--;
    for (const char *name = skip_names_back(open); name < open;) {
        size_t length = strcspn(name, "|(");
        map_put(&shipped.prototype_lines, hash_bytes(name, length), (void *)line);
        name += length + 1;
    }
}

static void index_shipped(void)
{
    if (shipped.prototype_lines.count)
        return;
    for (const char *line = shipped_prototypes, *end; (end = strchr(line, '\n')); line = end + 1)
        if (line != end && *line != ';')
            index_line(line, end);
}

static const struct type *find_shipped_typedef(void *context, const char *name);

/* A line is forgotten as it is read, so that one which mentions its own name ends. */
static const void *find_shipped(struct map *lines, const struct map *parsed, const char *name)
{
    const void *found = map_get(parsed, key_of(name));
    if (found)
        return found;
    index_shipped();
    const char *line = map_remove(lines, hash_bytes(name, strlen(name)));
    struct error error;
    if (line)
        add_item(&shipped.parsed,
                 &(struct parser){line, strchr(line, '\n'), &error, find_shipped_typedef});
    return map_get(parsed, key_of(name));
}

static const struct type *find_shipped_typedef(void *context UNUSED, const char *name)
{
    return find_shipped(&shipped.typedef_lines, &shipped.parsed.typedefs, name);
}

const struct prototype *shipped_prototype(const char *name)
{
    return find_shipped(&shipped.prototype_lines, &shipped.parsed.prototypes, name);
}

static const struct type *find_typedef(void *context, const char *name)
{
    const struct prototype_library *library = context;
    const struct type *type = map_get(&library->typedefs, key_of(name));
    return type ? type : find_shipped_typedef(NULL, name);
}

const struct prototype *prototype_library_find(const struct prototype_library *library,
                                               const char *name)
{
    return map_get(&library->prototypes, key_of(name));
}

bool prototype_library_add_text(struct prototype_library *library, const char *text,
                                struct error *error)
{
    struct parser parser = {text, text + strlen(text), error, find_typedef, library};
    do {
        if (!add_item(library, &parser))
            return false;
    } while (parser_peek(&parser));
    return true;
}

static bool is_comment(struct parser *parser)
{
    char first = parser_peek(parser);
    return parser->next == parser->end || first == ';' || first == '#' ||
           parser_accept(parser, "//");
}

static void add_lines(struct prototype_library *library, const char *path, const char *next,
                      const char *end)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t problems = 0;
    struct error error;
    for (size_t number = 1; next < end; number++) {
        struct parser parser = {next, next + strcspn(next, "\r\n"), &error, find_typedef, library};
        next = parser.end + (parser.end[0] == '\r' && parser.end[1] == '\n' ? 2 : 1);
        parser_accept(&parser, byte_order_mark);
        if (!is_comment(&parser) && !add_item(library, &parser) && problems++ < PROBLEM_LIMIT)
            vec_push(&library->problems,
                     xasprintf("%s:%zu: %s; skipping the line", path, number, error.message));
    }
    if (problems > PROBLEM_LIMIT)
        vec_push(&library->problems,
                 xasprintf("%s: skipping %zu more lines", path, problems - PROBLEM_LIMIT));
}

static bool read_text(const char *path, struct buffer *text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(error, "cannot open %s", path);
    for (size_t got = 1; got && text->length <= FILE_SIZE_LIMIT; text->length += got)
        got = fread(buffer_room(text, BUFSIZ), 1, BUFSIZ, file);
    bool was_read = !ferror(file) || fail_errno(error, "cannot read %s", path);
    fclose(file);
    if (was_read && strlen(buffer_text(text)) < text->length)
        return fail(error, "%s holds NUL bytes; if it is UTF-16 text, save it as UTF-8", path);
    return was_read && (text->length <= FILE_SIZE_LIMIT ||
                        fail(error, "%s is larger than %d MB", path, FILE_SIZE_LIMIT >> 20));
}

bool prototype_library_add_file(struct prototype_library *library, const char *path,
                                struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!read_text(path, &text, error))
        return false;
    add_lines(library, path, text.data, text.data + text.length);
    return true;
}

void prototype_library_deinit(struct prototype_library *library)
{
    map_deinit(&library->prototypes);
    map_deinit(&library->typedefs);
    vec_for_each (problem, &library->problems)
        free(*problem);
    vec_deinit(&library->problems);
}
