#pragma once

#include "cli/personalities/personality.h"

/* What --version prints: the version, and what was built in. */
void version_describe(struct buffer *out, const struct personality *personality);
