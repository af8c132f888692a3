/*
 * An unwind rule for code that has neither tables nor frame pointers, as musl is usually built.
 * It follows the code forward to a return, and adds up what happens to the stack on the way.
 */
#pragma once

#include "symbols/unwind/unwind_rule.h"

bool rule_from_code(struct object_file *file, target_addr pc, bool is_return_address,
                    struct unwind_rule *rule);
