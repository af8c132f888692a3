/*
 * Prints the syscall descriptions of one ABI as JSON lines, for the generator of calls. Types and
 * tables are known by their addresses.
 *
 * Usage: describe WORD_SIZE
 */
#include "base/map.h"
#include "decode/syscalls/netlink/netlink.h"
#include "report/json.h"

#include <linux/netlink.h>
#include <stdio.h>

static const struct abi *abi;
static struct map seen;
static struct buffer out;

static void describe_type(const struct type *type);

static bool is_new(const void *object)
{
    if (!object || map_get(&seen, (uintptr_t)object))
        return false;
    map_put(&seen, (uintptr_t)object, &seen);
    return true;
}

static void add_reference(const char *key, const void *object)
{
    json_unsigned(&out, key, (uintptr_t)object);
}

static void add_source(const char *key, struct source source)
{
    json_begin_array(&out, key);
    json_unsigned(&out, NULL, source.kind);
    if (source.field)
        json_string(&out, NULL, source.field);
    else
        json_unsigned(&out, NULL, source.index);
    json_end_array(&out);
}

static void describe_table(const struct constants *table)
{
    if (!is_new(table))
        return;
    for (size_t i = 0; i < table->count; i++)
        describe_type(table->items[i].type);
    json_begin_record(&out, "table");
    add_reference("id", table);
    json_begin_array(&out, "entries");
    for (size_t i = 0; i < table->count; i++) {
        json_begin_array(&out, NULL);
        json_string(&out, NULL, table->items[i].name);
        json_unsigned(&out, NULL, table->items[i].value);
        json_unsigned(&out, NULL, table->items[i].mask);
        add_reference(NULL, table->items[i].type);
        json_end_array(&out);
    }
    json_end_array(&out);
    json_end_record(&out);
}

static void add_fields(const struct type *type)
{
    size_t end = 0;
    json_begin_array(&out, "fields");
    field_for_each (field, type) {
        size_t offset = field_offset(type, field, end, abi);
        end = offset + type_size(field->type, abi);
        json_begin_array(&out, NULL);
        json_string(&out, NULL, field->name);
        add_reference(NULL, field->type);
        json_unsigned(&out, NULL, offset);
        add_source(NULL, field->at);
        json_end_array(&out);
    }
    json_end_array(&out);
}

static void describe_type(const struct type *type)
{
    if (!is_new(type))
        return;
    describe_type(type->target);
    describe_table(type->constants);
    field_for_each (field, type)
        describe_type(field->type);
    json_begin_record(&out, "type");
    add_reference("id", type);
    add_reference("target", type->target);
    add_reference("table", type->constants);
    json_unsigned(&out, "kind", type->kind);
    json_unsigned(&out, "size", type_size(type, abi));
    json_unsigned(&out, "shape", type->shape);
    json_unsigned(&out, "least", type->least);
    json_unsigned(&out, "most", type->most);
    json_bool(&out, "has_attributes", type->constants != NULL);
    json_unsigned(&out, "mask", type->mask);
    json_bool(&out, "is_flags", type->shown_as == VALUE_FLAGS);
    json_bool(&out, "is_descriptor", type->flags & TYPE_DESCRIPTOR);
    json_bool(&out, "is_payload", type->flags & TYPE_MAY_BE_FRAMED);
    json_bool(&out, "is_control", type->flags & TYPE_CONTROL);
    json_bool(&out, "is_hooked", type->show || type->show_record);
    json_string(&out, "label", type->label);
    add_source("count", type->count);
    add_source("selector", type->selector);
    add_fields(type);
    json_end_record(&out);
}

static void describe_root(const char *name, const struct type *type, int64_t number)
{
    describe_type(type);
    json_begin_record(&out, number < 0 ? "part" : "syscall");
    json_string(&out, "name", name);
    add_reference("id", type);
    json_signed(&out, "number", number);
    json_end_record(&out);
}

int main(int argc, char **argv)
{
    abi = argc == 2 ? abi_for_word_size(strtoul(argv[1], NULL, 10)) : NULL;
    if (!abi)
        return 2;
    for (size_t number = 0; number < abi->syscall_count; number++)
        if (syscall_row(abi, number))
            describe_root(abi_syscall_name(abi, number), syscall_row(abi, number)->call,
                          (int64_t)number);
    /* These are reached only through hooks. */
    describe_root("socket_address", address_by_family, -1);
    describe_root("setsockopt", set_option_values, -1);
    describe_root("getsockopt", got_option_values, -1);
    describe_root("control_message", control_message_data, -1);
    for (int number = 0; number <= NETLINK_SMC; number++) {
        char name[32];
        (void)snprintf(name, sizeof name, "netlink_body_%d", number);
        describe_root(name, netlink_protocol(number)->body, -1);
        (void)snprintf(name, sizeof name, "netlink_type_%d", number);
        describe_root(name, netlink_protocol(number)->message_type, -1);
    }
    return fwrite(out.data, out.length, 1, stdout) != 1;
}
