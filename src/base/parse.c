#include "base/parse.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>

/* About 30 years, so that a sum of times cannot wrap. */
#define LONGEST_DURATION 1e18

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                  struct error *error)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[*text == '+']) || *end || errno || *number < least ||
        *number > most)
        return fail(error, "'%s' is not a number from %" PRIu64 " to %" PRIu64, text, least, most);
    return true;
}

bool parse_unsigned(const char *text, unsigned least, unsigned *number, struct error *error)
{
    uint64_t wide;
    if (!parse_number(text, least, INT_MAX, &wide, error))
        return false;
    *number = (unsigned)wide;
    return true;
}

static uint64_t duration_unit(const char *suffix, uint64_t bare_unit)
{
    static const struct {
        const char *suffix;
        uint64_t length;
    } units[] = {{"ns", 1},
                 {"us", NS_PER_US},
                 {"ms", NS_PER_MS},
                 {"s", NS_PER_SECOND},
                 {"m", 60 * NS_PER_SECOND},
                 {"h", 3600 * NS_PER_SECOND}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(suffix, units[i].suffix) == 0)
            return units[i].length;
    return *suffix ? 0 : bare_unit;
}

bool parse_duration(const char *text, uint64_t bare_unit, uint64_t *duration, struct error *error)
{
    char *suffix;
    text += *text == '+';
    double count = strtod(text, &suffix);
    uint64_t unit = duration_unit(suffix, bare_unit);
    if (suffix == text || !(isdigit((unsigned char)*text) || *text == '.') || !unit)
        return fail(error, "'%s' is not a duration such as 250us, 10ms, 1.5s or 2m", text);
    double length = count * (double)unit + 0.5;
    if (length > LONGEST_DURATION)
        return fail(error, "the duration '%s' is too long", text);
    *duration = (uint64_t)length;
    return true;
}

const struct keyword *keyword_find(const struct keyword *keywords, const char *text)
{
    for (; keywords->word; keywords++)
        if (strcasecmp(keywords->word, text) == 0)
            return keywords;
    return NULL;
}

bool parse_keyword(const char *text, const struct keyword *keywords, unsigned *value,
                   struct error *error)
{
    const struct keyword *found = keyword_find(keywords, text);
    if (found) {
        *value = found->value;
        return true;
    }
    CLEANUP(buffer_deinit) struct buffer choices = {0};
    for (const struct keyword *keyword = keywords; keyword->word; keyword++)
        if (keyword == keywords || keyword->value != keyword[-1].value)
            buffer_printf(&choices, "%s%s", choices.length ? ", " : "", keyword->word);
    return fail(error, "'%s' is not one of %s", text, buffer_text(&choices));
}

bool parse_list(const char *text, const char *separators, item_parser *take, void *context,
                struct error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *rest;
    char *item = strtok_r(copy, separators, &rest);
    if (!item)
        return fail(error, "the list is empty");
    for (; item; item = strtok_r(NULL, separators, &rest))
        if (!take(context, item, error))
            return false;
    return true;
}

bool parse_set(const char *text, item_parser *take, void *context, bool *inverted,
               struct error *error)
{
    *inverted = false;
    for (; *text == '!'; text++)
        *inverted = !*inverted;
    if (strcmp(text, "all") == 0) {
        *inverted = !*inverted;
        return true;
    }
    return strcmp(text, "none") == 0 || parse_list(text, ",", take, context, error);
}

struct keyword_bits {
    const struct keyword *keywords;
    unsigned bits;
};

static bool take_keyword_bit(void *context, const char *item, struct error *error)
{
    struct keyword_bits *set = context;
    unsigned bit;
    if (!parse_keyword(item, set->keywords, &bit, error))
        return false;
    set->bits |= bit;
    return true;
}

bool parse_keyword_set(const char *text, const struct keyword *keywords, unsigned *bits,
                       struct error *error)
{
    struct keyword_bits set = {.keywords = keywords};
    bool inverted;
    if (!parse_set(text, take_keyword_bit, &set, &inverted, error))
        return false;
    unsigned all = 0;
    for (; keywords->word; keywords++)
        all |= keywords->value;
    *bits = inverted ? all & ~set.bits : set.bits;
    return true;
}
