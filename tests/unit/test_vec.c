#include "unit.h"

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

RUN_TESTS(cmocka_unit_test(keeps_its_items_as_it_grows), cmocka_unit_test(slots_never_set_are_zero),
          cmocka_unit_test(a_copy_is_independent))
