/* A trip's document in the search index.
 *
 * It has two halves, one from the latest `status` cell and one from the latest `request`. Each
 * records its cell's ref, and gives way only to a higher one. So cells may come twice, or in any
 * order. OpenSearch's external versions cannot do that, since a document has only one. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "cell/cell.h"

/* The body of a PUT to _mapping. */
extern const char trip_document_mapping[];

/* Whether the cell has a part in any document. */
bool trip_document_takes(const struct cell *cell);

/* Writes the two lines of a _bulk that apply such a cell, or fails having written nothing. */
enum err trip_document_put_update(struct buf *out, const struct cell *cell, struct arena *arena,
                                  struct diag *diag);
