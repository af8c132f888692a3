#include "watch/meter.h"

#include "base/clock.h"
#include "report/paths/path_parts.h"

#include <stdio.h>

enum {
    MILLION = 1000000
};

uint64_t figure_fraction(uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((double)part * FIGURE_WHOLE / (double)whole + 0.5) : NO_FIGURE;
}

static bool is_among(const char *const keys[2], const char *key)
{
    return (keys[0] && strcmp(keys[0], key) == 0) || (keys[1] && strcmp(keys[1], key) == 0);
}

void meter_take(struct meter *meter, const struct figure *figure, const char *key, uint64_t amount)
{
    if (is_among(figure->sum_of, key))
        meter->reading += amount;
    if (is_among(figure->count_of, key))
        meter->count += amount;
}

void meter_update(struct meter *meter, const struct figure *figure, uint64_t elapsed)
{
    uint64_t growth = excess(meter->reading, meter->previous);
    if (figure->kind == FIGURE_MEAN)
        meter->shown = meter->count ? meter->reading / meter->count : NO_FIGURE;
    else if (figure->kind != FIGURE_RATE && figure->kind != FIGURE_SHARE)
        meter->shown = meter->reading;
    else if (!elapsed || meter->reading == NO_FIGURE || meter->previous == NO_FIGURE)
        meter->shown = NO_FIGURE;
    else if (figure->kind == FIGURE_RATE)
        meter->shown = per_second(growth, elapsed);
    else
        meter->shown = figure_fraction(growth, elapsed);
    meter->previous = meter->reading;
    meter->count = 0;
}

void trend_add(struct trend *trend, uint64_t value)
{
    if (value == NO_FIGURE)
        return;
    memmove(trend->values + 1, trend->values, sizeof trend->values - sizeof *trend->values);
    trend->values[0] = (float)value;
    trend->count += trend->count < TREND_LENGTH;
}

struct figure_text figure_text(const struct figure *figure, uint64_t shown)
{
    struct figure_text result = {"-"};
    const char *suffix = figure->kind == FIGURE_RATE ? "/s" : "";
    if (shown == NO_FIGURE)
        return result;
    if (figure_is_percentage(figure))
        snprintf(result.text, sizeof result.text, "%.1f%%", percent_of(shown, FIGURE_WHOLE));
    else if (figure->unit == UNIT_COUNT && shown >= MILLION)
        snprintf(result.text, sizeof result.text, "%.*f M%s", shown < 100 * MILLION ? 2 : 0,
                 (double)shown / MILLION, suffix);
    else
        snprintf(result.text, sizeof result.text, "%s%s", amount_text(shown, figure->unit).text,
                 suffix);
    return result;
}

int figure_width(const struct figure *figure)
{
    const char *widest = figure_is_percentage(figure) ? "1000.0%"
                         : figure->unit == UNIT_COUNT ? "999,999"
                                                      : "1023 KiB";
    return (int)(strlen(widest) + (figure->kind == FIGURE_RATE ? strlen("/s") : 0));
}
