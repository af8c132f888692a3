#include "views/locks/lock_table.h"

static int compare_locks(const void *left, const void *right)
{
    const struct lock_row *a = *(struct lock_row *const *)left;
    const struct lock_row *b = *(struct lock_row *const *)right;
    int order = compare_u64(b->weights[LOCK_WAIT], a->weights[LOCK_WAIT]);
    order = order ? order : compare_u64(b->weights[LOCK_HELD], a->weights[LOCK_HELD]);
    return order ? order : compare_u64(a->frame->id, b->frame->id);
}

void lock_table_init(struct lock_table *table, const struct locks *locks,
                     const struct path_report *report)
{
    *table = (struct lock_table){0};
    path_stacks_table(&table->paths, report);
    vec_for_each (path, &table->paths.rows) {
        const struct lock_identity *lock = path->frame ? locks_identify(locks, path->frame) : NULL;
        if (!lock)
            continue;
        struct lock_row *row = map_get(&table->by_frame, path->frame->id);
        if (!row) {
            row = NEW(struct lock_row);
            *row = (struct lock_row){path->frame, lock};
            map_put(&table->by_frame, path->frame->id, row);
            vec_push(&table->rows, row);
        }
        for (unsigned metric = 0; metric < PATH_METRICS; metric++)
            row->weights[metric] += path->self[metric];
        vec_push(&row->stacks, path);
    }
    vec_sort(&table->rows, compare_locks);
}

void lock_table_deinit(struct lock_table *table)
{
    vec_for_each (row, &table->rows)
        vec_deinit(&(*row)->stacks);
    vec_deinit(&table->rows);
    map_deinit_and_free(&table->by_frame);
    path_table_deinit(&table->paths);
}
