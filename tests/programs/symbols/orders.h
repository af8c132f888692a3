#pragma once

#include "checkpoint.h"

struct item {
    const char *name;
    int size;
};

int count_stock(void);
int place_order(const struct item *item, int quantity);
