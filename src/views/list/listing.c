#include "views/list/listing.h"

#include "report/escape.h"
#include "report/json.h"
#include "symbols/object_file.h"

enum {
    KIND_WIDTH = 9
};

void listing_write_member(struct stream *out, enum call_kind kind, const char *name,
                          const char *object, bool as_json)
{
    if (as_json) {
        json_begin_record(&out->text, "probe");
        json_string(&out->text, "kind", call_kind_name(kind));
        json_string(&out->text, "name", name);
        if (object)
            json_string(&out->text, "object", object);
        json_end_record(&out->text);
    } else {
        buffer_printf(&out->text, "%-*s%s%s%s\n", KIND_WIDTH, call_kind_name(kind), name,
                      object ? "@" : "", object ? object : "");
    }
    stream_commit(out);
}

void listing_write_name(struct stream *out, enum call_kind kind, const char *name, bool as_json)
{
    listing_write_member(out, kind, name, NULL, as_json);
}

static void add_json(struct buffer *text, const struct finding *finding)
{
    const struct callee_origin *origin = &finding->origin;
    json_begin_record(text, "probe");
    json_string(text, "kind", call_kind_name(finding->callee->kind));
    json_string(text, "name", finding->callee->name);
    json_string(text, "object", object_file_path(origin->file));
    if (origin->provider) {
        json_string(text, "provider", origin->provider);
        json_unsigned(text, "arguments", origin->operand_count);
    } else {
        json_string(text, "symbol", origin->symbol);
    }
    if (origin->address)
        json_address(text, "object_address", origin->address);
    json_unsigned(text, "sites", finding->point_count);
    json_end_record(text);
}

/* What follows the kind can be given to its selector, but for a library call's importer. */
static void add_text(struct buffer *text, const struct finding *finding)
{
    const struct callee *callee = finding->callee;
    buffer_printf(text, "%-*s", KIND_WIDTH, call_kind_name(callee->kind));
    if (finding->origin.provider) {
        escape_text(text, finding->origin.provider);
        buffer_add_char(text, ':');
    }
    escape_text(text, callee->name);
    buffer_add(text, callee->kind == CALL_LIBCALL ? " from " : "@");
    escape_text(text, callee->object);
    buffer_add_char(text, '\n');
}

static int compare_findings(const void *left, const void *right)
{
    const struct callee *a = ((const struct finding *)left)->callee;
    const struct callee *b = ((const struct finding *)right)->callee;
    if (a->kind != b->kind)
        return compare_u64(a->kind, b->kind);
    return a->object != b->object ? strcmp(a->object, b->object) : strcmp(a->name, b->name);
}

void listing_write_findings(struct stream *out, const struct finding *findings, size_t count,
                            bool as_json)
{
    if (!count)
        return;
    AUTO_FREE struct finding *sorted = xmemdup(findings, count * sizeof *findings);
    qsort(sorted, count, sizeof *sorted, compare_findings);
    for (size_t i = 0; i < count; i++) {
        (as_json ? add_json : add_text)(&out->text, &sorted[i]);
        stream_commit(out);
    }
}
