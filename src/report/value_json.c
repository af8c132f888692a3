#include "report/value_json.h"

#include "decode/names.h"
#include "report/json.h"

#include <stdio.h>

static void add_string(struct buffer *out, const struct value *value)
{
    if (!(value->marks & (MARK_TRUNCATED | MARK_ABSTRACT))) {
        json_bytes(out, NULL, value->text, value->number);
        return;
    }
    json_begin_object(out, NULL);
    json_bytes(out, "value", value->text, value->number);
    if (value->marks & MARK_ABSTRACT)
        json_bool(out, "abstract", true);
    if (value->marks & MARK_TRUNCATED)
        json_bool(out, "truncated", true);
    json_end_object(out);
}

static void add_flags(struct buffer *out, const struct value *value)
{
    struct flag_walk walk = {value->constants, value->number};
    json_begin_array(out, NULL);
    for (const char *name; (name = flag_walk_next(&walk));)
        json_string(out, NULL, name);
    if (walk.rest)
        json_unsigned(out, NULL, walk.rest);
    json_end_array(out);
}

static void add_number(struct buffer *out, const struct value *value)
{
    double real;
    memcpy(&real, &value->number, sizeof real);
    if (value->kind == VALUE_FLOAT)
        json_double(out, NULL, real);
    else if (value->kind == VALUE_ADDRESS && !value->number)
        json_string(out, NULL, NULL);
    else if (value->kind == VALUE_ADDRESS)
        json_address(out, NULL, value->number);
    else if (value->kind == VALUE_SIGNED || value->marks & MARK_RAW_SIGNED)
        json_signed(out, NULL, (int64_t)value->number);
    else
        json_unsigned(out, NULL, value->number);
}

static void add_simple(struct buffer *out, const struct value *value)
{
    if (value->kind == VALUE_STRING) {
        add_string(out, value);
    } else if (value->kind == VALUE_FLAGS) {
        add_flags(out, value);
    } else if (value->kind == VALUE_TEXT || (value->kind == VALUE_SYMBOL && value->text)) {
        json_string(out, NULL, value->text);
    } else if (value->kind == VALUE_MORE) {
        json_begin_object(out, NULL);
        json_bool(out, "truncated", true);
        json_end_object(out);
    } else {
        add_number(out, value);
    }
}

/* A member with no name is known by its position. Names may come from a program's DWARF. */
static void add_key(struct buffer *out, const struct value *member, const char *prefix,
                    size_t position)
{
    char made[64];
    const char *key = member->name;
    if (!key)
        (void)snprintf(made, sizeof made, "%s%zu", prefix, position);
    else if (member->marks & MARK_AMENDS)
        (void)snprintf(made, sizeof made, "%s_after", key);
    size_t start = out->length;
    json_string(out, NULL, !key || member->marks & MARK_AMENDS ? made : key);
    if (out->data[out->length - 1] != '"') {
        out->length = start;
        (void)snprintf(made, sizeof made, "%s%zu", prefix, position);
        json_string(out, NULL, made);
    }
    buffer_add_char(out, ':');
}

static void add_object(struct buffer *out, const char *key, const struct value *parent,
                       const char *prefix)
{
    size_t position = 0;
    json_begin_object(out, key);
    value_for_each (member, parent) {
        if (member->kind == VALUE_MORE) {
            json_bool(out, "truncated", true);
        } else {
            add_key(out, member, prefix, ++position);
            value_json(out, member);
        }
    }
    json_end_object(out);
}

static void add_array(struct buffer *out, const char *key, const struct value *parent)
{
    json_begin_array(out, key);
    value_for_each (member, parent)
        value_json(out, member);
    json_end_array(out);
}

static void add_member(struct buffer *out, const char *key, const struct value *value)
{
    json_key(out, key);
    value_json(out, value);
}

/* The forms that need an object around them. */
static void add_wrapped(struct buffer *out, const struct value *value)
{
    json_begin_object(out, NULL);
    if (value->kind == VALUE_CHANGE) {
        add_member(out, "before", value->first);
        add_member(out, "after", value->last);
    } else if (value->kind >= VALUE_STRUCT) {
        add_array(out, value->kind == VALUE_MACRO ? value->text : "all_but", value);
    } else {
        json_key(out, "value");
        add_simple(out, value);
        add_member(out, "detail", value->first);
        if (value->marks & MARK_DELETED)
            json_bool(out, "deleted", true);
    }
    json_end_object(out);
}

void value_json(struct buffer *out, const struct value *value)
{
    bool is_compound = value->kind >= VALUE_STRUCT;
    if (value->marks & MARK_BY_STYLE)
        value_json(out, value->first);
    else if (value->kind == VALUE_JOIN && value->marks & MARK_INDEXED)
        value_json(out, value->last);
    else if (!is_compound && !value->first)
        add_simple(out, value);
    else if (!is_compound || value->kind == VALUE_MACRO || value->marks & MARK_INVERTED ||
             (value->kind == VALUE_CHANGE && value->first))
        add_wrapped(out, value);
    else if (value->kind == VALUE_STRUCT || (value->first && value->first->marks & MARK_INDEXED))
        add_object(out, NULL, value, "member");
    else
        add_array(out, NULL, value);
}

void call_json_members(struct buffer *out, const struct decoded_call *call)
{
    add_object(out, "args", &call->arguments, "arg");
    if (call->result)
        add_member(out, "ret", call->result);
    else if (call->error)
        json_signed(out, "ret", -1);
    else
        json_string(out, "ret", NULL);
    if (errno_name(call->error))
        json_string(out, "errno", errno_name(call->error));
    else if (call->error)
        json_signed(out, "errno", call->error);
    if (call->notes.first)
        add_object(out, "notes", &call->notes, "note");
}
