/* The xtrace commands that look closer at the largest shares of an explanation. */
#pragma once

#include "views/explain/explanation_report.h"
#include "views/options.h"

/* Fills in the report's suggestions, which are interned and quoted for a shell. */
void suggest_commands(struct explanation_report *report, const struct options *options);
