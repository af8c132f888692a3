/*
 * The memory in which HotSpot keeps all the code that it generates. Each piece is a *blob*: a
 * compiled method, a stub, or the interpreter, which is in turn a row of *codelets*.
 */
#pragma once

#include "base/map.h"
#include "symbols/runtimes/hotspot/vm_layout.h"

struct code_heap {
    struct address_range range;
    target_addr segment_map;
    unsigned segment_shift;
};

/* All zeroes is one that has not been read. */
struct code_cache {
    struct address_range range, interpreter;
    target_addr call_stub_return;            /* where Java returns to the VM's own code */
    struct address_range continuation_stubs; /* empty if there are no virtual threads */
    VEC(struct code_heap) heaps;
    /* The parts of the interpreter that are run before a method has a frame. */
    VEC(struct address_range) method_entries;
    struct map blob_names; /* interned, by their address */
};

struct blob {
    target_addr address;
    const char *name; /* interned */
    struct address_range code;
    uint64_t frame_size;        /* with the return address; 0 if it has none, or it varies */
    target_addr frame_complete; /* where the prologue ends; 0 if it does not say */

    /* The rest is 0 but for a compiled method. */
    target_addr method;
    uint32_t id;
    target_addr entry; /* where the prologue begins */
    target_addr stubs; /* code that runs without the frame */
    /* A frame that awaits the interpreter returns to one of these, and keeps its own pc. */
    target_addr deopt_handlers[2];
    uint64_t original_pc_offset;
    struct address_range safepoints;
    target_addr scopes, metadata;
};

/* False until the VM has made its interpreter. */
bool code_cache_read(struct code_cache *cache, const struct vm_layout *layout,
                     const struct stack_origin *origin);
void code_cache_deinit(struct code_cache *cache);

bool code_cache_find(struct code_cache *cache, const struct vm_layout *layout,
                     const struct memory *heap, target_addr pc, struct blob *blob);

bool code_cache_is_method_entry(const struct code_cache *cache, target_addr pc);
