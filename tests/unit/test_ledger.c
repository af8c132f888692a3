#include "unit.h"

#include "random.h"
#include "views/memory/ledger.h"

enum {
    PATHS = 5,
    PLACES = 3000,
    PAGE = 4096,
};

/* What each path holds, worked out the slow way. */
struct model {
    struct block places[PLACES];
    uint64_t at_peak[PATHS], peak;
};

static void check_against(struct model *model, const struct holdings *holdings)
{
    uint64_t held[PATHS] = {0}, total = 0;
    for (size_t i = 0; i < PLACES; i++) {
        held[model->places[i].path] += model->places[i].size;
        total += model->places[i].size;
    }
    if (total > model->peak) {
        model->peak = total;
        memcpy(model->at_peak, held, sizeof held);
    }
    for (path_id path = 0; path < PATHS; path++) {
        uint64_t weights[PATH_METRICS] = {0};
        holdings_weigh(holdings, path, weights);
        assert_int_equal(weights[ALLOCATION_LIVE], held[path]);
        assert_int_equal(weights[ALLOCATION_PEAK], model->at_peak[path]);
    }
}

TEST(blocks_and_their_peak_agree_with_an_array)
{
    static struct model model;
    CLEANUP(holdings_deinit) struct holdings holdings = {0};
    struct ledger ledger = {&holdings};
    for (unsigned step = 0; step < 4 * PLACES; step++) {
        size_t place = random_below(PLACES);
        /* Both crowded stretches and lonely ones. */
        target_addr address = PAGE + (place % 8 ? 8 * place : place << 14);
        struct block *block = &model.places[place];
        if (random_below(3) < (step < 2 * PLACES ? 2 : 1)) {
            *block = (struct block){address, random_below(100), 1 + random_below(PATHS - 1)};
            ledger_add_block(&ledger, address, block->size, block->path);
        } else {
            assert_int_equal(ledger_remove_block(&ledger, address).address, block->address);
            *block = (struct block){0};
        }
        check_against(&model, &holdings);
    }
    ledger_clear(&ledger, false);
    assert_int_equal(holdings.held, 0);
}

TEST(mappings_agree_with_an_array_of_pages)
{
    static struct model model;
    CLEANUP(holdings_deinit) struct holdings holdings = {0};
    struct ledger ledger = {&holdings};
    for (unsigned step = 0; step < 2000; step++) {
        size_t first = random_below(PLACES), end = min_u64(first + random_below(200), PLACES);
        struct address_range range = {first * PAGE, end * PAGE};
        path_id path = random_below(PATHS);
        if (path || step % 2)
            ledger_map(&ledger, (struct span){range, path, path ? SPAN_OTHER : SPAN_HEAP});
        else
            ledger_unmap(&ledger, range, NULL);
        for (size_t page = first; page < end; page++)
            model.places[page] = (struct block){.size = path ? PAGE : 0, .path = path};
        check_against(&model, &holdings);
    }
    ledger_clear(&ledger, false);
    assert_int_equal(holdings.held, 0);
}

TEST(a_mapping_that_blocks_come_from_is_no_longer_charged)
{
    CLEANUP(holdings_deinit) struct holdings holdings = {0};
    struct ledger ledger = {&holdings};
    ledger_map(&ledger, (struct span){{PAGE, 1 << 20}, 1});
    ledger_add_block(&ledger, PAGE + 16, 100, 2);
    uint64_t weights[PATH_METRICS] = {0};
    holdings_weigh(&holdings, 1, weights);
    assert_true(path_weights_are_zero(weights));
    assert_int_equal(holdings.peak, 100);
    ledger_clear(&ledger, false);
}

RUN_TESTS(cmocka_unit_test(blocks_and_their_peak_agree_with_an_array),
          cmocka_unit_test(mappings_agree_with_an_array_of_pages),
          cmocka_unit_test(a_mapping_that_blocks_come_from_is_no_longer_charged))
