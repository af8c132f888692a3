/* Writes an I/O report in the format that was asked for, with its notices. */
#pragma once

#include "views/io/io.h"
#include "views/view.h"

/* The view that --io makes under --system. */
struct view *machine_io_view_create(struct session *session, struct error *error);

void io_output_write(struct session *session, struct io_totals totals, const struct period *period);
