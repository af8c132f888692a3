/* The parts of agent/layout.h that assembly needs. layout.h checks them against the structs. */
#pragma once

#define AGENT_BLOCK_SAVED_SP 0
#define AGENT_BLOCK_STACK_TOP 8
#define AGENT_BLOCK_HOOK 16
#define AGENT_BLOCK_GATE 24
#define AGENT_BLOCK_SELF 32
#define AGENT_BLOCK_RING 40
#define AGENT_RING_HEAD 0
#define AGENT_FRAME_REGISTERS 16
