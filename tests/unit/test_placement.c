#include "random.h"
#include "unit.h"

#include "sources/ptrace/sites/placement.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    SMALL_REACH = 1 << 17,
    REAL_REACH = 3U << 29,
};

static bool suits(const struct placement *placement, target_addr at)
{
    return at + placement->reach >= placement->origin &&
           at <= placement->origin + placement->reach &&
           ((uint32_t)(at - placement->origin) & placement->mask) == placement->value;
}

/* Tries every address in [from, to]. */
static target_addr brute_force(const struct placement *placement, target_addr from, target_addr to)
{
    for (target_addr at = from; at <= to; at++)
        if (suits(placement, at))
            return at;
    return 0;
}

static struct placement random_placement(target_addr origin, uint32_t reach)
{
    struct placement placement = {.origin = origin, .reach = reach};
    for (unsigned shift = 0; shift < 32; shift += 8)
        placement.mask |= random_below(2) ? 0xffU << shift : 0;
    /* Most patterns are those of a distance in reach, so that there is something to find. */
    uint64_t distance = random_below(4) ? random_below(2 * (uint64_t)reach) - reach : 0xcccccccc;
    placement.value = (uint32_t)distance & placement.mask;
    return placement;
}

static target_addr random_origin(void)
{
    static const target_addr bases[] = {0x10000, 0x400000, 0xffff0000, 0x7f1234560000};
    target_addr base = RANDOM_ITEM(bases);
    return base + random_below(1 << 17);
}

TEST(the_next_address_is_the_lowest_that_suits)
{
    size_t found = 0;
    for (int trial = 0; trial < 600; trial++) {
        struct placement placement = random_placement(random_origin(), SMALL_REACH);
        target_addr from =
            1 + excess(placement.origin + random_below(4 * SMALL_REACH), 2 * SMALL_REACH);
        target_addr expected = brute_force(&placement, from, placement.origin + SMALL_REACH);
        assert_int_equal(placement_next(&placement, from), expected);
        found += expected != 0;
    }
    assert_in_range(found, 100, 500);
}

/* Too wide to search whole, so each trial starts a little below an address known to suit. */
TEST(no_address_is_passed_over_at_a_jump_s_real_reach)
{
    for (int trial = 0; trial < 600; trial++) {
        struct placement placement = random_placement(REAL_REACH + random_origin(), REAL_REACH);
        target_addr known = placement.origin - REAL_REACH + random_below(2 * (uint64_t)REAL_REACH);
        placement.value = (uint32_t)(known - placement.origin) & placement.mask;
        target_addr from = known - random_below(1 << 16);
        assert_int_equal(placement_next(&placement, from), brute_force(&placement, from, known));

        target_addr first = placement_next(&placement, 1);
        assert_true(first <= known && suits(&placement, first));
        assert_int_equal(placement_next(&placement, known + (UINT64_C(1) << 32)), 0);
    }
}

static bool has_place(struct address_range range, const struct placement *placement, size_t size,
                      size_t room)
{
    return range.end - range.start >= size && brute_force(placement, range.start, range.end - room);
}

TEST(a_place_is_found_whenever_a_gap_has_one)
{
    size_t found = 0;
    for (int trial = 0; trial < 400; trial++) {
        struct placement placement = random_placement(0x400000 + random_origin(), SMALL_REACH);
        size_t size = PAGE * (2 + random_below(3));
        size_t room = 1 + random_below(PAGE);
        CLEANUP(free_space_deinit) struct free_space space = {0};
        target_addr at = align_down(placement.origin, PAGE) - SMALL_REACH - 8 * PAGE;
        while (at < placement.origin + SMALL_REACH) {
            target_addr start = at + PAGE * (1 + random_below(16));
            at = start + PAGE * (1 + random_below(8));
            vec_push(&space.gaps, (struct address_range){start, at});
        }

        target_addr place = free_space_find(&space, &placement, size, room, false);
        bool possible = false;
        bool is_free = false;
        vec_for_each (gap, &space.gaps) {
            possible |= has_place(*gap, &placement, size, room);
            is_free |= place >= gap->start && place + size <= gap->end;
        }
        assert_int_equal(place != 0, possible);
        if (!place)
            continue;
        found++;
        assert_true(is_free && place % PAGE == 0);
        assert_true(has_place((struct address_range){place, place + size}, &placement, size, room));
    }
    assert_in_range(found, 100, 380);
}

TEST(just_below_is_preferred_and_beyond_the_heap_is_a_last_resort)
{
    const struct placement placement = {.origin = 0x500000, .reach = REAL_REACH};
    CLEANUP(free_space_deinit) struct free_space space = {0};
    vec_push(&space.beyond_heap, (struct address_range){0x40000000, 0x50000000});
    assert_int_equal(free_space_find(&space, &placement, PAGE, 64, false), 0);
    assert_int_equal(free_space_find(&space, &placement, PAGE, 64, true), 0x40000000);
    vec_push(&space.gaps, (struct address_range){0x100000, 0x200000});
    vec_push(&space.gaps, (struct address_range){0x300000, 0x400000});
    vec_push(&space.gaps, (struct address_range){0x600000, 0x700000});
    assert_int_equal(free_space_find(&space, &placement, PAGE, 64, true), 0x400000 - PAGE);
}

static bool in_gap(const struct free_space *space, const void *pointer)
{
    vec_for_each (gap, &space->gaps)
        if ((target_addr)pointer >= gap->start && (target_addr)pointer < gap->end)
            return true;
    return false;
}

TEST(free_space_has_holes_but_not_where_the_heap_and_stack_grow)
{
    char *pages =
        mmap((void *)0x135700000000, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(munmap(pages + PAGE, PAGE), 0);
    CLEANUP(free_space_deinit) struct free_space space;
    assert_true(free_space_init(&space, getpid()));
    assert_true(in_gap(&space, pages + PAGE));
    assert_false(in_gap(&space, pages) || in_gap(&space, pages + 2 * PAGE));
    assert_false(in_gap(&space, (void *)PAGE));
    assert_false(in_gap(&space, (char *)sbrk(0) + (1 << 20)));
    assert_false(in_gap(&space, (char *)__builtin_frame_address(0) - (1 << 20)));
}

RUN_TESTS(cmocka_unit_test(the_next_address_is_the_lowest_that_suits),
          cmocka_unit_test(no_address_is_passed_over_at_a_jump_s_real_reach),
          cmocka_unit_test(a_place_is_found_whenever_a_gap_has_one),
          cmocka_unit_test(just_below_is_preferred_and_beyond_the_heap_is_a_last_resort),
          cmocka_unit_test(free_space_has_holes_but_not_where_the_heap_and_stack_grow))
