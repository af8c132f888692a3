/* What the finder's searches share. */
#pragma once

#include "arch/abi.h"
#include "base/map.h"
#include "find/finder.h"
#include "find/near_miss.h"

/* The search of one file. */
struct search {
    struct finder *finder;
    struct object_file *file;
    bool is_main;
    bool is_patchable;
    target_addr mapped_start,
        mapped_end;   /* if it is not: the part of the file's code that is there */
    bool is_importer; /* --from selects it */
    VEC(struct probe_point) points;
    struct map findings; /* by a key that each kind of search chooses */
};

struct span_state {
    struct pattern_list start, end;
    size_t finding[ABI_MAX]; /* index + 1 */
};

struct finder {
    struct probe_source source;
    struct finder_config config;
    struct probe_selection *selection;
    VEC(struct search *) searches;
    struct map searches_by_file;
    struct map load_orders; /* by importer */
    VEC(struct finding) findings;
    struct span_state *spans; /* one for each in the selection */
};

/* Each appends to the search's points. */
void find_functions(struct search *search);
void find_usdt_probes(struct search *search);
void find_library_calls(struct search *search);

/* Each offers the names that its search could have matched. */
void suggest_functions(struct search *search, struct near_misses *misses);
void suggest_usdt_probes(struct search *search, struct near_misses *misses);
void suggest_library_calls(struct search *search, struct near_misses *misses);

/* Makes and describes a callee. Returns its finding's index + 1. */
size_t finder_add(struct finder *finder, enum call_kind kind, const char *name,
                  const struct callee_origin *origin);

/* The same, unless this search has made one of this kind for `key`. */
size_t search_find_or_add(struct search *search, const void *key, enum call_kind kind,
                          const char *name, const struct callee_origin *origin);

/* Fills in the point's callee. */
void search_add_point(struct search *search, size_t finding, struct probe_point point);
