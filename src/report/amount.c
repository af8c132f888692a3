#include "report/amount.h"

#include "report/timestamp.h"

#include <inttypes.h>
#include <stdio.h>

static struct amount_text count_text(uint64_t count)
{
    char digits[24];
    struct amount_text result = {0};
    char *out = result.text;
    for (int at = 0, length = snprintf(digits, sizeof digits, "%" PRIu64, count); at < length;) {
        *out++ = digits[at++];
        if (at < length && (length - at) % 3 == 0)
            *out++ = ',';
    }
    return result;
}

struct amount_text amount_text(uint64_t amount, enum metric_unit unit)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    if (unit == UNIT_COUNT)
        return count_text(amount);
    struct duration_text scaled =
        unit == UNIT_BYTES ? scaled_text(amount, 1024, sizes) : duration_text(amount);
    struct amount_text result;
    _Static_assert(sizeof result.text >= sizeof scaled.text, "it must fit");
    memcpy(result.text, scaled.text, sizeof scaled.text);
    return result;
}
