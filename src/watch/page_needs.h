/* From what a page of --watch asks for, to what the view needs. */
#pragma once

#include "views/view.h"
#include "watch/subject.h"

/* Fills in `needs`, which is empty. It fails if the subject's name is no pattern. */
bool watch_needs(const struct options *options, const struct probe_request *request,
                 struct needs *needs, struct error *error);

struct sample_needs watch_samples(const struct options *options, bool needs_cpu_stacks);
