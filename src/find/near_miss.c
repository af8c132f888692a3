#include "find/near_miss.h"

#include "base/intern.h"

#include <ctype.h>
#include <limits.h>

enum {
    LONGEST_COMPARED = 96,
    SHORTEST_FRAGMENT = 4,
    FRAGMENT_DISTANCE = 4, /* a name that contains the pattern ranks after every likely typo */
};

static unsigned least(unsigned a, unsigned b, unsigned c)
{
    return (unsigned)min_u64(a, min_u64(b, c));
}

/* How many edits make `name` match `glob`, whatever their case; or more than `limit`. */
static unsigned edit_distance(const char *glob, const char *name, unsigned limit)
{
    size_t length = strlen(name);
    if (length > LONGEST_COMPARED)
        return UINT_MAX;
    unsigned row[LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = (unsigned)i;
    for (; *glob; glob++) {
        bool is_star = *glob == '*';
        unsigned diagonal = row[0];
        unsigned best = row[0] += !is_star;
        for (size_t i = 1; i <= length; i++) {
            unsigned above = row[i];
            bool same = tolower((unsigned char)*glob) == tolower((unsigned char)name[i - 1]);
            row[i] = is_star ? least(above, row[i - 1], UINT_MAX)
                             : least(above + 1, row[i - 1] + 1, diagonal + !same);
            diagonal = above;
            best = least(best, row[i], UINT_MAX);
        }
        if (best > limit)
            return UINT_MAX;
    }
    return row[length];
}

static unsigned distance_of(const char *glob, const char *name)
{
    size_t length = strlen(glob);
    unsigned limit = 1 + (length > 4) + (length > 12);
    unsigned distance = edit_distance(glob, name, limit);
    if (distance <= limit)
        return distance;
    if (length >= SHORTEST_FRAGMENT && strcasestr(name, glob))
        return FRAGMENT_DISTANCE + (unsigned)(strlen(name) - length);
    return UINT_MAX;
}

void near_misses_consider(struct near_misses *misses, const char *name)
{
    unsigned distance = distance_of(misses->glob, name);
    if (distance == UINT_MAX)
        return;
    size_t at = 0;
    for (; at < misses->count && misses->best[at].distance <= distance; at++)
        if (strcmp(misses->best[at].name, name) == 0)
            return;
    if (at == NEAR_MISS_LIMIT)
        return;
    misses->count = min_u64(misses->count + 1, NEAR_MISS_LIMIT);
    memmove(&misses->best[at + 1], &misses->best[at],
            (misses->count - 1 - at) * sizeof *misses->best);
    misses->best[at].name = intern(name);
    misses->best[at].distance = distance;
}

void near_misses_suggest(const struct near_misses *misses, struct buffer *text)
{
    for (size_t i = 0; i < misses->count; i++) {
        const char *joint = i + 1 == misses->count ? " or " : ", ";
        buffer_printf(text, "%s%s", i ? joint : "; did you mean ", misses->best[i].name);
    }
    if (misses->count)
        buffer_add_char(text, '?');
}
