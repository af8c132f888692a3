/* The points of several probe sources, as one source. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/point.h"

struct merged_points {
    struct probe_source source;
    VEC(struct probe_source *) parts; /* for the owner to fill, before the first request */
    struct map by_module;
};

void merged_points_init(struct merged_points *merged);
void merged_points_deinit(struct merged_points *merged);

/* The order in which a source gives its points. */
int compare_probe_points(const void *left, const void *right);
/* Modules with one key have the same points. */
uint64_t module_search_key(const struct module *module);
