#include "random.h"
#include "unit.h"

#include "base/search.h"
#include "base/vec.h"

typedef VEC(int) int_list;

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

TEST(keeps_its_items_as_it_grows)
{
    int_list list = {0};
    for (int i = 999; i >= 0; i--)
        vec_push(&list, i);
    vec_sort(&list, compare_ints);
    int expected = 0;
    vec_for_each (item, &list)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 1000);
    vec_deinit(&list);
}

struct named_address {
    target_addr address;
    uint64_t name;
};

static int compare_named(const void *left, const void *right)
{
    const struct named_address *a = left, *b = right;
    return a->address != b->address ? compare_u64(a->address, b->address)
                                    : compare_u64(a->name, b->name);
}

TEST(sorts_by_address_as_qsort_does)
{
    static const uint64_t masks[] = {0, 0xff, 0x3ffff0, 0xff0000ff00, UINT64_MAX};
    for (size_t i = 0; i < 4 * COUNT_OF(masks); i++) {
        VEC(struct named_address) sorted = {0}, expected = {0};
        for (uint64_t count = 1 + random_below(2000); count--;)
            vec_push(&sorted, (struct named_address){random_word() & masks[i % COUNT_OF(masks)],
                                                     random_word()});
        vec_copy(&expected, &sorted);
        vec_sort(&expected, compare_named);
        vec_sort_by_address(&sorted, compare_named);
        assert_memory_equal(sorted.items, expected.items, sorted.count * sizeof *sorted.items);
        vec_deinit(&sorted);
        vec_deinit(&expected);
    }
}

TEST(slots_never_set_are_zero)
{
    int_list list = {0};
    *vec_slot(&list, 2) = 5;
    *vec_slot(&list, 100) = 7;
    assert_int_equal(list.count, 101);
    int sum = 0;
    vec_for_each (item, &list)
        sum += *item;
    assert_int_equal(sum, 12);
    vec_deinit(&list);
}

TEST(a_copy_is_independent)
{
    int_list list = {0}, copy;
    for (int i = 1; i <= 3; i++)
        vec_push(&list, i);
    vec_copy(&copy, &list);
    vec_remove_unordered(&list, 0);
    assert_memory_equal(list.items, ((int[]){3, 2}), 2 * sizeof(int));
    assert_memory_equal(copy.items, ((int[]){1, 2, 3}), 3 * sizeof(int));
    vec_deinit(&list);
    vec_deinit(&copy);
}

RUN_TESTS(cmocka_unit_test(sorts_by_address_as_qsort_does),
          cmocka_unit_test(keeps_its_items_as_it_grows), cmocka_unit_test(slots_never_set_are_zero),
          cmocka_unit_test(a_copy_is_independent))
