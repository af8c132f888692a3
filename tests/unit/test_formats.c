#include "unit.h"

#include "base/clock.h"
#include "base/parse.h"
#include "report/escape.h"
#include "report/histogram.h"
#include "report/json.h"
#include "report/timestamp.h"

TEST(json_keeps_large_integers_and_odd_bytes)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};
    json_begin_record(&out, "t");
    json_begin_array(&out, "a");
    json_unsigned(&out, NULL, UINT64_C(1) << 53);
    json_signed(&out, NULL, INT64_MIN);
    json_string(&out, NULL, "\"\n\033é\u2028");
    json_string(&out, NULL, "a\xed\xa0\x80");
    json_end_array(&out);
    json_string(&out, "b", NULL);
    json_end_record(&out);
    assert_string_equal(buffer_text(&out),
                        "{\"type\":\"t\",\"a\":[9007199254740992,\"-9223372036854775808\","
                        "\"\\\"\\n\\u001bé\\u2028\",{\"hex\":\"61eda080\"}],\"b\":null}\n");
}

TEST(escaping_spares_only_harmless_text)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};
    escape_text(&out, "é\033\xc2\x9b\xc0\x80\xe2\x82");
    assert_string_equal(buffer_text(&out), "é\\033\\302\\233\\300\\200\\342\\202");
}

TEST(durations_are_read_and_written)
{
    uint64_t duration;
    struct error error;
    assert_true(parse_duration("1.5", NS_PER_SECOND, &duration, &error));
    assert_string_equal(duration_text(duration).text, "1.50 s");
    assert_true(parse_duration("250us", NS_PER_SECOND, &duration, &error));
    assert_int_equal(duration, 250000);
    assert_true(parse_duration("2m", NS_PER_US, &duration, &error));
    assert_int_equal(duration, 120 * NS_PER_SECOND);
    assert_string_equal(duration_text(999700).text, "1.00 ms");
    static const char *const bad[] = {"", "-1", "nan", "inf", "ms", "1 s", "1x", "1e30"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_duration(bad[i], NS_PER_SECOND, &duration, &error));
}

TEST(percentiles_are_within_a_sixteenth)
{
    for (uint64_t value = 1; value < UINT64_C(1) << HISTOGRAM_VALUE_BITS; value += value / 7 + 1) {
        struct histogram histogram = {0};
        histogram_add(&histogram, 0);
        histogram_add(&histogram, value);
        histogram_add(&histogram, UINT64_MAX);
        assert_in_range(histogram_percentile(&histogram, 50), value - value / 16,
                        value + value / 16);
        assert_int_equal(histogram_percentile(&histogram, 1), 0);
        assert_int_equal(histogram_count_between(&histogram, 1, UINT64_MAX), 2);
    }
}

RUN_TESTS(cmocka_unit_test(json_keeps_large_integers_and_odd_bytes),
          cmocka_unit_test(escaping_spares_only_harmless_text),
          cmocka_unit_test(durations_are_read_and_written),
          cmocka_unit_test(percentiles_are_within_a_sixteenth))
