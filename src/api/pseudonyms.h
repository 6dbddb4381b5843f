/* Nearby cars as a rider sees them: under names that differ from rider to rider and from minute to
 * minute. Nodes that share the secret give the same names. */
#pragma once

#include "api/token.h"

enum { PSEUDONYM_PERIOD_MS = 60000 };

/* Borrows `key`. */
struct pseudonyms *pseudonyms_new(struct token_key *key);
void pseudonyms_free(struct pseudonyms *pseudonyms);

/* A copy of `cars`, which are nearest first, that is valid until the next call. Ties are in the
 * order of the new names. Times are whole seconds, since a phone's rhythm would identify it. */
const struct sighting *pseudonyms_apply(struct pseudonyms *pseudonyms, struct slice rider,
                                        int64_t now_ms, const struct sighting *cars, size_t count);
