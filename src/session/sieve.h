/*
 * A sieve stands before a listener that needs less than is traced, so that it gets what it would
 * alone. The calls that it passes on are copies, which nest as if the others had not been traced.
 */
#pragma once

#include "model/event.h"
#include "sources/needs.h"
#include "views/conditions.h"

struct call_judge {
    /* Whether a call is wanted, by its entry. */
    bool (*admits)(const struct call_judge *self, const struct event *entry);
    const condition_list *conditions; /* that it must also meet, or NULL */
};

#define SIEVED_CALL_EVENTS (CALL_EVENTS | GOROUTINE_EVENTS)

/* Of the events that it is sent, only `events` go on to `next`. The rest must outlive it. */
struct sieve *sieve_create(const struct call_judge *judge, const struct sample_needs *samples,
                           struct sink *next, unsigned events);
/* Takes NULL too. */
void sieve_destroy(struct sieve *sieve);

/* For all of SIEVED_CALL_EVENTS, or none. */
struct sink *sieve_calls(struct sieve *sieve);
/* For EVENT_SAMPLE and EVENT_PAUSE. */
struct sink *sieve_samples(struct sieve *sieve);
