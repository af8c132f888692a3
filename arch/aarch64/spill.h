/*
 * aarch64 has no register to spare, so code of xtrace's that needs some first spills x13 to x17 and
 * x30, in that order, below the stack pointer. That does not move: no signal frame can land there,
 * as the engine takes a thread out of such code before it delivers a signal.
 */
#pragma once

/* Go keeps a frame pointer just below sp. */
#define RED_ZONE 16
#define SPILL_OFFSET (-RED_ZONE - 6 * 8)
