/* Where the user is: the panes of the first screen, the pages opened over it, and the keys. */
#pragma once

#include "watch/page.h"

enum {
    PANE_COUNT = 6
};

struct screen {
    struct page panes[PANE_COUNT];
    VEC(struct page *) pages; /* the last is shown; with none, the panes are */
    bool has_panes;           /* otherwise the first page is never closed */
    int chosen_pane;
    bool is_paused, is_typing_filter;
    size_t notices_seen;
    /* As last drawn. */
    int pane_columns, page_rows;
};

/* What a key leaves for the screen's owner to do, besides drawing. */
enum screen_change {
    SCREEN_SAME,
    SCREEN_MOVED, /* to another page, which needs its probes and then a refresh */
    SCREEN_QUIT,
};

/* `first` is a page to have in place of the panes, or NULL. */
void screen_init(struct screen *screen, const struct subject *first);
void screen_deinit(struct screen *screen);

/* NULL on the first screen. */
struct page *screen_page(const struct screen *screen);
struct probe_request screen_request(const struct screen *screen);

void screen_refresh(struct screen *screen, const struct readings *readings);
/* The next readings start from zero, or follow a gap. */
void screen_restart_rates(struct screen *screen);

enum screen_change screen_take_key(struct screen *screen, int key);
