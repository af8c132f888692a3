#include "unit.h"

#include "base/intern.h"
#include "base/map.h"

TEST(an_empty_map_has_nothing)
{
    struct map map = {0};
    assert_null(map_get(&map, 0));
    assert_null(map_remove(&map, 0));
    assert_null(map_next(&map, NULL));
}

/* Removal moves other entries, so each step is checked against a plain array. */
TEST(agrees_with_an_array_under_random_changes)
{
    static char values[300];
    void *model[COUNT_OF(values)] = {0};
    CLEANUP(map_deinit) struct map map = {0};
    for (uint64_t step = 0; step < 20000; step++) {
        uint64_t random = hash_bytes(&step, sizeof step) >> 8;
        uint64_t slot = (random >> 1) % COUNT_OF(model);
        if (random & 1) {
            model[slot] = &values[step % COUNT_OF(values)];
            map_put(&map, slot << 12, model[slot]);
        } else {
            assert_ptr_equal(map_remove(&map, slot << 12), model[slot]);
            model[slot] = NULL;
        }
        size_t present = 0;
        for (uint64_t i = 0; i < COUNT_OF(model); i++) {
            assert_ptr_equal(map_get(&map, i << 12), model[i]);
            present += model[i] != NULL;
        }
        assert_int_equal(map.count, present);
    }
}

TEST(iteration_visits_each_key_once)
{
    CLEANUP(map_deinit) struct map map = {0};
    for (int bit = 0; bit < 64; bit++)
        map_put(&map, UINT64_C(1) << bit, &map);
    uint64_t sum = 0;
    map_for_each (entry, &map)
        sum += entry->key;
    assert_int_equal(sum, UINT64_MAX);
}

TEST(equal_strings_intern_to_one_address)
{
    assert_ptr_equal(intern("read"), intern_bytes("readv", 4));
    assert_ptr_not_equal(intern("read"), intern("readv"));
    assert_string_equal(intern_bytes("writev", 5), "write");
}

RUN_TESTS(cmocka_unit_test(an_empty_map_has_nothing),
          cmocka_unit_test(agrees_with_an_array_under_random_changes),
          cmocka_unit_test(iteration_visits_each_key_once),
          cmocka_unit_test(equal_strings_intern_to_one_address))
