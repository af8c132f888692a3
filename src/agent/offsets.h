/* The parts of agent/layout.h that assembly and the standby need. layout.h checks them against the
 * structs. */
#pragma once

#include "port.h"

#define AGENT_BLOCK_SAVED_SP 0
#define AGENT_BLOCK_STACK_TOP 8
#define AGENT_BLOCK_HOOK 16
#define AGENT_BLOCK_GATE 24
#define AGENT_BLOCK_SELF 32
#define AGENT_BLOCK_RING 40
#define AGENT_BLOCK_THREAD_POINTER 48
#define AGENT_BLOCK_LOCK 56
#define AGENT_BLOCK_TABLES 64
#define AGENT_BLOCK_GATE_RETURN 72
#define AGENT_BLOCK_FAREWELL 80
#define AGENT_BLOCK_HIDDEN 88
#define AGENT_BLOCK_SELECTOR 92
#define AGENT_BLOCK_WRAP_FRAME 96
#define AGENT_BLOCK_WRAP_RETURN 104
#define AGENT_RING_HEAD 0
#define AGENT_TABLES_THREADS 0

#define AGENT_BLOCK_SIZE 12288
#define AGENT_THREAD_TABLE_BITS 12
#define AGENT_THREAD_TABLE_PROBES 8
#define AGENT_HASH_MULTIPLIER 0x9e3779b97f4a7c15
