/* The description of a plain function's prototype. */
#include "sources/recording/plain_calls.h"
#include "sources/recording/stored.h"
#include "sources/recording/unpacker.h"

#define T enum plain_form
static const struct stored_word forms[] = {{"void", PLAIN_VOID},
                                           {"signed", PLAIN_SIGNED},
                                           {"unsigned", PLAIN_UNSIGNED},
                                           {"hex", PLAIN_HEX},
                                           {"octal", PLAIN_OCTAL},
                                           {"address", PLAIN_ADDRESS},
                                           {"char", PLAIN_CHAR},
                                           {"pointer", PLAIN_POINTER},
                                           {"string", PLAIN_STRING},
                                           {"bytes", PLAIN_BYTES},
                                           {0}};
#undef T

#define T enum plain_trait
static const struct stored_word traits[] = {{"sign", PLAIN_HAS_SIGN},
                                            {"hidden", PLAIN_HIDDEN},
                                            {"out", PLAIN_OUT},
                                            {"whole", PLAIN_WHOLE},
                                            {"terminated", PLAIN_TERMINATED},
                                            {"trimmed", PLAIN_TRIMMED},
                                            {0}};
#undef T

#define T struct plain_count
static const struct stored_word count_kinds[] = {
    {"none", SOURCE_NONE},   {"constant", SOURCE_CONSTANT}, {"word", SOURCE_ARG},
    {"int", SOURCE_INT_ARG}, {"result", SOURCE_RESULT},     {0}};

static STORED_TYPE(count_type, FIELDS(ENUM("kind", kind, count_kinds), NUMBER("index", index)));
#undef T

#define T struct plain_value
static STORED_TYPE(value_type, FIELDS(NAME("name", name, OWN_WORDS), ENUM("form", form, forms),
                                      BITS("traits", traits, traits), NUMBER("size", size),
                                      NUMBER("word", word), STRUCT("count", count, count_type),
                                      STRUCT("scale", scale, count_type)));
#undef T

#define T struct failure
static const struct stored_word failure_kinds[] = {{"never", FAILS_NEVER},
                                                   {"errno", FAILS_WITH_ERRNO},
                                                   {"silently", FAILS_SILENTLY},
                                                   {"code", FAILS_WITH_CODE},
                                                   {0}};

static STORED_TYPE(failure_type, FIELDS(ENUM("kind", kind, failure_kinds), NUMBER("value", value),
                                        NUMBER("size", size)));
#undef T

static uint64_t identify_function(const void *object)
{
    return (uintptr_t)object;
}

static void store_function(const void *object, void *stored)
{
    *(struct plain_prototype *)stored = ((const struct plain_function *)object)->prototype;
}

static const void *restore_function(struct unpacker *unpacker, void *stored)
{
    struct plain_prototype *prototype = stored;
    if (unpacker->cuts_strings && unpacker->string_limit < prototype->string_limit)
        prototype->string_limit = unpacker->string_limit;
    return plain_function_from(prototype);
}

#define T struct plain_prototype
STORED_TYPE(plain_function_type,
            FIELDS(LIST("parameters", parameters, parameter_count, STORED_STRUCT,
                        .type = &value_type),
                   STRUCT("result", result, value_type), STRUCT("failure", failure, failure_type),
                   NUMBER("string_limit", string_limit)),
            identify_function, store_function, restore_function);
#undef T
