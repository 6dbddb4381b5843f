#include "store/sqlite/recent.h"

#include <endian.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/system.h"

/* The cells of one row and column within a generation. */
struct column {
    struct map_link link;
    struct column *next_in_row;
    struct version *versions; /* By rising ref. */
    uint32_t count, capacity;
    uint8_t name_len;
    char name[]; /* The row, the column, and the row's length in one byte. */
};

enum { NAME_MAX_LEN = CELL_ROW_MAX + CELL_COLUMN_MAX + 1 };

/* A column with the start of its name beside it, so that sorting seldom has to follow the pointer.
 * Two words would not do: they hold only a trip id's time, to a quarter of a second. */
struct label {
    uint64_t start[3];
    struct column *column;
};

struct generation {
    struct generation *newer;
    struct map by_row;  /* Each row's first column, which for most rows is the only one. */
    struct map by_name; /* The others. */
    struct arena arena;
    size_t cells;
    uint64_t last_id;
    unsigned pins;

    /* While it is filed, the first `heap_len` are a heap, and those behind it are filed already.
     * Sorting them in one go would hold up a commit for tens of milliseconds. */
    VEC(struct label) columns;
    size_t heap_len;
};

struct addition {
    struct column *column;
    struct version version;
};

struct recent {
    pthread_mutex_t lock; /* Over what readers look at. Only the writer changes it. */
    struct generation *oldest, *unfiled, *newest;
    size_t generation_cells;

    /* The transaction under way. */
    VEC(struct addition) additions;
    uint32_t versions_filed; /* Of the column on top of the heap. */
};

static struct slice column_name(const struct map_link *link)
{
    const struct column *column = CONTAINER_OF(link, const struct column, link);
    return (struct slice){column->name, column->name_len};
}

static struct slice spell_name(struct cell_key key, char name[NAME_MAX_LEN])
{
    ASSERT(key.row.len <= CELL_ROW_MAX && key.column.len <= CELL_COLUMN_MAX);
    char *end = mempcpy(name, key.row.data, key.row.len);
    end = mempcpy(end, key.column.data, key.column.len);
    *end++ = (char)key.row.len;
    return (struct slice){name, (size_t)(end - name)};
}

static struct cell_key key_of(const struct column *column, uint64_t ref)
{
    size_t row_len = (uint8_t)column->name[column->name_len - 1];
    return (struct cell_key){
        {column->name, row_len}, {column->name + row_len, column->name_len - 1 - row_len}, ref};
}

static struct slice column_row(const struct map_link *link)
{
    return key_of(CONTAINER_OF(link, const struct column, link), 0).row;
}

static struct column *find_in(const struct map *map, struct slice key)
{
    struct map_link *link = map_find(map, key);
    return link != NULL ? CONTAINER_OF(link, struct column, link) : NULL;
}

static struct column *find_column(const struct generation *generation, struct cell_key key)
{
    char text[NAME_MAX_LEN];
    struct column *first = find_in(&generation->by_row, key.row);
    if (first == NULL || slice_eq(key_of(first, 0).column, key.column))
        return first;
    return find_in(&generation->by_name, spell_name(key, text));
}

/* The place of the first version at `ref` or above. */
static size_t place_of(const struct column *column, uint64_t ref)
{
    size_t low = 0;
    for (size_t high = column->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (column->versions[middle].ref < ref)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct generation *generation_new(void)
{
    struct generation *generation = NEW(struct generation);
    map_init(&generation->by_row, column_row, system_random());
    map_init(&generation->by_name, column_name, system_random());
    return generation;
}

static void free_oldest(struct recent *recent)
{
    struct generation *oldest = recent->oldest;
    recent->oldest = oldest->newer;
    map_fini(&oldest->by_row, NULL);
    map_fini(&oldest->by_name, NULL);
    arena_fini(&oldest->arena);
    free(oldest->columns.items);
    free(oldest);
}

struct recent *recent_new(size_t generation_cells)
{
    struct recent *recent = NEW(struct recent);
    pthread_mutex_init(&recent->lock, NULL);
    recent->oldest = recent->unfiled = recent->newest = generation_new();
    recent->generation_cells = generation_cells;
    return recent;
}

void recent_free(struct recent *recent)
{
    while (recent->oldest != NULL)
        free_oldest(recent);
    pthread_mutex_destroy(&recent->lock);
    free(recent->additions.items);
    free(recent);
}

struct generation *recent_pin(struct recent *recent)
{
    pthread_mutex_lock(&recent->lock);
    struct generation *pin = recent->unfiled;
    pin->pins++;
    pthread_mutex_unlock(&recent->lock);
    return pin;
}

void recent_unpin(struct recent *recent, struct generation *pin)
{
    pthread_mutex_lock(&recent->lock);
    pin->pins--;
    pthread_mutex_unlock(&recent->lock);
}

void recent_find(struct recent *recent, const struct generation *pin,
                 const struct version_range *range, versions *out)
{
    pthread_mutex_lock(&recent->lock);
    for (const struct generation *at = pin != NULL ? pin : recent->unfiled; at; at = at->newer) {
        const struct column *column = find_column(at, range->from);
        if (column == NULL)
            continue;
        size_t split = place_of(column, range->from.ref + range->is_descending);
        size_t count = range->is_descending ? split : column->count - split;
        for (size_t i = 0, taken = 0; i < count && taken < range->limit; i++) {
            size_t place = range->is_descending ? split - 1 - i : split + i;
            if (column->versions[place].added_id <= range->last_id) {
                *VEC_PUSH(out) = column->versions[place];
                taken++;
            }
        }
    }
    pthread_mutex_unlock(&recent->lock);
}

void recent_columns(struct recent *recent, const struct generation *pin, struct slice row,
                    column_names *out)
{
    pthread_mutex_lock(&recent->lock);
    for (const struct generation *at = pin; at != NULL; at = at->newer)
        for (struct column *column = find_in(&at->by_row, row); column;
             column = column->next_in_row)
            *VEC_PUSH(out) = key_of(column, 0).column;
    pthread_mutex_unlock(&recent->lock);
}

static struct label label_of(struct column *column)
{
    uint64_t start[3] = {0};
    memcpy(start, column->name, MIN(column->name_len, sizeof start));
    return (struct label){{be64toh(start[0]), be64toh(start[1]), be64toh(start[2])}, column};
}

static struct column *add_column(struct generation *generation, struct cell_key key)
{
    char text[NAME_MAX_LEN];
    struct slice name = spell_name(key, text);
    struct column *column = arena_alloc(&generation->arena, sizeof *column + name.len);
    *column = (struct column){.name_len = (uint8_t)name.len};
    memcpy(column->name, name.data, name.len);
    *VEC_PUSH(&generation->columns) = label_of(column);

    struct column *first = find_in(&generation->by_row, key.row);
    map_insert(first == NULL ? &generation->by_row : &generation->by_name, &column->link);
    if (first != NULL) {
        column->next_in_row = first->next_in_row;
        first->next_in_row = column;
    }
    return column;
}

void recent_add(struct recent *recent, struct cell_key key, uint64_t added_id)
{
    struct generation *newest = recent->newest;
    pthread_mutex_lock(&recent->lock);
    struct column *column = find_column(newest, key);
    if (column == NULL)
        column = add_column(newest, key);
    if (column->count == column->capacity) {
        column->capacity = MAX(1, column->capacity * 2);
        struct version *grown = arena_alloc(&newest->arena, column->capacity * sizeof *grown);
        for (size_t i = 0; i < column->count; i++)
            grown[i] = column->versions[i];
        column->versions = grown;
    }
    size_t place = place_of(column, key.ref);
    struct version *at = &column->versions[place];
    memmove(at + 1, at, (column->count++ - place) * sizeof *at);
    *at = (struct version){key.ref, added_id};
    pthread_mutex_unlock(&recent->lock);
    *VEC_PUSH(&recent->additions) = (struct addition){column, *at};
}

void recent_undo(struct recent *recent, uint64_t added_id)
{
    pthread_mutex_lock(&recent->lock);
    while (recent->additions.len > 0 &&
           recent->additions.items[recent->additions.len - 1].version.added_id >= added_id) {
        struct addition last = recent->additions.items[--recent->additions.len];
        size_t place = place_of(last.column, last.version.ref);
        struct version *at = &last.column->versions[place];
        memmove(at, at + 1, (--last.column->count - place) * sizeof *at);
    }
    pthread_mutex_unlock(&recent->lock);
}

/* Near enough to the tree's order: a difference costs a page, never a key. */
static bool precedes(const struct label *a, const struct label *b)
{
    for (size_t i = 0; i < ARRAY_LEN(a->start); i++)
        if (a->start[i] != b->start[i])
            return a->start[i] < b->start[i];
    return slice_compare(column_name(&a->column->link), column_name(&b->column->link)) < 0;
}

static void sink(struct generation *generation, size_t place)
{
    struct label *heap = generation->columns.items;
    struct label sinking = heap[place];
    for (size_t child; (child = 2 * place + 1) < generation->heap_len; place = child) {
        child += child + 1 < generation->heap_len && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[place] = heap[child];
    }
    heap[place] = sinking;
}

/* Filing a key twice does no harm, so this also starts over after a failed transaction. */
static void start_filing(struct recent *recent)
{
    struct generation *generation = recent->unfiled;
    recent->versions_filed = 0;
    generation->heap_len = generation->columns.len;
    for (size_t place = generation->heap_len / 2; place-- > 0;)
        sink(generation, place);
}

bool recent_next_to_file(struct recent *recent, struct cell_key *key, uint64_t *added_id)
{
    struct generation *generation = recent->unfiled;
    struct label *heap = generation->columns.items;
    while (generation->heap_len > 0 && recent->versions_filed == heap[0].column->count) {
        struct label filed = heap[0];
        heap[0] = heap[--generation->heap_len];
        heap[generation->heap_len] = filed;
        sink(generation, 0);
        recent->versions_filed = 0;
    }
    if (generation->heap_len == 0)
        return false;

    const struct column *column = heap[0].column;
    struct version version = column->versions[recent->versions_filed++];
    *key = key_of(column, version.ref);
    *added_id = version.added_id;
    return true;
}

uint64_t recent_filed_through(const struct recent *recent)
{
    const struct generation *generation = recent->unfiled;
    return generation != recent->newest && generation->heap_len == 0 ? generation->last_id : 0;
}

void recent_settle(struct recent *recent, bool has_committed)
{
    struct generation *newest = recent->newest;
    if (!has_committed) {
        recent_undo(recent, 0);
        if (recent->unfiled != newest)
            start_filing(recent);
        return;
    }
    if (recent->additions.len > 0)
        newest->last_id = recent->additions.items[recent->additions.len - 1].version.added_id;
    newest->cells += recent->additions.len;
    recent->additions.len = 0;

    pthread_mutex_lock(&recent->lock);
    if (recent_filed_through(recent) != 0)
        recent->unfiled = newest;
    while (recent->oldest != recent->unfiled && recent->oldest->pins == 0)
        free_oldest(recent);
    bool is_full = recent->unfiled == newest && newest->cells >= recent->generation_cells;
    if (is_full)
        recent->newest = newest->newer = generation_new();
    pthread_mutex_unlock(&recent->lock);
    if (is_full)
        start_filing(recent);
}
