#include "find/pattern.h"

#include "base/intern.h"
#include "base/map.h"

#include <ctype.h>
#include <fnmatch.h>

static bool follows_operator(const char *text, const char *at)
{
    static const char keyword[] = "operator";
    /* No operator has more than three characters. */
    for (int before = 0; before < 2 && at > text && strchr("<>-=", at[-1]); before++)
        at--;
    size_t length = strlen(keyword);
    return (size_t)(at - text) >= length && memcmp(at - length, keyword, length) == 0;
}

/* The first `separator` outside all brackets, or the end. A colon must not be half of a "::". */
static const char *find_separator(const char *text, char separator)
{
    unsigned depth = 0;
    const char *at = text;
    for (; *at; at++) {
        if (at[0] == ':' && at[1] == ':')
            at++;
        else if (*at == separator && depth == 0)
            break;
        else if (strchr("<>", *at) && follows_operator(text, at))
            continue;
        else if (strchr("([{<", *at))
            depth++;
        else if (strchr(")]}>", *at) && depth)
            depth--;
    }
    return at;
}

static bool parse_one(const char *text, enum pattern_syntax syntax, struct pattern *pattern,
                      struct error *error)
{
    *pattern = (struct pattern){.text = text, .excludes = *text == '!'};
    const char *name = text + pattern->excludes;
    const char *end = find_separator(name, '@');
    const char *colon = find_separator(name, ':');
    if (*end) {
        pattern->object = intern(end + 1);
    } else if (*colon && syntax == PATTERN_FUNCTIONS) {
        pattern->object = intern_bytes(name, (size_t)(colon - name));
        name = colon + 1;
    }
    if (pattern->object && !*pattern->object)
        return fail(error, "pattern '%s' names no object; write NAME@OBJECT", text);
    if (name == end && !pattern->object)
        return fail(error, "a pattern is empty; write NAME[@OBJECT], with commas between several");
    pattern->name = name == end ? intern("*") : intern_bytes(name, (size_t)(end - name));
    pattern->literal = strcspn(pattern->name, "*?[\\");
    return true;
}

bool pattern_list_parse(struct pattern_list *list, const char *text, enum pattern_syntax syntax,
                        struct error *error)
{
    for (;;) {
        text += strspn(text, " ");
        const char *end = find_separator(text, ',');
        struct pattern pattern;
        if (!parse_one(intern_bytes(text, (size_t)(end - text)), syntax, &pattern, error))
            return false;
        vec_push(&list->patterns, pattern);
        if (!*end)
            return true;
        text = end + 1;
    }
}

void pattern_list_deinit(struct pattern_list *list)
{
    vec_deinit(&list->patterns);
}

static bool ends_stem(const char *at)
{
    return !*at || *at == '.' || (*at == '-' && isdigit((unsigned char)at[1]));
}

static bool path_matches(const char *glob, const char *path)
{
    if (strchr(glob, '/'))
        return fnmatch(glob, path, 0) == 0;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strlen(glob);
    if (strncmp(name, glob, length) == 0 && ends_stem(name + length))
        return true;
    if (strncmp(name, "lib", 3) == 0 && strncmp(name + 3, glob, length) == 0 &&
        ends_stem(name + 3 + length))
        return true;
    if (!strpbrk(glob, "*?["))
        return false;
    AUTO_FREE char *stem = xstrdup(name);
    for (size_t end = strlen(stem); end > 0; end--) {
        stem[end] = '\0';
        if (ends_stem(name + end) && fnmatch(glob, stem, 0) == 0)
            return true;
    }
    return false;
}

static struct map links_by_path;

void object_answers_to_link(const char *path, const char *link)
{
    if (link != path)
        map_put(&links_by_path, (uintptr_t)path, (void *)link);
}

bool object_glob_matches(const char *glob, const char *path)
{
    const char *link = map_get(&links_by_path, (uintptr_t)path);
    return path_matches(glob, path) || (link && path_matches(glob, link));
}

static bool name_matches(const struct pattern *pattern, const char *name)
{
    if (pattern->literal &&
        (*pattern->name != *name || strncmp(pattern->name, name, pattern->literal) != 0))
        return false;
    const char *glob = pattern->name + pattern->literal;
    name += pattern->literal;
    /* Names such as operator[] and f(char*) hold wildcards, and still match themselves. */
    return strcmp(glob, "*") == 0 || strcmp(glob, name) == 0 ||
           (*glob && fnmatch(glob, name, 0) == 0);
}

static bool object_matches(const struct pattern *pattern, const char *path)
{
    return !pattern->object || strcmp(pattern->object, "*") == 0 ||
           (path && object_glob_matches(pattern->object, path));
}

static int first_match(const struct pattern *pattern, const char *const *names, size_t count,
                       const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (name_matches(pattern, names[i]))
            return object_matches(pattern, path) ? (int)i : -1;
    return -1;
}

static bool opens_with_exclusion(const struct pattern_list *list)
{
    return list->patterns.count && list->patterns.items[0].excludes;
}

int pattern_list_choose(struct pattern_list *list, const char *const *names, size_t name_count,
                        const char *path)
{
    int chosen = opens_with_exclusion(list) ? 0 : -1;
    vec_for_each (pattern, &list->patterns) {
        int match = first_match(pattern, names, name_count, path);
        if (match < 0)
            continue;
        pattern->matched = true;
        chosen = pattern->excludes ? -1 : match;
    }
    return chosen;
}

bool pattern_list_selects(struct pattern_list *list, const char *name, const char *path)
{
    return pattern_list_choose(list, &name, 1, path) >= 0;
}

bool pattern_list_selects_object(struct pattern_list *list, const char *path)
{
    bool selected = opens_with_exclusion(list);
    vec_for_each (pattern, &list->patterns) {
        if (object_glob_matches(pattern->text + pattern->excludes, path)) {
            pattern->matched = true;
            selected = !pattern->excludes;
        }
    }
    return selected;
}

bool pattern_list_names_objects(const struct pattern_list *list)
{
    vec_for_each (pattern, &list->patterns)
        if (pattern->object)
            return true;
    return false;
}

bool pattern_list_reaches(const struct pattern_list *list, const char *path)
{
    vec_for_each (pattern, &list->patterns)
        if (!pattern->excludes && object_matches(pattern, path))
            return true;
    return opens_with_exclusion(list);
}
