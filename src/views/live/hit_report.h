/* A kernel event's fields, for live output. */
#pragma once

#include "model/hit.h"
#include "report/value_text.h"

/* " prev_pid=812 prev_state=S". Both reset `scratch`. */
void hit_write_text(struct buffer *out, const struct hit *hit, const struct text_style *style,
                    struct arena *scratch);
/* The members "name", "cpu" and "fields". */
void hit_write_json(struct buffer *out, const struct hit *hit, struct arena *scratch);
