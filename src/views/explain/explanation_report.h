/* Writes an explanation: as text that fits one screen, or as one JSON record that has it all. */
#pragma once

#include "report/stream.h"
#include "views/explain/verdict.h"

enum {
    MOST_SUGGESTIONS = 2
};

struct explanation_report {
    struct findings findings;
    const char *suggestions[MOST_SUGGESTIONS]; /* command lines that dig further */
    size_t suggestion_count;
    bool has_children; /* their time is in it */
    uint64_t elapsed;  /* since the trace began */
};

void explanation_write_text(struct stream *out, const struct explanation_report *report);
void explanation_write_json(struct stream *out, const struct explanation_report *report);
