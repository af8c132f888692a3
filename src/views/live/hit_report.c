#include "views/live/hit_report.h"

#include "decode/hit_values.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/value_json.h"

void hit_write_text(struct buffer *out, const struct hit *hit, const struct text_style *style,
                    struct arena *scratch)
{
    CLEANUP(buffer_deinit) struct buffer printed = {0};
    if (hit_print(&printed, hit)) {
        if (printed.length)
            buffer_add_char(out, ' ');
        escape_text(out, buffer_text(&printed));
        return;
    }
    arena_reset(scratch);
    value_for_each (field, hit_values(scratch, hit)) {
        buffer_printf(out, " %s=", field->name);
        value_text(out, field, style);
    }
}

void hit_write_json(struct buffer *out, const struct hit *hit, struct arena *scratch)
{
    json_string(out, "name", hit->event->name);
    json_signed(out, "cpu", hit->processor);
    json_key(out, "fields");
    arena_reset(scratch);
    value_json(out, hit_values(scratch, hit));
}
