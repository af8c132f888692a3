/*
 * A flame graph in one file. It is complete without its script, which adds zoom and search. Each
 * frame is a nested <svg>, which clips its name, so the graph fits a window of any width.
 */
#include "base/clock.h"
#include "base/map.h"
#include "model/machine.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"

#include <inttypes.h>
#include <time.h>

__asm__(".pushsection .rodata\n"
        "flame_graph_script: .incbin \"report/paths/flame_graph.js\"\n"
        ".byte 0\n"
        ".popsection");
extern const char flame_graph_script[];

enum {
    ROW_HEIGHT = 17,
    HEADER_HEIGHT = 96,
    FOOTER_HEIGHT = 10,
    LEGEND_STEP = 76,
    DEEPEST_FLAME = 512,
    /* A deeper graph may not fit the window, so it hangs from its root, which is then in view. */
    DEEPEST_UPRIGHT = 24,
    FEW_PATHS = 5000, /* a browser can take them all */
};

/* In percent. It is about a pixel wide after a tenfold zoom. */
static const double narrowest_frame = 0.005;

static const struct {
    unsigned hue, saturation;
} colors[FRAME_KIND_COUNT] = {
    [FRAME_USER] = {22, 90},    [FRAME_LIBRARY] = {48, 85}, [FRAME_SYSCALL] = {125, 45},
    [FRAME_KERNEL] = {175, 45}, [FRAME_WAIT] = {215, 80},   [FRAME_PROBE] = {262, 65},
    [FRAME_GROUP] = {0, 0},
};

static const char style[] = "text, input { font: 12px sans-serif }\n"
                            "#title { font-size: 16px; font-weight: bold }\n"
                            "#setting { font-size: 12px; font-weight: normal; fill: #555 }\n"
                            "#reset { fill: #15c; cursor: pointer }\n"
                            ".frame { cursor: pointer }\n"
                            ".frame rect { stroke: white; stroke-width: .5 }\n"
                            ".frame:hover rect { stroke: black; stroke-width: 2 }\n"
                            ".match rect { fill: #f6e }\n"
                            ".caller { opacity: .55 }\n"
                            ".outside { display: none }\n";

static void add_xml_text(struct buffer *out, const char *text)
{
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    escape_text(&printable, text);
    const uint8_t *bytes = (const uint8_t *)printable.data;
    for (size_t at = 0, length; at < printable.length; at += length) {
        uint32_t code = 0;
        length = max_u64(utf8_decode(bytes + at, printable.length - at, &code), 1);
        if (code == '<' || code == '>' || code == '&')
            buffer_add(out, code == '<' ? "&lt;" : code == '>' ? "&gt;" : "&amp;");
        else if (code == 0xfffe || code == 0xffff) /* XML has no way to write these */
            buffer_printf(out, "\\u%x", code);
        else
            buffer_add_bytes(out, bytes + at, length);
    }
}

/* The kind gives the hue, and the name the shade, so that neighbours differ. */
static void add_fill(struct buffer *out, enum frame_kind kind, const char *name)
{
    unsigned lightness = 64 + (unsigned)(hash_bytes(name, strlen(name)) % 14);
    buffer_printf(out, "fill=\"hsl(%u,%u%%,%u%%)\"", colors[kind].hue, colors[kind].saturation,
                  lightness);
}

/* `change` runs from -1, in blue, to 1, in red. */
static void add_change_fill(struct buffer *out, double change)
{
    buffer_printf(out, "fill=\"hsl(%u,90%%,%.0f%%)\"", change < 0 ? 215 : 0,
                  93 - 35 * (change < 0 ? -change : change));
}

static double own_change(const struct path_report *report, const struct path_row *row)
{
    return (double)row->self[report->weight] - (double)row->self[0];
}

static double largest_change(const struct path_report *report, const struct path_table *table)
{
    double largest = 1;
    vec_for_each (row, &table->rows) {
        double change = own_change(report, row), size = change < 0 ? -change : change;
        largest = size > largest ? size : largest;
    }
    return largest;
}

static void write_change_legend(struct buffer *out)
{
    for (unsigned i = 0, x = 12; i < 2; i++, x += LEGEND_STEP) {
        buffer_printf(out, "<rect x=\"%u\" y=\"56\" width=\"12\" height=\"12\" ", x);
        add_change_fill(out, i ? -1 : 1);
        buffer_printf(out, "/><text x=\"%u\" y=\"66\">%s</text>\n", x + 16, i ? "shrank" : "grew");
    }
}

static void write_legend(struct buffer *out, const struct path_table *table)
{
    unsigned kinds = 0, x = 12;
    vec_for_each (row, &table->rows)
        kinds |= row->frame ? 1U << row->frame->kind : 0;
    for (enum frame_kind kind = 0; kind < FRAME_GROUP; kind++) {
        if (!(kinds & 1U << kind))
            continue;
        buffer_printf(out, "<rect x=\"%u\" y=\"56\" width=\"12\" height=\"12\" ", x);
        add_fill(out, kind, "");
        buffer_printf(out, "/><text x=\"%u\" y=\"66\">%s</text>\n", x + 16, frame_kind_name(kind));
        x += LEGEND_STEP;
    }
}

static void write_title(struct buffer *out, const struct path_report *report)
{
    time_t start = (time_t)(epoch_time(report->start) / NS_PER_SECOND);
    char when[64];
    strftime(when, sizeof when, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&start, &(struct tm){0}));
    buffer_printf(out, "<text id=\"title\" x=\"12\" y=\"24\">%s%s: ", report->title,
                  report->shape.by_callers ? ", by callers" : "");
    add_xml_text(out, report->subject);
    buffer_add(out, "<tspan id=\"setting\" x=\"12\" y=\"42\">on ");
    add_xml_text(out, report->host);
    buffer_printf(out, ", at %s, for %s", when,
                  amount_text(report->end - report->start, UNIT_NANOSECONDS).text);
    if (report->sample_count)
        buffer_printf(out, ", %s samples", amount_text(report->sample_count, UNIT_COUNT).text);
    buffer_add(out, "</tspan></text>\n");
}

/* It comes after the frames, as the script keeps it in view above them. */
static void write_header(struct buffer *out, const struct path_report *report,
                         const struct path_table *table)
{
    buffer_printf(out, "<g id=\"header\">\n<rect width=\"100%%\" height=\"%d\" fill=\"white\"/>\n",
                  HEADER_HEIGHT);
    write_title(out, report);
    if (report->has_baseline)
        write_change_legend(out);
    else
        write_legend(out, table);
    buffer_add(
        out, "<svg x=\"100%\" overflow=\"visible\">\n"
             "<text id=\"reset\" class=\"outside\" x=\"-420\" y=\"66\">Reset zoom</text>\n"
             "<text id=\"matched\" x=\"-330\" y=\"66\"/>\n"
             "<foreignObject x=\"-222\" y=\"50\" width=\"214\" height=\"28\">"
             "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" placeholder=\"Search\" "
             "aria-label=\"Search\" style=\"width: 200px\"/></foreignObject>\n"
             "</svg>\n"
             "<text id=\"details\" x=\"12\" y=\"88\">Click a frame to zoom; Escape resets.</text>\n"
             "</g>\n");
}

static void write_tooltip(struct buffer *out, const struct path_report *report,
                          const struct path_table *table, const struct path_row *row)
{
    const char *origin = row->frame ? path_frame_origin(row->frame) : NULL;
    buffer_add(out, "<title>");
    add_xml_text(out, row->frame ? row->frame->name : "all");
    if (origin) {
        buffer_add(out, " [");
        add_xml_text(out, origin);
        buffer_add_char(out, ']');
    }
    buffer_printf(out, " (%.2f%%",
                  percent_of(row->total[report->weight], table->rows.items->total[report->weight]));
    for (unsigned metric = 0; metric < table->metric_count; metric++) {
        uint64_t amount = path_row_amount(table, row, metric);
        if (amount)
            buffer_printf(out, "; %s %s", table->metrics[metric].name,
                          amount_text(amount, table->metrics[metric].unit).text);
    }
    buffer_add(out, ")</title>");
}

static void write_frames(struct stream *stream, const struct path_report *report,
                         const struct path_table *table, unsigned depth)
{
    struct buffer *out = &stream->text;
    uint64_t whole = table->rows.items[0].total[report->weight];
    double largest = largest_change(report, table);
    AUTO_FREE uint64_t *next_start = xcalloc(depth + 2, sizeof *next_start); /* by depth */
    vec_for_each (row, &table->rows) {
        uint64_t start = next_start[row->depth], size = row->total[report->weight];
        next_start[row->depth] += size;
        next_start[row->depth + 1] = start;
        if (row->frame && !size)
            continue;
        const char *name = row->frame ? row->frame->plain_name : "all";
        enum frame_kind kind = row->frame ? row->frame->kind : FRAME_GROUP;
        unsigned level = depth > DEEPEST_UPRIGHT ? row->depth : depth - row->depth;
        buffer_printf(out,
                      "<svg class=\"frame %s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" "
                      "height=\"%d\" data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\">",
                      frame_kind_name(kind), percent_of(start, whole), level * ROW_HEIGHT,
                      whole ? percent_of(size, whole) : 100, ROW_HEIGHT - 1, start, size);
        write_tooltip(out, report, table, row);
        buffer_add(out, "<rect width=\"100%\" height=\"100%\" ");
        if (report->has_baseline)
            add_change_fill(out, own_change(report, row) / largest);
        else
            add_fill(out, kind, name);
        buffer_add(out, "/><text x=\"4\" y=\"12\">");
        add_xml_text(out, name);
        buffer_add(out, "</text></svg>\n");
        stream_commit(stream);
    }
}

bool path_write_svg(struct stream *out, const struct path_report *report)
{
    struct path_shape shape = report->shape;
    if (shape.threshold <= 0 && report->tree->paths.count > FEW_PATHS)
        shape.threshold = narrowest_frame;
    AUTO_PATH_TABLE table;
    path_report_table(&table, report,
                      (struct path_table_config){.shape = &shape, .merge_depth = DEEPEST_FLAME});
    unsigned depth = 0;
    vec_for_each (row, &table.rows)
        depth = (unsigned)max_u64(depth, row->depth);

    unsigned height = HEADER_HEIGHT + (depth + 1) * ROW_HEIGHT + FOOTER_HEIGHT;
    buffer_printf(&out->text,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
                  "<style>\n%s</style>\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
                  "<svg x=\"1%%\" y=\"%d\" width=\"98%%\">\n",
                  height, style, HEADER_HEIGHT);
    write_frames(out, report, &table, depth);
    buffer_add(&out->text, "</svg>\n");
    write_header(&out->text, report, &table);
    buffer_printf(&out->text, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_graph_script);
    return !table.has_merged;
}
