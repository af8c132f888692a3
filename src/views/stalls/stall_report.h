/* The stalls that were found: for people, or as JSON. */
#pragma once

#include "views/stalls/stalls.h"
#include "views/view.h"

/* The code that most of their time went to, and then the longest. It sorts them. */
void stalls_write_text(const struct session *session, struct stalls *stalls);
void stalls_write_json(const struct session *session, const struct stalls *stalls);
