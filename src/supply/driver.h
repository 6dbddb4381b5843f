/* What supply remembers of one driver. With an id of up to 12 bytes, it is one cache line. */
#pragma once

#include "supply/supply.h"

/* Bearing and speed are kept in hundredths of a degree and of a metre per second. */
enum { MOTION_SCALE = 100, MOTION_UNKNOWN = UINT16_MAX };

/* Where a driver is at home, when several supplies share the map. */
enum residence {
    AT_HOME,
    ARRIVING, /* Here, but the last home still shows the driver, and must hear of the next ping. */
    LEAVING,  /* Elsewhere, but shown here for a moment, so that no search falls between the two. */
    AWAY,     /* Elsewhere. The record only puts later pings in order. */
};

struct driver {
    struct point at;
    int64_t at_ms : 48; /* The stamp of the last fix. */
    uint64_t bearing : 16;
    int64_t seen_ms : 48; /* When that fix came, on supply's steady clock. */
    uint64_t speed : 16;

    struct point jump;     /* A refused fix that the next one may confirm. */
    int32_t jump_after_ms; /* Its stamp, less `at_ms`. */

    uint32_t tile, place; /* Where the grid lists the driver. The tile is POOL_NONE if nowhere. */
    uint32_t note;
    uint16_t category;
    uint8_t status : 2;
    uint8_t residence : 2;
    bool has_fix : 1; /* Until then only the id, the hold and the note mean anything. */
    bool has_jump : 1;
    bool held : 1;
    bool left : 1;  /* Off the map until the next ping. */
    uint8_t id_len; /* Zero in a free record. */
    char id[];      /* Padded with zeros to a multiple of four bytes. */
};

_Static_assert(offsetof(struct driver, id) == 52, "a short id must complete the cache line");

static inline struct slice driver_id(const struct driver *driver)
{
    return (struct slice){driver->id, driver->id_len};
}
