/* Signal sets. */
#include "decode/names.h"
#include "decode/syscalls/shared.h"

struct value *show_signal_set(struct decoder *decoder, uint64_t set, size_t size)
{
    struct value *signals = show_empty(decoder, VALUE_SET);
    unsigned bits = 8 * (unsigned)size;
    if ((unsigned)__builtin_popcountll(set) >= bits * 2 / 3) {
        set = ~set & UINT64_MAX >> (64 - bits);
        signals->marks = MARK_INVERTED;
    }
    for (; set; set &= set - 1) {
        int number = __builtin_ctzll(set) + 1;
        const char *name = signal_name(number) + sizeof "SIG" - 1;
        value_add(signals, NULL, marked(show_symbol(decoder, number, name), MARK_RAW_SIGNED));
    }
    return signals;
}

struct value *show_sigset_at(struct decoder *decoder, const struct type *type, uint64_t address)
{
    uint64_t set, size = pointer_count(decoder, type);
    if (size < decoder->abi->word_size || size > sizeof set ||
        !fetch_number(decoder, address, size, &set))
        return show_address(decoder, address);
    return show_signal_set(decoder, set, size);
}

struct value *show_sigset(struct decoder *decoder, const struct type *type, uint64_t set)
{
    return show_signal_set(decoder, set, type_size(type, decoder->abi));
}

const struct type sigset_type = {.width = 8, .show = show_sigset};
