#include "report/histogram_report.h"

#include "report/json.h"
#include "report/timestamp.h"

#include <inttypes.h>

enum {
    BAR_WIDTH = 40,
    BAND_COUNT = HISTOGRAM_VALUE_BITS + 1,
};

struct bands {
    uint64_t counts[BAND_COUNT];
    uint64_t largest;
    unsigned first, end;
};

static uint64_t band_start(unsigned band)
{
    return band ? UINT64_C(1) << (band - 1) : 0;
}

static struct bands bands_of(const struct histogram *histogram)
{
    struct bands bands = {.first = BAND_COUNT};
    for (unsigned band = 0; band < BAND_COUNT; band++) {
        bands.counts[band] =
            histogram_count_between(histogram, band_start(band), band_start(band + 1));
        if (bands.counts[band]) {
            bands.first = (unsigned)min_u64(bands.first, band);
            bands.end = band + 1;
            bands.largest = max_u64(bands.largest, bands.counts[band]);
        }
    }
    return bands;
}

void histogram_write_text(struct buffer *out, const struct histogram *histogram)
{
    struct bands bands = bands_of(histogram);
    for (unsigned band = bands.first; band < bands.end; band++) {
        uint64_t count = bands.counts[band];
        size_t length = (count * BAR_WIDTH + bands.largest - 1) / bands.largest;
        buffer_printf(out, "%9s .. %-8s %10" PRIu64 " |", duration_text(band_start(band)).text,
                      duration_text(band_start(band + 1)).text, count);
        buffer_add_repeated(out, '#', length);
        buffer_add_repeated(out, ' ', BAR_WIDTH - length);
        buffer_add(out, "|\n");
    }
}

void histogram_write_json(struct buffer *out, const char *key, const struct histogram *histogram)
{
    struct bands bands = bands_of(histogram);
    json_begin_array(out, key);
    for (unsigned band = bands.first; band < bands.end; band++) {
        json_begin_object(out, NULL);
        json_unsigned(out, "from_ns", band_start(band));
        json_unsigned(out, "to_ns", band_start(band + 1));
        json_unsigned(out, "count", bands.counts[band]);
        json_end_object(out);
    }
    json_end_array(out);
}
