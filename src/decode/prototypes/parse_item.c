/* Typedefs and prototypes. */
#include "decode/prototypes/parser.h"

#include "decode/prototypes/lenses.h"

static bool parse_ending(struct parser *parser)
{
    char next = parser_peek(parser);
    if (parser->next == parser->end || next == '#' || next == '/')
        return true;
    return parser_expect(parser, ";");
}

static bool parse_declaration(struct parser *parser)
{
    const char *start = parser->next;
    if (parser_accept_word(parser, "struct") && parser_peek(parser) != '(')
        return true;
    parser->next = start;
    return false;
}

static bool parse_typedef(struct parser *parser, struct item *item)
{
    const char *name = parser_word(parser);
    if (!name)
        return parser_expected(parser, "the type's name");
    vec_push(&item->names, name);
    if (!parser_expect(parser, "="))
        return false;
    if (parse_declaration(parser)) {
        item->type = keep_type((struct type){.kind = TYPE_STRUCT, .flags = TYPE_RECURSIVE});
        return true;
    }
    bool is_hidden = false;
    const struct type *declared = parser->find_typedef(parser->context, name);
    const struct type *type = parse_type(parser, &is_hidden);
    if (!type)
        return false;
    if (is_hidden)
        return fail(parser->error, "hide() is for a whole parameter or member");
    item->type = type;
    if (!declared || !is_declared_struct(declared) || declared->fields)
        return true;
    if (type->kind != TYPE_STRUCT || !type->fields)
        return fail(parser->error, "%s was declared as a struct", name);
    if (parser->last_argument)
        return fail(parser->error, "a recursive struct cannot take a length from an argument");
    /* Pointers to it exist already, and it was made writable above. */
    ((struct type *)declared)->fields = type->fields;
    item->type = declared;
    return true;
}

/* As in C, an array is passed as a pointer. */
static const struct type *decayed(const struct type *type)
{
    bool is_array = type->kind == TYPE_ARRAY || type->kind == TYPE_CHARS || is_unsized_array(type);
    return is_array ? pointer_to(type) : type;
}

static bool parse_value_type(struct parser *parser, struct parameter *value)
{
    const struct type *type = parse_type(parser, &value->is_hidden);
    if (!type)
        return false;
    value->type = decayed(type);
    return !is_declared_struct(type) || type->fields ||
           fail(parser->error, "a struct that is only declared cannot be passed by value");
}

static const struct type *shown_at_exit(const struct type *type)
{
    struct type late = *type;
    late.direction = type->kind == TYPE_POINTER ? DIRECTION_OUT : DIRECTION_LATE;
    return type->kind == TYPE_POINTER || type->kind == TYPE_SCALAR ? keep_type(late) : type;
}

static bool parse_parameter(struct parser *parser, struct prototype *prototype,
                            struct parameter *parameter)
{
    bool is_output = parser_accept(parser, "+");
    *parameter = (struct parameter){.type = STRING};
    if (parser_accept_word(parser, "format"))
        prototype->ending = ENDS_FORMAT;
    else if (!parse_value_type(parser, parameter))
        return false;
    parameter->name = parser_word(parser);
    if (parameter->type->kind == TYPE_VOID)
        *parameter = (struct parameter){.type = INT, .is_hidden = true};
    if (is_output || parameter->type->count.kind == SOURCE_RESULT ||
        parameter->type->scale.kind == SOURCE_RESULT)
        parameter->type = shown_at_exit(parameter->type);
    return true;
}

static bool parse_parameters(struct parser *parser, struct prototype *prototype)
{
    struct parameter parameters[PARAMETER_LIMIT];
    size_t count = 0;
    for (bool more = parser_peek(parser) != ')'; more; more = parser_accept(parser, ",")) {
        if (parser_accept(parser, "...")) {
            prototype->ending = prototype->ending == ENDS_FIXED ? ENDS_OPEN : prototype->ending;
            break;
        }
        if (prototype->ending == ENDS_FORMAT)
            return fail(parser->error, "format must be the last parameter");
        if (count == PARAMETER_LIMIT)
            return fail(parser->error, "more than %d parameters", PARAMETER_LIMIT);
        if (!parse_parameter(parser, prototype, &parameters[count++]))
            return false;
    }
    if (parser->last_argument > count)
        return fail(parser->error, "there is no arg%u", parser->last_argument);
    prototype->parameters = keep_bytes(parameters, count * sizeof parameters[0]);
    prototype->parameter_count = count;
    return parser_expect(parser, ")");
}

/* TYPE, errcode, or errno or fails with an optional [VALUE] and a (TYPE). */
static bool parse_result(struct parser *parser, struct prototype *prototype)
{
    struct parameter *result = &prototype->result;
    if (parser_accept_word(parser, "errcode")) {
        result->type = INT;
        prototype->failure.kind = FAILS_WITH_CODE;
        return true;
    }
    bool sets_errno = parser_accept_word(parser, "errno");
    if (!sets_errno && !parser_accept_word(parser, "fails"))
        return parse_value_type(parser, result);
    int64_t value = 0;
    bool has_value = parser_accept(parser, "[");
    if ((has_value && !(parser_number(parser, &value) && parser_expect(parser, "]"))) ||
        !parser_expect(parser, "(") || !parse_value_type(parser, result))
        return false;
    bool is_pointer = result->type->kind == TYPE_POINTER || result->type == ADDR;
    if (!is_pointer && !is_integer(result->type))
        return fail(parser->error, "only an integer or a pointer can say that a call failed");
    prototype->failure = (struct failure){sets_errno ? FAILS_WITH_ERRNO : FAILS_SILENTLY,
                                          has_value || is_pointer ? value : -1};
    return parser_expect(parser, ")");
}

static bool parse_prototype(struct parser *parser, struct item *item)
{
    struct prototype prototype = {0};
    if (!parse_result(parser, &prototype))
        return false;
    if (prototype.result.is_hidden)
        prototype.result.type = VOID;
    do {
        const char *name = parser_symbol(parser);
        if (!name)
            return parser_expected(parser, "the function's name");
        vec_push(&item->names, name);
    } while (parser_accept(parser, "|"));
    if (!parser_expect(parser, "(") || !parse_parameters(parser, &prototype))
        return false;
    item->prototype = keep_bytes(&prototype, sizeof prototype);
    return true;
}

bool parse_item(struct parser *parser, struct item *item)
{
    parser->last_argument = 0;
    bool is_typedef = parser_accept_word(parser, "typedef");
    return (is_typedef ? parse_typedef(parser, item) : parse_prototype(parser, item)) &&
           parse_ending(parser);
}
