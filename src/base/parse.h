/* Parsers for the values that options take. Each failure says what was expected. */
#pragma once

#include "base/error.h"

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                  struct error *error);
bool parse_unsigned(const char *text, unsigned least, unsigned *number, struct error *error);

/* 250us, 10ms, 1.5s, 2m; a bare number counts in `bare_unit` nanoseconds. */
bool parse_duration(const char *text, uint64_t bare_unit, uint64_t *duration, struct error *error);

/* A table of these ends with a NULL word. Of several words for one value, the first is the best. */
struct keyword {
    const char *word;
    unsigned value;
};

/* Ignores case. NULL if there is none. */
const struct keyword *keyword_find(const struct keyword *keywords, const char *text);
bool parse_keyword(const char *text, const struct keyword *keywords, unsigned *value,
                   struct error *error);

/* Calls `take` for each item of a list, skipping empty ones. A list with no items is an error. */
typedef bool item_parser(void *context, const char *item, struct error *error);
bool parse_list(const char *text, const char *separators, item_parser *take, void *context,
                struct error *error);

/*
 * strace's sets: [!]all, [!]none or [!]ITEM,ITEM. `take` sees only the items, and `inverted` says
 * whether the set is those or everything else.
 */
bool parse_set(const char *text, item_parser *take, void *context, bool *inverted,
               struct error *error);
/* Such a set of keywords, whose values are bits. */
bool parse_keyword_set(const char *text, const struct keyword *keywords, unsigned *bits,
                       struct error *error);
