/*
 * Where HotSpot keeps things, from the gHotSpotVM tables that it exports for debuggers.
 *
 * A member is a field's offset, unless its name says that it is a size, or ends in `_at`: then it
 * is the address of a static variable. One that the running version lacks is 0.
 */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "symbols/runtimes/runtime.h"

struct vm_layout {
    unsigned version; /* 17, 21 or 25 */
    struct {
        uint64_t heaps_at, low_at, high_at, interpreter_at, call_stub_return_at;
    } code;
    struct {
        uint64_t length, items;
    } list;
    struct {
        uint64_t memory, segment_map, segment_shift, low, high_boundary, block_size, block_is_used;
    } heap;
    struct {
        uint64_t buffer, limit, end, codelet_length, codelet_description;
    } queue;
    struct {
        uint64_t name, size, frame_size, frame_complete, code_begin, code_end;
        uint64_t mutable_data, relocation_size;
    } blob;
    struct {
        uint64_t method, id, entry, stubs, deopt_handler, deopt_mh_handler, original_pc;
        uint64_t metadata, scopes, pcs, pcs_end, immutable_data;
    } compiled;
    struct {
        uint64_t constant_part, access_flags;
    } method;
    struct {
        uint64_t size, pool, words, flags, code_size, name_index;
    } constant_part;
    struct {
        uint64_t size, tags, holder, length, file_index;
    } pool;
    struct {
        uint64_t length, text;
    } symbol;
    struct {
        uint64_t name, super, pool, fields, layout;
        uint64_t in_mirror_at; /* holds the offset at which a java.lang.Class points to it */
    } class;
    struct {
        uint64_t list_at, count, items;
    } threads;
    struct {
        uint64_t object, os_thread, id, stack_base, stack_size, entering, waiting;
        uint64_t owner_id, lock_stack, lock_stack_top, lock_stack_base;
    } thread;
    struct {
        uint64_t object, owner, stack_locker;
    } monitor;
    struct {
        uint64_t base_at, shift_at, class_base_at, class_shift_at;
    } narrow;
    struct {
        uint64_t all_at, count_at, size, name, address;
    } flag;
};

enum layout_status {
    LAYOUT_NOT_YET, /* the library has not been set up, or cannot be read */
    LAYOUT_READ,
    LAYOUT_UNKNOWN, /* the user has been told */
};

enum layout_status vm_layout_read(struct vm_layout *layout, const struct module *module,
                                  const struct memory *memory);

/* Adds the interned name of each -XX option that is on. */
void vm_flags_read(struct map *flags, const struct vm_layout *layout, const struct memory *memory);

/* A C string, interned; NULL if it is unreadable or longer than the VM's own names are. */
const char *vm_string(const struct memory *memory, target_addr address);

/* The next of the variable-length numbers in which the VM packs its tables. */
uint32_t vm_unpack(const struct vm_layout *layout, struct cursor *stream);
