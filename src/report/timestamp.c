#include "report/timestamp.h"

#include "base/clock.h"
#include "model/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static void add_fraction(struct buffer *out, uint64_t nanoseconds, unsigned precision)
{
    if (!precision)
        return;
    uint64_t fraction = precision == 3   ? nanoseconds / NS_PER_MS
                        : precision == 6 ? nanoseconds / NS_PER_US
                                         : nanoseconds;
    buffer_add_char(out, '.');
    buffer_add_unsigned_padded(out, fraction, precision);
}

static void remember_second(struct timestamp_writer *writer, uint64_t second)
{
    time_t when = (time_t)second;
    struct tm local;
    writer->second = second;
    if (writer->style == TIME_OF_DAY && localtime_r(&when, &local))
        writer->length = strftime(writer->text, sizeof writer->text, "%H:%M:%S", &local);
    else
        writer->length = (size_t)snprintf(writer->text, sizeof writer->text, "%" PRIu64, second);
}

void timestamp_add(struct buffer *out, struct timestamp_writer *writer, uint64_t time)
{
    uint64_t epoch = epoch_time(time);
    if (epoch / NS_PER_SECOND != writer->second || !writer->length)
        remember_second(writer, epoch / NS_PER_SECOND);
    buffer_add_bytes(out, writer->text, writer->length);
    add_fraction(out, epoch % NS_PER_SECOND, writer->precision);
}

void seconds_add(struct buffer *out, uint64_t duration, unsigned precision, unsigned width)
{
    buffer_add_unsigned_aligned(out, duration / NS_PER_SECOND, width);
    add_fraction(out, duration % NS_PER_SECOND, precision);
}

struct duration_text scaled_text(uint64_t amount, unsigned step, const char *const *units)
{
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= step - 0.5 && units[unit + 1]; unit++)
        value /= step;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    struct duration_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct duration_text duration_text(uint64_t duration)
{
    return scaled_text(duration, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}
