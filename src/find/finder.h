/*
 * The finder turns -l, --from, -g, --usdt and --span into probe points, a module at a time.
 *
 * It works once for each file, and makes one callee for each distinct thing. Callees last until
 * exit, and points as long as the finder.
 */
#pragma once

#include "find/ltrace_filter.h"
#include "find/pattern.h"
#include "model/point.h"

#include <sys/types.h>

struct object_file;
struct sink;

struct span_selection {
    const char *start, *end; /* interned globs, [PROVIDER:]NAME */
};

/* What the ltrace personality has in place of -l, --from and -g. */
struct ltrace_selection {
    struct ltrace_filter imports;   /* -e: by the library that makes the call */
    struct ltrace_filter definers;  /* -l: by the library that it goes to */
    struct ltrace_filter functions; /* -x */
};

/* All zeroes selects nothing. */
struct probe_selection {
    struct pattern_list imports;   /* -l, PATTERN_PLAIN; @OBJECT is the library that defines it */
    struct pattern_list importers; /* --from, PATTERN_PLAIN; if empty, the main executable */
    struct pattern_list functions; /* -g, PATTERN_FUNCTIONS */
    struct pattern_list usdt;      /* --usdt, PATTERN_PLAIN */
    VEC(struct span_selection) spans;
    struct ltrace_selection ltrace;
    bool main_functions; /* every function of the main executable, as for --tree */
    bool is_default;     /* the user named none of it, so it is no news if nothing matches */
};

/* Parses START,END. */
bool probe_selection_add_span(struct probe_selection *selection, const char *text,
                              struct error *error);
bool probe_selection_is_empty(const struct probe_selection *selection);
void probe_selection_deinit(struct probe_selection *selection);

/* Where a new callee comes from. */
struct callee_origin {
    struct object_file *file; /* the importer of a libcall, else the definer */
    target_addr address;      /* in `file`: the function or the probe; 0 for a libcall */
    const char *symbol;       /* mangled, with no version; NULL for a function that has no name */
    const char *provider;     /* of a USDT probe or a span */
    const struct probe_operand *operands; /* likewise; a span has those of its start */
    size_t operand_count;
};

struct finder_config {
    struct probe_selection *selection; /* must outlive the finder */
    struct sink *sink;                 /* for notices */
    /* May be NULL. Called once for each new callee, to fill in its signature and plans. */
    void (*describe)(void *context, struct callee *callee, const struct callee_origin *origin);
    void *context;
    bool names_definers; /* of libcalls, in their callees */
};

struct finder *finder_create(const struct finder_config *config);
void finder_destroy(struct finder *finder);

struct probe_source *finder_source(struct finder *finder);

/* The library that defines a libcall's `symbol`, among those that `importer` needs; or NULL. */
struct object_file *finder_definer(struct finder *finder, struct object_file *importer,
                                   const char *symbol);

/* At the end of a trace: a notice, with near misses, for each pattern that matched nothing. */
void finder_report_unmatched(struct finder *finder);

/* For --list: search a running process, or the program at `path` and the libraries it needs. */
bool finder_search_process(struct finder *finder, pid_t pid, struct error *error);
bool finder_search_program(struct finder *finder, const char *path, struct error *error);

struct finding {
    const struct callee *callee;
    struct callee_origin origin;
    size_t point_count;
};

/* Every callee so far, in the order found. Valid until the finder next searches. */
const struct finding *finder_findings(const struct finder *finder, size_t *count);
