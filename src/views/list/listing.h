/* --list: what the selectors match, a line each. */
#pragma once

#include "find/finder.h"
#include "report/stream.h"

void listing_write_name(struct stream *out, enum call_kind kind, const char *name, bool as_json);

/* The same, with the object that it is in, unless that is NULL. */
void listing_write_member(struct stream *out, enum call_kind kind, const char *name,
                          const char *object, bool as_json);

/* Sorted by kind, object and name. */
void listing_write_findings(struct stream *out, const struct finding *findings, size_t count,
                            bool as_json);
