/* --usdt and --span. */
#include "base/intern.h"
#include "find/finder_parts.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/usdt_notes.h"
#include "symbols/object_parts.h"

static const char *full_name(const struct usdt_note *note)
{
    AUTO_FREE char *name = xasprintf("%s:%s", note->provider, note->name);
    return intern(name);
}

static bool selects(const struct search *search, struct pattern_list *patterns,
                    const struct usdt_note *note)
{
    const char *names[] = {note->name, full_name(note)};
    return pattern_list_choose(patterns, names, COUNT_OF(names), search->file->path) >= 0;
}

/*
 * A prepared statement fires only this probe of PostgreSQL's, which has no operand. The text of the
 * query is in a variable, so that is read in its place. Returns how many operands that makes.
 */
static size_t supply_operand(struct object_file *file, const struct usdt_note *note,
                             struct probe_operand *operand)
{
    if (strcmp(note->provider, "postgresql") != 0 ||
        strcmp(note->name, "query__execute__start") != 0)
        return 0;
    *operand = (struct probe_operand){
        .base = NO_REGISTER,
        .index = NO_REGISTER,
        .size = (uint8_t)file->abi->word_size,
        .in_memory = true,
        .in_module = true,
        .offset = (int64_t)dynamic_address_of(file, "debug_query_string"),
    };
    return operand->offset != 0;
}

/* Operands outlive the finder, as a callee's description may point to them. */
static struct callee_origin origin_of(const struct search *search, const struct usdt_note *note)
{
    static VEC(struct probe_operand *) kept;
    struct probe_operand *operands = xcalloc(PROBE_OPERAND_LIMIT, sizeof *operands);
    vec_push(&kept, operands);
    size_t count = usdt_note_operands(search->file, note, operands);
    return (struct callee_origin){
        .file = search->file,
        .address = note->address,
        .symbol = intern(note->name),
        .provider = intern(note->provider),
        .operands = operands,
        .operand_count = count ? count : supply_operand(search->file, note, operands),
    };
}

static struct probe_point point_for(const struct usdt_note *note,
                                    const struct callee_origin *origin, enum probe_form form)
{
    return (struct probe_point){
        .address = note->address,
        .form = form,
        .semaphore = note->semaphore,
        .operands = origin->operands,
        .operand_count = (uint8_t)origin->operand_count,
    };
}

static void add_instant(struct search *search, const struct usdt_note *note)
{
    struct callee_origin origin = origin_of(search, note);
    size_t finding = search_find_or_add(search, full_name(note), CALL_USDT, note->name, &origin);
    search_add_point(search, finding, point_for(note, &origin, PROBE_INSTANT));
}

/* A span has one callee for all files, as it may start in one and end in another. */
static void add_span_edge(struct search *search, struct span_state *span,
                          const struct usdt_note *note, enum probe_form form)
{
    struct callee_origin origin = origin_of(search, note);
    size_t *finding = &span->finding[search->file->abi->index];
    if (!*finding) {
        struct callee_origin start = origin;
        if (form == PROBE_SPAN_END) {
            const char *written = span->start.patterns.items[0].name;
            const char *colon = strchr(written, ':');
            start.symbol = intern(colon ? colon + 1 : written);
            start.operand_count = 0;
        }
        *finding = finder_add(search->finder, CALL_SPAN, start.symbol, &start);
    }
    search_add_point(search, *finding, point_for(note, &origin, form));
}

void find_usdt_probes(struct search *search)
{
    struct finder *finder = search->finder;
    if (pattern_list_is_empty(&finder->selection->usdt) && !finder->selection->spans.count)
        return;
    usdt_note_list notes = {0};
    usdt_notes_read(search->file, &notes);
    vec_for_each (note, &notes)
        if (selects(search, &finder->selection->usdt, note))
            add_instant(search, note);
    for (size_t i = 0; i < finder->selection->spans.count; i++) {
        struct span_state *span = &finder->spans[i];
        vec_for_each (note, &notes)
            if (selects(search, &span->start, note))
                add_span_edge(search, span, note, PROBE_SPAN_START);
        vec_for_each (note, &notes)
            if (selects(search, &span->end, note))
                add_span_edge(search, span, note, PROBE_SPAN_END);
    }
    vec_deinit(&notes);
}

void suggest_usdt_probes(struct search *search, struct near_misses *misses)
{
    usdt_note_list notes = {0};
    usdt_notes_read(search->file, &notes);
    vec_for_each (note, &notes)
        near_misses_consider(misses, strchr(misses->glob, ':') ? full_name(note) : note->name);
    vec_deinit(&notes);
}
