#include "views/io/io_output.h"

#include "views/io/io_report.h"

#include <inttypes.h>

static void write_notices(struct session *session, const struct io_totals *totals, bool is_last)
{
    if (totals->table->merged_rows)
        sink_notice(session->events,
                    "there were over %d rows, so %" PRIu64 " small ones were merged; the devices' "
                    "totals are exact",
                    IO_ROW_LIMIT, totals->table->merged_rows);
    if (totals->unlisted_sockets)
        sink_notice(session->events, "%" PRIu64 " sockets came too fast to look their peers up",
                    totals->unlisted_sockets);
    if (!is_last)
        return;
    vec_for_each (stated, &session->options->capacities)
        if (!devices_have(totals->devices, stated->device))
            sink_notice(session->events, "--capacity: no disk or interface is called %s",
                        stated->device);
}

void io_output_write(struct session *session, struct io_totals totals, const struct period *period)
{
    const struct options *options = session->options;
    struct io_report report = {totals,
                               &options->capacities,
                               period->end - period->start,
                               period->end - session->start_time,
                               options->top,
                               options->system};
    if (options->format == FORMAT_JSON) {
        io_write_json(session->out, &report);
    } else {
        period_write_heading(session, period);
        io_write_text(session->out, &report);
    }
    write_notices(session, &totals, period->is_last);
}
