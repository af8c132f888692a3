/*
 * A selector's PATTERNS: a comma list of globs, NAME[@OBJECT]. `!` excludes, and the last match
 * wins. A list that opens with an exclusion selects everything else.
 *
 * All zeroes is an empty list, which selects nothing. Its strings are interned.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum pattern_syntax {
    PATTERN_PLAIN,     /* NAME[@OBJECT] */
    PATTERN_FUNCTIONS, /* also OBJECT:NAME */
};

struct pattern {
    const char *text;   /* as the user wrote it */
    const char *name;   /* a glob */
    const char *object; /* a glob, or NULL for any */
    size_t literal;     /* how many characters of `name` come before its first wildcard */
    bool excludes;
    bool matched; /* it has matched something */
};

struct pattern_list {
    VEC(struct pattern) patterns;
};

/* Appends. A comma inside brackets, as in "f(int, char)", belongs to the name. */
bool pattern_list_parse(struct pattern_list *list, const char *text, enum pattern_syntax syntax,
                        struct error *error);
void pattern_list_deinit(struct pattern_list *list);

static inline bool pattern_list_is_empty(const struct pattern_list *list)
{
    return list->patterns.count == 0;
}

/* Whether the list selects `name` in the object at `path`, which may be NULL. Sets `matched`. */
bool pattern_list_selects(struct pattern_list *list, const char *name, const char *path);

/* The same for a thing that has several names. Returns the index of the one selected, or -1. */
int pattern_list_choose(struct pattern_list *list, const char *const *names, size_t name_count,
                        const char *path);

/* For a list whose patterns are whole OBJECTs, as --from takes. Sets `matched`. */
bool pattern_list_selects_object(struct pattern_list *list, const char *path);

/* Whether any pattern has an @OBJECT. */
bool pattern_list_names_objects(const struct pattern_list *list);

/* Whether anything in the object at `path` could be selected. */
bool pattern_list_reaches(const struct pattern_list *list, const char *path);

/*
 * A glob with a slash matches the whole path. Any other matches the file name, with or without its
 * ".so" and version, and its "lib": libc.so.6, libc.so, libc and c are one object.
 */
bool object_glob_matches(const char *glob, const char *path);

/* From now on, globs for the link match the object too. Both are interned. */
void object_answers_to_link(const char *path, const char *link);
