/* What a time profile has besides its paths: the time by reason, and the histograms of pauses. */
#pragma once

#include "report/stream.h"
#include "views/profile/profile.h"

void profile_write_reasons_text(struct stream *out, const struct profile *profile);
void profile_write_histograms_text(struct stream *out, const struct profile *profile);

/* `elapsed` is the time since the trace began. */
void profile_write_reasons_json(struct stream *out, const struct profile *profile,
                                uint64_t elapsed);
void profile_write_histograms_json(struct stream *out, const struct profile *profile,
                                   uint64_t elapsed);

/* A line such as " 62.5%  1.25 s  sleep". */
void share_write_text(struct buffer *out, enum activity activity, uint64_t time, uint64_t whole);
