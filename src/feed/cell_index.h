/* The indexes that users declare: the latest cells of one column, by values in their bodies. An
 * entry is those values, the row, its length, and the ref. */
#pragma once

#include "base/json_read.h"
#include "feed/search.h"
#include "feed/trigger.h"

enum { CELL_INDEX_PATHS_MAX = 4 };

struct cell_index {
    struct trigger trigger;
    struct slice paths[CELL_INDEX_PATHS_MAX];
    size_t path_count;
    char stored_name[16]; /* From the definition, so that a changed one is built afresh. */
};

/* Reads NAME=COLUMN:PATH[,PATH...], and borrows from it. The index must not move afterwards. */
enum err cell_index_init(struct cell_index *index, struct slice definition, struct diag *diag);

/* Values for the first paths, and then a range, with both ends included, for the next. */
struct cell_filter {
    yyjson_val *equal[CELL_INDEX_PATHS_MAX];
    size_t equal_count;
    yyjson_val *from, *to; /* NULL for no bound. */
};

struct cell_search {
    struct index_search search;
    const struct cell_index *index;
    struct arena arena;
};

/* Readies a search, but for its order, cursor, limit and `done`. Its owner frees its arena. */
void cell_search_init(struct cell_search *search, const struct cell_index *index,
                      const struct cell_filter *filter);
