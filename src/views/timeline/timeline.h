/*
 * A Perfetto trace: a track for each thread, and on it a slice for each call. It is written as the
 * calls happen, and holds nothing but the names already sent.
 */
#pragma once

#include "model/call_filter.h"
#include "model/event.h"
#include "report/stream.h"

/* Calls more than `depth` deep are left out, unless that is 0. */
struct timeline *timeline_create(struct stream *out, const struct call_filter *filter,
                                 unsigned depth);
void timeline_destroy(struct timeline *timeline);

/* It wants call, thread and signal events. */
struct sink *timeline_sink(struct timeline *timeline);
