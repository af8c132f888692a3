#include "views/diff/blur.h"

#include "base/buffer.h"
#include "base/intern.h"

#include <ctype.h>

enum {
    DIGITS_OF_A_TIME = 6,     /* or more */
    SHORTEST_RANDOM_WORD = 6, /* as mkstemp makes */
    CHANGES_BY_CHANCE = 3,    /* between digits, small letters and capitals, in one word */
};

static const char digits[] = "0123456789";

struct blurring {
    const struct behaviour *own, *other;
    enum blur blur;
    struct buffer text;
    bool looks_random;
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return length;
}

/* Less is asked of a name that the run made, as it may well have made it up. */
static bool looks_random(const char *word, size_t length, bool is_made)
{
    size_t changes = 0, digit_count = 0;
    bool was_digit = isdigit((unsigned char)*word), was_small = false;
    for (const char *at = word; at < word + length; at++) {
        unsigned char letter = (unsigned char)*at;
        if (!isalnum(letter))
            continue;
        changes += was_digit != !!isdigit(letter) || (was_small && isupper(letter));
        was_digit = isdigit(letter);
        was_small = islower(letter);
        digit_count += was_digit;
    }
    return changes >= (is_made ? 1 : CHANGES_BY_CHANCE) || digit_count >= DIGITS_OF_A_TIME;
}

static bool is_passing_number(const struct blurring *blurring, const char *number, size_t length,
                              bool follows_colon)
{
    uint64_t value = strtoull(number, NULL, 10);
    bool is_port = follows_colon && !number[length] && value >= FIRST_PASSING_PORT;
    return map_get(&blurring->own->pids, value) ||
           (blurring->blur >= BLUR_NUMBERS && (length >= DIGITS_OF_A_TIME || is_port));
}

static bool is_temporary(const char *part, unsigned uses)
{
    return strlen(part) >= SHORTEST_RANDOM_WORD &&
           (uses & NAME_MADE_NEW || (uses & NAME_MADE && uses & NAME_REMOVED));
}

/* Stores that are addressed by content, such as git's, name a folder by a hash's first byte. */
static bool is_hash_folder(const char *part)
{
    return strlen(part) == 2 && strspn(part, "0123456789abcdef") == 2;
}

static void add_pieces(struct blurring *blurring, const char *part, bool is_made, bool blurs_words)
{
    struct buffer *out = &blurring->text;
    size_t length;
    for (const char *at = part; *at; at += length) {
        if (blurs_words && (length = word_length(at)) >= SHORTEST_RANDOM_WORD) {
            blurring->looks_random |= looks_random(at, length, is_made) || strstr(part, "tmp");
            buffer_add_repeated(out, '?', length);
        } else if ((length = strspn(at, digits)) &&
                   (is_made ||
                    is_passing_number(blurring, at, length, at > part && at[-1] == ':'))) {
            buffer_add_char(out, '#');
        } else {
            buffer_add_bytes(out, at, length = max_u64(length, 1));
        }
    }
}

static void add_part(struct blurring *blurring, const char *part)
{
    unsigned uses = behaviour_uses_of(blurring->own, part);
    bool is_shared = behaviour_uses_of(blurring->other, part);
    if (blurring->blur == BLUR_WORDS && is_hash_folder(part)) {
        blurring->looks_random |= uses & NAME_MADE;
        buffer_add(&blurring->text, "??");
    } else if (!is_shared && is_temporary(part, uses)) {
        const char *ending = strrchr(part, '.');
        bool is_type = ending && strlen(ending) <= strlen(".tmp") && !strpbrk(ending, digits);
        buffer_printf(&blurring->text, "*%s", is_type ? ending : "");
    } else {
        add_pieces(blurring, part, uses & NAME_MADE, blurring->blur == BLUR_WORDS && !is_shared);
    }
}

struct blurred_name blur_name(const struct behaviour *own, const struct behaviour *other,
                              const char *name, enum blur blur)
{
    struct blurring blurring = {own, other, blur};
    if (strncmp(name, "bind ", strlen("bind ")) == 0) {
        buffer_add(&blurring.text, "bind ");
        name += strlen("bind ");
    }
    size_t length = own->directory && own->directory != other->directory && blur >= BLUR_NUMBERS
                        ? strlen(own->directory)
                        : 0;
    if (length && strncmp(name, own->directory, length) == 0 &&
        (name[length] == '/' || !name[length])) {
        buffer_add_char(&blurring.text, '.');
        name += length;
    }
    for (; *name; name += length) {
        length = max_u64(strcspn(name, "/"), 1);
        add_part(&blurring, intern_bytes(name, length));
    }
    struct blurred_name blurred = {intern(buffer_text(&blurring.text)), blurring.looks_random};
    buffer_deinit(&blurring.text);
    return blurred;
}
