#include "sources/facts/region_survey.h"

#include "base/intern.h"
#include "base/map.h"
#include "base/search.h"
#include "host/pagemap.h"
#include "symbols/address_space.h"
#include "symbols/elf/dynamic.h"
#include "symbols/mappings.h"

#include <unistd.h>

enum {
    GLIBC_ARENA_SIZE = 64 << 20,
    LARGEST_UNGUARDED_STACK = 16 << 20,
};

/* Part of a mapping, all of which is for one thing. */
struct piece_of_mapping {
    struct address_range range;
    enum region_kind kind;
    const char *name; /* NULL for xtrace's own memory */
    pid_t tid;
    bool is_older;
    struct memory_usage usage;
};

struct survey {
    struct process_regions *process;
    const struct thread *through;
    struct mapping_list list;
    VEC(struct address_range) tracer; /* ascending */
    const struct module *modules;
    size_t module_count;
    const struct thread_stack *stacks;
    size_t stack_count;
    struct region_guide *guide;
    bool has_mapping_allocator;
    struct map indices;                  /* of regions, by a hash of their identity */
    VEC(struct piece_of_mapping) pieces; /* of the mapping in hand */
};

/* Whether `claim` holds the piece's start. Either way the piece ends where that changes. */
static bool claims(struct address_range claim, struct piece_of_mapping *piece)
{
    bool holds = range_holds(claim, piece->range.start);
    if (claim.end > piece->range.start)
        piece->range.end = min_u64(piece->range.end, holds ? claim.end : claim.start);
    return holds;
}

static bool label(struct piece_of_mapping *piece, enum region_kind kind, const char *name)
{
    piece->kind = kind;
    piece->name = intern(name);
    return true;
}

static bool is_tracers(const struct survey *survey, struct piece_of_mapping *piece)
{
    size_t before = COUNT_UP_TO(survey->tracer.items, survey->tracer.count, piece->range.start);
    return (before && claims(survey->tracer.items[before - 1], piece)) ||
           (before < survey->tracer.count && claims(survey->tracer.items[before], piece));
}

/* A module's zeroed variables are anonymous memory at its end. */
static bool label_module(const struct survey *survey, const struct mapping *mapping,
                         struct piece_of_mapping *piece)
{
    for (size_t i = 0; i < survey->module_count; i++) {
        const struct module *module = &survey->modules[i];
        if (claims((struct address_range){module->start, module->end}, piece) &&
            !mapping->is_shared)
            return label(piece, module->is_main ? REGION_PROGRAM : REGION_LIBRARIES, module->path);
    }
    return false;
}

static bool is_guard(const struct mapping *mapping)
{
    return !mapping->inode && !mapping->is_readable && !mapping->is_writable;
}

static bool is_glibc_arena(const struct survey *survey, const struct mapping *mapping)
{
    const struct mapping *first = survey->list.mappings.items;
    const struct mapping *used = is_guard(mapping) && mapping > first ? mapping - 1 : mapping;
    const struct mapping *rest = used + 1;
    return rest < first + survey->list.mappings.count && used->is_writable && !used->inode &&
           used->start % GLIBC_ARENA_SIZE == 0 && is_guard(rest) && rest->start == used->end &&
           rest->end % GLIBC_ARENA_SIZE == 0 && rest->end - rest->start < GLIBC_ARENA_SIZE;
}

/* jemalloc, tcmalloc and mimalloc, each by a function that only it exports. */
static bool is_mapping_allocator(const struct module *module)
{
    return dynamic_address_of(module->file, "mallctl") ||
           dynamic_address_of(module->file, "je_mallctl") ||
           dynamic_address_of(module->file, "tc_malloc") ||
           dynamic_address_of(module->file, "mi_malloc");
}

static bool label_stack_of(struct piece_of_mapping *piece, const struct thread *thread)
{
    piece->tid = thread->tid;
    return label(piece, REGION_STACK, thread->comm);
}

/* NULL unless just one thread runs there. */
static const struct thread *thread_in(const struct survey *survey, struct address_range range)
{
    size_t below = COUNT_UP_TO(survey->stacks, survey->stack_count, range.start);
    size_t end = COUNT_UP_TO(survey->stacks, survey->stack_count, range.end);
    return end == below + 1 ? survey->stacks[below].thread : NULL;
}

/* A coroutine runs in memory that is mostly for other things, and which has no guard page. */
static bool label_stack(const struct survey *survey, const struct mapping *mapping,
                        const struct known_span *span, struct piece_of_mapping *piece)
{
    bool is_made_as_one = span && span->use == SPAN_STACK;
    const struct thread *thread = thread_in(survey, is_made_as_one ? span->range : piece->range);
    if (is_made_as_one)
        return thread ? label_stack_of(piece, thread) : label(piece, REGION_STACK, "[no thread]");
    bool is_guarded = mapping > survey->list.mappings.items && is_guard(mapping - 1) &&
                      mapping[-1].end == piece->range.start;
    return thread && (is_guarded || range_size(piece->range) <= LARGEST_UNGUARDED_STACK) &&
           label_stack_of(piece, thread);
}

static bool label_main_stack(const struct survey *survey, struct piece_of_mapping *piece)
{
    piece->tid = survey->process->pid;
    return label(piece, REGION_STACK, survey->process->comm);
}

/* The span under the piece's start, or NULL. A span's ends may lie inside a page. */
static const struct known_span *span_under(const struct survey *survey,
                                           struct piece_of_mapping *piece, struct known_span *span)
{
    uint64_t page = (uint64_t)getpagesize();
    struct region_guide *guide = survey->guide;
    return guide && guide->span_from(guide, survey->through, piece->range.start, span) &&
                   claims((struct address_range){align_down(span->range.start, page),
                                                 align_up(span->range.end, page)},
                          piece)
               ? span
               : NULL;
}

/* Returns false for xtrace's own memory. */
static bool label_piece(const struct survey *survey, const struct mapping *mapping,
                        struct piece_of_mapping *piece)
{
    const char *path = mapping->path;
    if (is_tracers(survey, piece))
        return false;
    if (label_module(survey, mapping, piece))
        return true;
    if (strcmp(path, "[stack]") == 0)
        return label_main_stack(survey, piece);
    if (strncmp(path, "[vvar", 5) == 0)
        return label(piece, REGION_LIBRARIES, "[vdso]");

    const struct known_span *span = span_under(survey, piece, &(struct known_span){0});
    piece->is_older = span && span->is_older;
    if (mapping->is_shared)
        return label(piece, REGION_SHARED, strcmp(path, "/dev/zero") == 0 ? "[anonymous]" : path);
    if (strcmp(path, "[heap]") == 0)
        return label(piece, REGION_HEAP, "[brk]");
    if ((span && span->use == SPAN_HEAP) ||
        ((!span || !span->is_charged) && is_glibc_arena(survey, mapping)))
        return label(piece, REGION_HEAP, "[mapped]");
    if (label_stack(survey, mapping, span, piece))
        return true;
    /* Nobody saw who mapped it, but such a process gets nearly all its memory that way. */
    if (survey->has_mapping_allocator && !*path && mapping->is_writable &&
        !mapping->is_executable && (!span || span->is_older))
        return label(piece, REGION_HEAP, "[mapped]");
    return label(piece, REGION_MMAP, *path ? path : "[anonymous]");
}

static bool are_one_region(const struct piece_of_mapping *a, const struct piece_of_mapping *b)
{
    return a->kind == b->kind && a->name == b->name && a->tid == b->tid;
}

static void cut_into_pieces(struct survey *survey, const struct mapping *mapping)
{
    survey->pieces.count = 0;
    for (target_addr at = mapping->start; at < mapping->end;) {
        struct piece_of_mapping piece = {{at, mapping->end}};
        label_piece(survey, mapping, &piece);
        at = piece.range.end;
        if (piece.is_older && piece.kind != REGION_STACK)
            survey->process->unattributed += range_size(piece.range);
        if (survey->pieces.count && are_one_region(&vec_last(&survey->pieces), &piece))
            vec_last(&survey->pieces).range.end = at;
        else
            vec_push(&survey->pieces, piece);
    }
}

/* The largest piece gets what the others leave, and so its pages need not be counted. */
static void share_out(struct survey *survey, const struct mapping *mapping)
{
    struct piece_of_mapping *largest = survey->pieces.items;
    vec_for_each (piece, &survey->pieces)
        if (range_size(piece->range) > range_size(largest->range))
            largest = piece;
    struct memory_usage rest = {range_size(largest->range), mapping->rss, mapping->pss,
                                mapping->swap};
    vec_for_each (piece, &survey->pieces) {
        struct memory_usage *usage = &piece->usage;
        usage->size = range_size(piece->range);
        if (piece == largest || (!rest.rss && !rest.swap))
            continue;
        struct residency pages = pagemap_count(survey->through->tid, piece->range);
        usage->rss = min_u64(pages.present, rest.rss);
        usage->swap = min_u64(pages.swapped, rest.swap);
        if (usage->rss)
            usage->pss = (uint64_t)((double)rest.pss * ((double)usage->rss / (double)rest.rss));
        rest.rss -= usage->rss;
        rest.pss -= usage->pss;
        rest.swap -= usage->swap;
    }
    if (largest)
        largest->usage = rest;
}

static void add_usage(struct memory_usage *sum, const struct memory_usage *part)
{
    sum->size += part->size;
    sum->rss += part->rss;
    sum->pss += part->pss;
    sum->swap += part->swap;
}

static struct region *region_of(struct survey *survey, const struct piece_of_mapping *piece)
{
    struct process_regions *process = survey->process;
    uint64_t identity[] = {piece->kind, (uintptr_t)piece->name, (uint64_t)piece->tid};
    uint64_t key = hash_bytes(identity, sizeof identity);
    size_t *index = map_get(&survey->indices, key);
    if (!index) {
        index = xmemdup(&process->regions.count, sizeof *index);
        map_put(&survey->indices, key, index);
        vec_push(&process->regions, (struct region){piece->kind, piece->name, piece->tid});
    }
    return &process->regions.items[*index];
}

static void enter_piece(struct survey *survey, const struct piece_of_mapping *piece)
{
    struct process_regions *process = survey->process;
    if (!piece->name) {
        add_usage(&process->tracer, &piece->usage);
        return;
    }
    struct region *region = region_of(survey, piece);
    vec_push(&region->ranges, piece->range);
    add_usage(&region->usage, &piece->usage);
    add_usage(&process->kinds[piece->kind], &piece->usage);
    add_usage(&process->total, &piece->usage);
}

static int compare_regions(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    int order = compare_u64(a->kind, b->kind);
    order = order ? order : compare_u64(b->usage.rss, a->usage.rss);
    return order ? order : compare_u64(a->ranges.items->start, b->ranges.items->start);
}

static void survey_deinit(struct survey *survey)
{
    mapping_list_deinit(&survey->list);
    vec_deinit(&survey->tracer);
    vec_deinit(&survey->pieces);
    map_deinit_and_free(&survey->indices);
}

bool region_survey(struct process_regions *process, const struct thread *through,
                   const struct thread_stack *stacks, size_t stack_count,
                   struct region_guide *guide)
{
    CLEANUP(survey_deinit)
    struct survey survey = {process, through, .stacks = stacks, .stack_count = stack_count,
                            .guide = guide};
    if (!mapping_list_init_measured(&survey.list, through->tid))
        return false;
    address_space_expire(through->space);
    survey.modules = address_space_modules(through->space, &survey.module_count);
    for (size_t i = 0; i < survey.module_count; i++)
        survey.has_mapping_allocator |= is_mapping_allocator(&survey.modules[i]);
    size_t count;
    const struct address_range *tracer = address_space_tracer_memory(through->space, &count);
    for (size_t i = 0; i < count; i++)
        vec_push(&survey.tracer, tracer[i]);
    vec_sort(&survey.tracer, compare_leading_addresses);

    vec_for_each (mapping, &survey.list.mappings) {
        /* The kernel lists this page of its own, but does not count it as the process's. */
        if (strcmp(mapping->path, "[vsyscall]") == 0)
            continue;
        cut_into_pieces(&survey, mapping);
        share_out(&survey, mapping);
        vec_for_each (piece, &survey.pieces)
            enter_piece(&survey, piece);
    }
    vec_sort(&process->regions, compare_regions);
    process->unattributed =
        excess(process->unattributed, guide ? guide->bytes_in_older_spans(guide, through) : 0);
    return true;
}
