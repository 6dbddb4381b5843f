/* The keys of the newest cells, held in memory until they are filed in SQLite's B-tree.
 *
 * Cells arrive in no order of key: each step of a trip, and each claim, belongs on a different
 * page of the tree. Filing them as they come would write a page, twice, for every 60-byte key. So
 * a commit only appends to the table of cells, which is sequential. Their keys gather here in a
 * generation; a full generation is filed in key order, a few keys with each later commit, and many
 * keys then share a page. Nothing here needs to be durable: a start reads the unfiled cells again.
 *
 * One thread writes. Any thread may pin and find. */
#pragma once

#include "base/mem.h"
#include "cell/cell.h"

struct version {
    uint64_t ref, added_id;
};

typedef VEC(struct version) versions;

struct recent *recent_new(size_t generation_cells);
void recent_free(struct recent *recent);

/* Holds on to every key that is not filed yet, and to all later ones. Pin before taking a snapshot
 * of the database: then each cell in it has its key here or in the snapshot's tree. */
struct generation *recent_pin(struct recent *recent);
void recent_unpin(struct recent *recent, struct generation *pin);

struct version_range {
    struct cell_key from; /* A column, from this ref on. */
    uint64_t last_id;     /* Cells added later are left out. */
    size_t limit;
    bool is_descending;
};

/* Adds what it finds to `out`, in no order, and perhaps more than the limit. The writer passes no
 * pin. */
void recent_find(struct recent *recent, const struct generation *pin,
                 const struct version_range *range, versions *out);

typedef VEC(struct slice) column_names;

/* Adds the names of the row's columns to `out`, in no order, and some twice. They last as long as
 * the pin. */
void recent_columns(struct recent *recent, const struct generation *pin, struct slice row,
                    column_names *out);

/* The rest is for the writer, within a transaction. */

void recent_add(struct recent *recent, struct cell_key key, uint64_t added_id);

/* Takes back the keys added from `added_id` on. */
void recent_undo(struct recent *recent, uint64_t added_id);

/* The next key to file, if a generation is being filed. */
bool recent_next_to_file(struct recent *recent, struct cell_key *key, uint64_t *added_id);

/* If this transaction has filed the last key of a generation, that generation's last added_id.
 * Otherwise 0. */
uint64_t recent_filed_through(const struct recent *recent);

/* Ends the transaction. If it did not commit, what it added and filed is taken back. */
void recent_settle(struct recent *recent, bool has_committed);
