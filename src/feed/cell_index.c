#include "feed/cell_index.h"

#include <ctype.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/json_scan.h"
#include "feed/entry.h"

enum { NAME_MAX_LEN = 48, TAIL_LEN = 1 + sizeof(uint64_t) };

/* A path is names of members, or places in arrays, with dots between. */
static bool take_step(struct json_scan *scan, struct slice step, struct arena *arena)
{
    struct slice name;
    uint64_t place;
    if (json_scan_enter(scan, '{')) {
        for (; json_scan_member(scan, &name); json_scan_value(scan))
            if (json_unquote(name, arena, &name) && slice_eq(name, step))
                return true;
    } else if (slice_to_u64(step, &place) && json_scan_enter(scan, '[')) {
        for (; json_scan_item(scan); json_scan_value(scan))
            if (place-- == 0)
                return true;
    }
    return false;
}

/* Gives the value's text, or nothing. Only that is then parsed, since the store takes bodies that a
 * parser would not: with 1e999 somewhere in them, say. */
static struct slice follow_path(struct slice body, struct slice path, struct arena *arena)
{
    struct json_scan scan = json_scan_begin(body);
    bool is_there = true;
    while (is_there && path.len > 0)
        is_there = take_step(&scan, slice_cut(&path, '.'), arena);
    struct slice value = is_there ? json_scan_value(&scan) : (struct slice){0};
    (void)json_scan_end(&scan, NULL); /* We stop short of the end on purpose. */
    return value;
}

/* A cell with nothing at the first path has no entry, and nor has a tombstone. */
static void change(const struct cell_index *index, struct reader *reader, const struct cell *cell,
                   bool is_removal, const struct finding *out)
{
    struct buf *entry = out->work;
    for (size_t i = 0; i < index->path_count; i++) {
        struct slice value = follow_path(cell->body, index->paths[i], reader->arena);
        if (i == 0 && (value.len == 0 || cell->is_deleted))
            return;
        entry_put_json(entry, json_parse(value, reader->arena));
    }
    buf_put(entry, cell->key.row);
    buf_put_char(entry, (char)cell->key.row.len);
    entry_put_u64(entry, cell->key.ref);
    changes_add(out->changes, index->trigger.follower, buf_slice(entry), is_removal);
    entry->len = 0; /* It was only scratch: there is no task. */
}

static enum err scan(const struct trigger *trigger, struct reader *reader, const struct cell *cell,
                     const struct finding *out)
{
    const struct cell_index *index = CONTAINER_OF(trigger, const struct cell_index, trigger);
    change(index, reader, cell, false, out);

    /* Searches pass over an entry that is not of its row's latest cell, so this only saves them
     * work. That is why a column's first cell, at ref 0 or 1, may spare itself the read. */
    if (cell->key.ref <= 1)
        return OK;
    struct cell before;
    enum err err = read_previous(reader, cell->key, &before);
    if (err == OK)
        change(index, reader, &before, true, out);
    return err == ERR_NOT_FOUND ? OK : err;
}

static bool is_name(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '_' && name.data[i] != '-')
            return false;
    return name.len > 0 && name.len <= NAME_MAX_LEN;
}

enum err cell_index_init(struct cell_index *index, struct slice definition, struct diag *diag)
{
    struct slice rest = definition;
    struct slice name = slice_trim(slice_cut(&rest, '='));
    struct slice column = slice_trim(slice_cut(&rest, ':'));
    *index = (struct cell_index){.trigger = {.name = name, .column = column, .scan = scan}};

    bool ok = is_name(name) && column.len > 0 && column.len <= CELL_COLUMN_MAX && rest.len > 0;
    uint64_t hash = XXH3_64bits_withSeed(column.data, column.len, XXH3_64bits(name.data, name.len));
    while (ok && rest.len > 0) {
        struct slice path = slice_trim(slice_cut(&rest, ','));
        slice_take_prefix(&path, SLICE("$."));
        ok = path.len > 0 && index->path_count < CELL_INDEX_PATHS_MAX;
        if (ok)
            index->paths[index->path_count++] = path;
        hash = XXH3_64bits_withSeed(path.data, path.len, hash);
    }
    if (!ok)
        return FAIL(diag, ERR_INVALID,
                    "index %.*s: expected NAME=COLUMN:PATH, with up to %d paths and a name of "
                    "letters, digits, - and _, such as by_city=profile:address.city",
                    SLICE_ARG(definition), CELL_INDEX_PATHS_MAX);
    snprintf(index->stored_name, sizeof index->stored_name, "index-%08x", (unsigned)hash);
    index->trigger.follower = slice_of(index->stored_name);
    return OK;
}

static struct slice row_of(struct slice entry, struct arena *arena)
{
    (void)arena;
    const char *tail = entry.data + entry.len - TAIL_LEN;
    return (struct slice){tail - (uint8_t)*tail, (uint8_t)*tail};
}

static enum err load(const struct index_search *search, struct reader *reader, struct slice entry,
                     struct buf *out)
{
    const struct cell_index *index = CONTAINER_OF(search, const struct cell_search, search)->index;
    struct cell latest;
    TRY(read_latest(reader, row_of(entry, NULL), index->trigger.column, &latest));
    if (latest.key.ref == entry_u64(entry.data + entry.len - sizeof(uint64_t)))
        cell_put_json(out, &latest);
    return OK;
}

/* An open end still keeps to the other end's kind of value: from 10 finds no strings. */
static struct slice bound(struct arena *arena, const struct cell_filter *filter, bool is_high)
{
    struct buf entry = {0};
    for (size_t i = 0; i < filter->equal_count; i++)
        entry_put_json(&entry, filter->equal[i]);
    yyjson_val *own = is_high ? filter->to : filter->from;
    yyjson_val *other = is_high ? filter->from : filter->to;
    size_t kind_at = entry.len;
    if (own != NULL || other != NULL)
        entry_put_json(&entry, own != NULL ? own : other);
    if (own == NULL && other != NULL) {
        entry.len = kind_at + 1;
        entry.data[kind_at] = (char)(entry.data[kind_at] + is_high);
    } else if (is_high) {
        buf_put_char(&entry, ENTRY_BEYOND);
    }
    struct slice copy = arena_copy(arena, buf_slice(&entry));
    buf_fini(&entry);
    return copy;
}

void cell_search_init(struct cell_search *search, const struct cell_index *index,
                      const struct cell_filter *filter)
{
    *search = (struct cell_search){
        .search = {.follower = index->trigger.follower,
                   .index = index->trigger.follower,
                   .row_of = row_of,
                   .load = load,
                   .results_name = "cells"},
        .index = index,
    };
    search->search.low = bound(&search->arena, filter, false);
    search->search.high = bound(&search->arena, filter, true);
}
