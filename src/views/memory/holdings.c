#include "views/memory/holdings.h"

void holdings_deinit(struct holdings *holdings)
{
    vec_deinit(&holdings->by_path);
}

static inline struct holding *about_to_change(struct holdings *holdings, path_id path)
{
    struct holding *holding = vec_slot(&holdings->by_path, path);
    if (holding->epoch != holdings->epoch) {
        holding->epoch = holdings->epoch;
        holding->at_peak = holding->held;
    }
    return holding;
}

static void mark_peak(struct holdings *holdings)
{
    holdings->peak = holdings->held;
    holdings->epoch++;
}

static inline struct holding *hold(struct holdings *holdings, path_id path, uint64_t size)
{
    struct holding *holding = about_to_change(holdings, path);
    holding->held += size;
    holding->blocks++;
    holdings->held += size;
    if (holdings->held > holdings->peak)
        mark_peak(holdings);
    return holding;
}

void holdings_gain(struct holdings *holdings, path_id path, uint64_t size)
{
    struct holding *holding = hold(holdings, path, size);
    holding->bytes += size;
    holding->calls++;
}

void holdings_release(struct holdings *holdings, path_id path, uint64_t size, int blocks)
{
    struct holding *holding = about_to_change(holdings, path);
    holding->held -= size;
    holding->blocks -= (uint64_t)blocks;
    holdings->held -= size;
}

void holdings_restore(struct holdings *holdings, path_id path, uint64_t size)
{
    hold(holdings, path, size);
}

void holdings_retract(struct holdings *holdings, path_id path, uint64_t size)
{
    holdings_release(holdings, path, size, 1);
    struct holding *holding = &holdings->by_path.items[path];
    uint64_t in_peak = min_u64(holding->at_peak, size);
    holding->at_peak -= in_peak;
    holdings->peak -= in_peak;
    holding->bytes = excess(holding->bytes, size);
    holding->calls = excess(holding->calls, 1);
}

void holdings_leak(struct holdings *holdings, path_id path, uint64_t size)
{
    holdings_release(holdings, path, size, 0);
    holdings->by_path.items[path].leaked += size;
}

void holdings_weigh(const struct holdings *holdings, path_id path, uint64_t weights[PATH_METRICS])
{
    if (path >= holdings->by_path.count)
        return;
    const struct holding *holding = &holdings->by_path.items[path];
    weights[ALLOCATION_BYTES] += holding->bytes;
    weights[ALLOCATION_CALLS] += holding->calls;
    weights[ALLOCATION_PEAK] +=
        holding->epoch == holdings->epoch ? holding->at_peak : holding->held;
    weights[ALLOCATION_LIVE] += holding->held + holding->leaked;
    weights[ALLOCATION_LIVE_BLOCKS] += holding->blocks;
}

void holdings_reset(struct holdings *holdings)
{
    vec_for_each (holding, &holdings->by_path)
        holding->bytes = holding->calls = 0;
    mark_peak(holdings);
}
