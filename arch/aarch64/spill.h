/*
 * aarch64 has no register to spare, so code of xtrace's that needs some first spills x13 to x17 and
 * x30, in that order, below the stack pointer. That does not move: the engine takes a thread out of
 * such code before it delivers a signal. With no engine a frame does land there, but its top is
 * room for records that the kernel leaves unwritten, short of SME or vectors longer than 512 bits.
 */
#pragma once

/* Go keeps a frame pointer just below sp. */
#define RED_ZONE 16
#define SPILL_OFFSET (-RED_ZONE - 6 * 8)

/* A detour's call of a hook: two instructions for the descriptor, four for the address, and blr. */
#define HOOK_CALL_SIZE 28
