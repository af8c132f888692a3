/* What the writers of weighted paths share. */
#pragma once

#include "report/paths/path_report.h"

/* For formats that repeat a path's every frame. */
enum {
    DEEPEST_LISTED_PATH = 4096
};

#define AUTO_PATH_TABLE CLEANUP(path_table_deinit) struct path_table

/* The report's table. `config` need not give the metrics, the weight or the shape. */
void path_report_table(struct path_table *table, const struct path_report *report,
                       struct path_table_config config);

/* What to show in brackets after a frame's name, or NULL. */
const char *path_frame_origin(const struct path_frame *frame);

/* Fields of a JSON object: a frame's, and one weight, named `prefix`, the metric and its unit. */
void path_frame_write_json(struct buffer *out, const struct path_frame *frame);
void path_weight_write_json(struct buffer *out, const char *prefix,
                            const struct path_metric *metric, uint64_t weight);
