#include "sources/facts/descriptor_table.h"

#include "host/procfs.h"

struct descriptor_table *descriptor_table_create(const struct descriptor_table *model)
{
    struct descriptor_table *table = NEW(struct descriptor_table);
    table->users = 1;
    if (model)
        map_for_each (entry, &model->channels)
            map_put(&table->channels, entry->key, channel_share(entry->value));
    return table;
}

void descriptor_table_release(struct descriptor_table *table)
{
    if (!table || --table->users)
        return;
    map_for_each (entry, &table->channels)
        channel_release(entry->value);
    map_deinit(&table->channels);
    free(table);
}

void descriptor_table_unshare(struct descriptor_table **table)
{
    if ((*table)->users == 1)
        return;
    (*table)->users--;
    *table = descriptor_table_create(*table);
}

void descriptor_set(struct descriptor_table *table, int fd, struct channel *channel)
{
    channel_release(map_remove(&table->channels, (unsigned)fd));
    if (channel)
        map_put(&table->channels, (unsigned)fd, channel);
}

void descriptor_close_range(struct descriptor_table *table, unsigned first, unsigned last)
{
    number_list closed = {0};
    map_for_each (entry, &table->channels)
        if (entry->key >= first && entry->key <= min_u64(last, INT32_MAX))
            vec_push(&closed, (int)entry->key);
    vec_for_each (fd, &closed)
        descriptor_set(table, *fd, NULL);
    vec_deinit(&closed);
}
