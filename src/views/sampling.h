/* What the views that sample share: a sampler, driven by the view's hooks. */
#pragma once

#include "sources/sampler/sampler.h"
#include "views/view.h"

/* Embed it in the view's own state. */
struct sampling {
    struct view view;
    struct sink sink;
    struct session *session;
    struct sampler *sampler;
    struct sink *analysis; /* gets samples, pauses and the ends of threads */
};

/* For the view's `configure`. */
bool sampling_configure(struct options *options, const char *name, unsigned default_rate,
                        struct error *error);

/*
 * Sets every hook but `report` and `destroy`. It adds the sink and any missing period to `config`.
 */
void sampling_init(struct sampling *sampling, struct session *session, struct sink *analysis,
                   struct sampler_config config);
void sampling_deinit(struct sampling *sampling);
