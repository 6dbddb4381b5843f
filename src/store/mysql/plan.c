#include "store/mysql/plan.h"

#include "base/system.h"

struct plan_cell {
    struct cell *cell;
    struct plan_key *key;
    struct plan_cell *next; /* With the same key. */
    bool is_same_as_stored;
};

static struct slice bytes_of(const struct map_link *link)
{
    return CONTAINER_OF(link, struct plan_key, link)->bytes;
}

/* The row's length comes along, so that ("ab", "c") is not ("a", "bc"). */
static struct slice flatten(struct arena *arena, struct cell_key key)
{
    const uint64_t numbers[] = {key.ref, key.row.len};
    size_t len = sizeof numbers + key.row.len + key.column.len;
    char *bytes = arena_alloc(arena, len);
    char *at = mempcpy(bytes, numbers, sizeof numbers);
    at = mempcpy(at, key.row.data, key.row.len);
    memcpy(at, key.column.data, key.column.len);
    return (struct slice){bytes, len};
}

static struct plan_key *key_for(struct plan *plan, struct cell_key wanted)
{
    struct slice bytes = flatten(&plan->arena, wanted);
    struct map_link *found = map_find(&plan->map, bytes);
    if (found != NULL)
        return CONTAINER_OF(found, struct plan_key, link);
    struct plan_key *key = arena_alloc(&plan->arena, sizeof *key);
    *key = (struct plan_key){.bytes = bytes, .key = wanted};
    map_insert(&plan->map, &key->link);
    *VEC_PUSH(&plan->keys) = key;
    return key;
}

void plan_init(struct plan *plan, struct list *writes)
{
    *plan = (struct plan){.writes = writes};
    map_init(&plan->map, bytes_of, system_random());
    LIST_EACH (link, writes)
        plan->cell_count += CONTAINER_OF(link, struct write, link)->count;

    struct plan_cell *next = plan->cells = mem_zalloc(plan->cell_count, sizeof *next);
    LIST_EACH (link, writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        for (size_t i = 0; i < write->count; i++, next++) {
            struct plan_key *key = key_for(plan, write->cells[i].key);
            *next = (struct plan_cell){&write->cells[i], key, key->cells, false};
            key->cells = next;
        }
    }
}

void plan_fini(struct plan *plan)
{
    map_fini(&plan->map, NULL);
    arena_fini(&plan->arena);
    free(plan->cells);
    free(plan->keys.items);
    free(plan->fresh.items);
}

void plan_note_stored(struct plan *plan, struct body_codec *codec, const struct cell *stored)
{
    struct map_link *found = map_find(&plan->map, flatten(&plan->arena, stored->key));
    struct plan_key *key = found != NULL ? CONTAINER_OF(found, struct plan_key, link) : NULL;
    if (key == NULL || key->is_stored)
        return;
    key->is_stored = true;
    plan->stored_count++;
    plan->last_stored_id = MAX(plan->last_stored_id, stored->added_id);
    for (struct plan_cell *ours = key->cells; ours != NULL; ours = ours->next) {
        ours->is_same_as_stored = body_is_same_cell(codec, stored, ours->cell);
        if (ours->is_same_as_stored) {
            ours->cell->added_id = stored->added_id;
            ours->cell->created_at_ms = stored->created_at_ms;
        }
    }
}

/* False if another cell has the key. */
static bool claim(struct plan *plan, const struct plan_cell *ours)
{
    struct plan_key *key = ours->key;
    if (key->is_stored)
        return ours->is_same_as_stored;
    if (key->winner != NULL)
        return key->winner->is_deleted == ours->cell->is_deleted &&
               slice_eq(key->winner->body, ours->cell->body);
    *VEC_PUSH(&plan->fresh) = key->winner = ours->cell;
    return true;
}

static void decide_write(struct plan *plan, struct write *write, const struct plan_cell *cells)
{
    size_t before = plan->fresh.len;
    size_t claimed = 0;
    while (claimed < write->count && claim(plan, &cells[claimed]))
        claimed++;
    write->result = claimed == write->count ? OK : ERR_CONFLICT;
    write->is_repeat = plan->fresh.len == before;
    if (write->result == OK)
        return;
    plan->fresh.len = before;
    for (size_t i = 0; i < claimed; i++)
        if (cells[i].key->winner == cells[i].cell)
            cells[i].key->winner = NULL;
}

void plan_decide(struct plan *plan)
{
    plan->fresh.len = 0;
    for (size_t i = 0; i < plan->keys.len; i++)
        plan->keys.items[i]->winner = NULL;
    const struct plan_cell *cells = plan->cells;
    LIST_EACH (link, plan->writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        decide_write(plan, write, cells);
        cells += write->count;
    }
}

void plan_settle(struct plan *plan, uint64_t first_id, int64_t now_ms)
{
    for (size_t i = 0; i < plan->fresh.len; i++) {
        struct cell *cell = plan->fresh.items[i];
        cell->added_id = first_id + i;
        if (!cell->is_copy)
            cell->created_at_ms = now_ms;
    }
    for (size_t i = 0; i < plan->cell_count; i++) {
        const struct cell *winner = plan->cells[i].key->winner;
        if (winner != NULL) {
            plan->cells[i].cell->added_id = winner->added_id;
            plan->cells[i].cell->created_at_ms = winner->created_at_ms;
        }
    }
}
