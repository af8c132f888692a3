/*
 * Where one version of CPython keeps things, on a 64-bit machine. Members are offsets in bytes,
 * unless they say otherwise, and 0 in a version that has no such thing or no need of it.
 */
#pragma once

#include "base/types.h"

struct object_file;

struct python_layout {
    uint8_t minor;
    bool is_free_threaded;
    /*
     * From 3.13 a small release may move these, so the runtime begins with a table of them. There,
     * a row of python_layouts gives the place of each in that table.
     */
    struct python_states {
        uint32_t interpreters; /* in the runtime */
        uint32_t next_interpreter, threads, modules;
        uint32_t gil; /* in the runtime; from 3.12, a pointer in the interpreter */
        uint32_t next_thread, interpreter, pthread, tid;
        uint32_t frame; /* in 3.11 and 3.12, it points to a cframe */
    } states;
    struct {
        uint16_t holder, is_locked, condition, size;
    } gil;
    /* Each call of the interpreter's loop has one, on the native stack. */
    struct {
        uint16_t frame, previous;
    } cframe;
    struct {
        uint16_t previous, code, instruction, locals, stack, stack_top, generator, state;
        /* An owner from this value up marks no function, but a call of the interpreter's loop. */
        uint16_t owner, first_entry_owner;
        uint16_t is_entry;   /* in 3.11: the first frame of a call of the loop */
        uint16_t copy_index; /* with no GIL, each thread may run its own copy of the instructions */
    } frame;
    struct {
        uint16_t name, file, first_line, lines, instructions, copies;
    } code;
    struct {
        uint16_t code, name;
    } function;
    struct {
        uint16_t name, frame, state;
    } generator;
    struct {
        uint16_t type;
        uint16_t size;         /* of the header. A length, or whatever is first, comes next. */
        uint16_t managed_dict; /* this far before the object */
    } object;
    struct {
        uint16_t name, flags, instance_size, dict_offset, dict, bases, shared_keys;
    } type;
    struct {
        uint16_t state, kind_shift, ascii_size, compact_size;
    } string;
    struct {
        uint16_t data;
    } bytes;
    struct {
        uint16_t keys, values;
    } dict;
    struct {
        uint16_t mask, table;
    } set;
};

/* Ends with all zeroes. */
extern const struct python_layout python_layouts[];

/* Where the file defines a symbol of the interpreter's, or 0. */
target_addr python_symbol(struct object_file *file, const char *name);

/* For a version that it does not know, complains and fails. */
bool python_layout_find(struct object_file *file, struct python_layout *layout);
