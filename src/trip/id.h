/* Trip ids: "trip_" and a UUIDv7, so that a new trip's cells land at the end of the index. */
#pragma once

#include "base/slice.h"

enum { TRIP_ID_LEN = 41 };

struct trip_id {
    uint8_t bytes[16];
};

/* An id as users and the store see it. NUL-terminated. */
struct trip_name {
    char text[TRIP_ID_LEN + 1];
};

struct trip_id trip_id_make(int64_t now_ms, uint64_t random_a, uint64_t random_b);

/* Takes only the exact spelling that trip_id_format() gives. */
bool trip_id_parse(struct slice text, struct trip_id *out);

/* Fills `name` and returns its text. */
struct slice trip_id_format(struct trip_id id, struct trip_name *name);

/* The id as a map key. */
static inline struct slice trip_id_bytes(const struct trip_id *id)
{
    return (struct slice){(const char *)id->bytes, sizeof id->bytes};
}
