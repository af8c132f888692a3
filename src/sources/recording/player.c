#include "sources/recording/player_parts.h"

#include "base/clock.h"

static const struct thread *begun_thread_at(struct unpacker *unpacker, uint64_t index)
{
    const struct played_thread *thread =
        played_thread_at(CONTAINER_OF(unpacker, struct player, unpacker), index);
    return thread && thread->has_begun ? &thread->thread : NULL;
}

static void meet_callee(struct unpacker *unpacker, struct callee *callee)
{
    struct audience *audience = CONTAINER_OF(unpacker, struct player, unpacker)->audience;
    if (audience->met_callee)
        audience->met_callee(audience, callee);
}

/* For blocks whose records have neither time nor thread. NULL at the end, and for damage. */
static const void *next_timeless_record(struct unpacker *unpacker, const char *wanted,
                                        const struct stored_type *type)
{
    while (unpacker->block.left && !unpacker->failed) {
        struct cursor body;
        uint64_t head = varint_take(&unpacker->block);
        const struct block_string *name =
            unpacker_take_record(unpacker, head >> RECORD_FORM_BITS, &body);
        if (name && strcmp(name->text, wanted) == 0)
            return unpacker_read(unpacker, body, type);
    }
    return NULL;
}

static bool load_run(struct player *player, struct cursor *contents)
{
    vec_for_each (block, &player->reader.blocks) {
        if (block->label.kind == BLOCK_RUN && block_reader_load(&player->reader, block, contents))
            return true;
        player->has_lost_run = true;
    }
    return false;
}

static bool read_run(struct player *player)
{
    struct cursor contents;
    if (!load_run(player, &contents))
        return false;
    buffer_add_bytes(&player->run_bytes, contents.at, contents.left);
    contents.at = (const uint8_t *)player->run_bytes.data;
    unpacker_begin_block(&player->run_unpacker, contents);
    struct recorded_run *run =
        (void *)next_timeless_record(&player->run_unpacker, "run", &run_type);
    if (run)
        run->version = player->reader.version;
    player->run = run;
    return run != NULL;
}

static void find_span(struct player *player)
{
    bool is_first = true;
    player->span = (struct address_range){player->run->start_time, player->run->start_time};
    vec_for_each (block, &player->reader.blocks) {
        if (block->label.kind != BLOCK_EVENTS)
            continue;
        if (is_first)
            player->span.start = max_u64(player->span.start, block->label.start);
        player->span.end = max_u64(player->span.start, block->label.end);
        is_first = false;
    }
}

struct player *player_open(const char *path, struct error *error)
{
    struct player *player = NEW(struct player);
    player->path = path;
    if (!block_reader_init(&player->reader, path, error) ||
        !(read_run(player) ||
          fail(error, "cannot read %s: its first block, which describes the run, is %s", path,
               player->reader.blocks.count ? "damaged" : "missing"))) {
        player_close(player);
        return NULL;
    }
    find_span(player);
    player->time = player->span.start;
    player->unpacker.thread_at = begun_thread_at;
    player->unpacker.met_callee = meet_callee;
    for (unsigned i = 0; i < player->run->abis.count; i++)
        player->unpacker.abis[i] = recorded_abi_at(player->run, i);
    return player;
}

void player_close(struct player *player)
{
    if (!player)
        return;
    drop_threads(player);
    vec_for_each (call, &player->lost)
        free(*call);
    vec_deinit(&player->lost);
    vec_deinit(&player->threads);
    map_deinit(&player->spaces);
    address_space_destroy(player->stranger.space);
    unpacker_deinit(&player->unpacker);
    unpacker_deinit(&player->run_unpacker);
    buffer_deinit(&player->run_bytes);
    block_reader_deinit(&player->reader);
    free(player);
}

const char *player_path(const struct player *player)
{
    return player->path;
}

const struct recorded_run *player_run(const struct player *player)
{
    return player->run;
}

struct address_range player_span(const struct player *player)
{
    return player->span;
}

void player_adopt_abis(const struct player *player)
{
    abi_count = player->run->abis.count;
    for (size_t i = 0; i < abi_count; i++)
        abis[i] = player->unpacker.abis[i];
}

void player_set_audience(struct player *player, struct audience *audience)
{
    player->audience = audience;
}

void player_cut_strings(struct player *player, uint32_t limit)
{
    player->unpacker.cuts_strings = true;
    player->unpacker.string_limit = limit;
}

void player_interrupt(struct player *player)
{
    player->is_interrupted = true;
}

enum cue player_cue(const struct player *player)
{
    return player->cue;
}

uint64_t player_time(const struct player *player)
{
    return player->time;
}

static void keep_source(struct player *player, const struct stored_source *source)
{
    size_t size = source->frame_count * sizeof *source->frames;
    struct stored_source *kept = xcalloc(1, sizeof *kept + size);
    *kept = *source;
    kept->frames = size ? memcpy(kept + 1, source->frames, size) : NULL;
    free(map_get(&player->unpacker.sources, source->location));
    map_put(&player->unpacker.sources, source->location, kept);
}

static void read_sources(struct player *player)
{
    struct unpacker *unpacker = &player->unpacker;
    bool is_whole = true;
    struct cursor contents;
    player->has_read_sources = true;
    vec_for_each (block, &player->reader.blocks) {
        if (block->label.kind != BLOCK_SOURCES)
            continue;
        bool is_loaded = block_reader_load(&player->reader, block, &contents);
        unpacker_begin_block(unpacker, is_loaded ? contents : (struct cursor){0});
        for (const void *source;
             (source = next_timeless_record(unpacker, "source", &stored_source_type));)
            keep_source(player, source);
        is_whole &= is_loaded && !unpacker->failed;
    }
    unpacker_begin_block(unpacker, (struct cursor){0});
    unpacker->lacks_sources = !is_whole || !player->reader.has_end;
    if (!is_whole)
        sink_notice(player->audience->sink, "%s is damaged: some source lines may be missing",
                    player->path);
}

void player_end_calls(struct player *player, uint64_t time)
{
    vec_for_each (thread, &player->threads)
        if (*thread)
            end_calls(player, *thread, time);
    map_for_each (entry, &player->aside)
        vec_push(&player->lost, entry->value);
    map_deinit(&player->aside);
}

void player_resume_calls(struct player *player)
{
    vec_for_each (thread, &player->threads)
        if (*thread && (*thread)->has_begun)
            announce_thread(player, *thread);
}

void player_leave(struct player *player, uint64_t time)
{
    player_end_calls(player, time);
    vec_for_each (thread, &player->threads)
        if (*thread && (*thread)->has_begun && !(*thread)->is_passing)
            player_send(player, &(struct event){EVENT_THREAD_END, time, &(*thread)->thread,
                                                .end.fate = THREAD_DETACHED});
    drop_threads(player);
    player->unpacker.block = (struct cursor){0};
    player->block = NULL;
}

static double seconds_into(const struct player *player, uint64_t time)
{
    return (double)excess(time, player->span.start) / NS_PER_SECOND;
}

static void skip_damage(struct player *player, uint64_t from, uint64_t until)
{
    player_leave(player, from);
    sink_notice(player->audience->sink,
                "%s is damaged: what happened from %.3f s to %.3f s is missing", player->path,
                seconds_into(player, from), seconds_into(player, until));
}

/* What running calls point to goes with the block. The next one says it again. */
static void forget_block(struct player *player)
{
    vec_for_each (thread, &player->threads) {
        for (size_t depth = 0; *thread && depth < (*thread)->depth; depth++) {
            (*thread)->calls.items[depth]->entry = NULL;
            (*thread)->calls.items[depth]->stack = NULL;
            (*thread)->calls.items[depth]->pieces = (struct cursor){0};
        }
    }
    player->extras = (struct stored_extras){0};
    player->current = NULL;
}

/* False at the end of the file. */
static bool open_next_block(struct player *player)
{
    if (!player->has_read_sources)
        read_sources(player);
    while (player->next_block < player->reader.blocks.count) {
        const struct block_entry *previous = player->block;
        const struct block_entry *block = &player->reader.blocks.items[player->next_block++];
        struct cursor contents;
        if (block->label.kind != BLOCK_EVENTS)
            continue;
        forget_block(player);
        if (previous && block->label.sequence != previous->label.sequence + 1)
            skip_damage(player, previous->label.end, block->label.start);
        if (!block_reader_load(&player->reader, block, &contents)) {
            skip_damage(player, block->label.start, block->label.end);
            continue;
        }
        unpacker_begin_block(&player->unpacker, contents);
        player->block = block;
        player->time = block->label.start;
        return true;
    }
    return false;
}

void player_tell_of_faults(const struct player *player)
{
    struct sink *sink = player->audience->sink;
    if (!player->reader.has_end)
        sink_notice(sink, "%s was cut short: it ends after %.3f s, and may lack source lines",
                    player->path, seconds_into(player, player->span.end));
    else if (player->reader.has_stray_bytes || player->has_lost_run)
        sink_notice(sink, "%s has damaged parts, which were skipped", player->path);
}

enum play_status player_play(struct player *player, uint64_t deadline)
{
    player->is_interrupted = false;
    while (!player->is_interrupted) {
        if (!player->unpacker.block.left && !open_next_block(player))
            return PLAY_ENDED;
        enum record_result result = play_records(player, deadline);
        if (result == RECORD_WAS_CUE)
            return PLAY_CUE;
        if (result == RECORD_TOO_LATE)
            return PLAY_DEADLINE;
        if (result == RECORD_DAMAGED)
            skip_damage(player, player->time, player->block->label.end);
    }
    return PLAY_INTERRUPTED;
}

void player_answer(struct player *player)
{
    enum record_result result = RECORD_PLAYED;
    while (result == RECORD_PLAYED && (player->unpacker.block.left || open_next_block(player)))
        result = play_if_cue(player, CUE_ASKED);
    if (result == RECORD_DAMAGED)
        skip_damage(player, player->time, player->block->label.end);
    while (result == RECORD_WAS_CUE && player_play(player, TIME_NEVER) == PLAY_INTERRUPTED)
        ;
}

void player_seek(struct player *player, uint64_t time)
{
    player_leave(player, player->time);
    player->next_block = 0;
    vec_for_each (block, &player->reader.blocks) {
        if (block->label.kind != BLOCK_EVENTS)
            continue;
        player->next_block = (size_t)(block - player->reader.blocks.items);
        if (block->label.end >= time)
            break;
    }
    player->is_silent = true;
    while (player_play(player, time) == PLAY_CUE)
        ;
    player->is_silent = false;
    uint64_t latest = player->time;
    player->time = time;
    /* All threads before any call, as a line names its thread only if there are several. */
    vec_for_each (thread, &player->threads)
        if (*thread && (*thread)->is_under_way && !(*thread)->has_begun)
            begin_late(player, *thread);
    vec_for_each (thread, &player->threads)
        if (*thread && (*thread)->is_under_way)
            announce_thread(player, *thread);
    player->time = latest;
}
