/* --locks. */
#pragma once

#include "views/view.h"

/* The calls that struct locks must see. */
void need_lock_calls(struct needs *needs);
