/* Where drivers are. One thread only; the caller supplies the time, as epoch milliseconds. */
#pragma once

#include "base/slice.h"
#include "geo/hex.h"

enum {
    DRIVER_ID_MAX = 64,
    CATEGORY_MAX = 32,
    SEARCH_RADIUS_MAX_M = 50000,
    /* At either limit, a ping that would add one more is refused with ERR_UNAVAILABLE. */
    SUPPLY_DRIVERS_MAX = 1 << 24,
    SUPPLY_CATEGORIES_MAX = 1 << 16, /* In use at one time. */
};

enum driver_status {
    DRIVER_AVAILABLE,
    DRIVER_ASSIGNED,
    DRIVER_IN_TRANSIT,
    DRIVER_OFFLINE,
    DRIVER_STATUS_KEPT, /* In a ping only: whatever the last one said. */
};

struct supply_options {
    int64_t ttl_ms;
    struct slice default_category; /* Copied. */
    uint64_t seed;                 /* For the hash tables. */
};

struct supply *supply_new(const struct supply_options *options);
void supply_free(struct supply *supply);

/* One report, as the phone sent it. Supply checks every field. */
struct ping {
    struct slice driver;
    struct slice category; /* Empty keeps the last. */
    double lat_deg, lng_deg;
    int64_t at_ms;                /* 0 means now. */
    float bearing_deg, speed_mps; /* Negative means unknown. */
    enum driver_status status;
    bool
        is_back; /* A driver who was off the map becomes AVAILABLE, unless the ping has a status. */
};

/* Whom supply_ping() tells. No function here may call supply. It, or any of them, may be NULL. */
struct ping_listener {
    /* pings[index] was refused, and changed nothing a search can see. */
    void (*refused)(void *context, size_t index, enum err err, const char *reason);
    /* A held driver's fix was accepted. */
    void (*held_moved)(void *context, struct slice driver, struct point at, int64_t at_ms);
    void *context;
    /* Where supplies share the map: another may know this ping's driver, so it was not applied.
     * Show it to their supply_yield(), and then to supply_receive(). */
    void (*stranger)(void *context, size_t index);
};

/* Applies the pings in order. */
void supply_ping(struct supply *supply, int64_t now_ms, const struct ping *pings, size_t count,
                 const struct ping_listener *listener);

/* Takes a driver off the map until the next ping. */
void supply_leave(struct supply *supply, int64_t now_ms, struct slice driver);

/* A held driver is not available, whatever the pings say. The hold lasts until it is released,
 * even if the driver is unknown now, or expires and comes back. */
void supply_hold(struct supply *supply, struct slice driver);

/* Ends the hold, and leaves `note` with the driver unless it is 0. Supply keeps a note for as
 * long as it keeps the driver, and gives it no meaning. */
void supply_release(struct supply *supply, struct slice driver, uint32_t note);

/* Frees what expired drivers leave behind, a bounded share per call. Answers never depend on it.
 * Call it every SUPPLY_SWEEP_MS. */
enum { SUPPLY_SWEEP_MS = 50 };
void supply_sweep(struct supply *supply, int64_t now_ms);

/* A fresh driver. The slices are valid until supply next changes. */
struct sighting {
    struct slice driver;
    struct slice category;
    struct point at;
    int64_t at_ms;
    double distance_m;            /* From the centre of the search, if there was one. */
    float bearing_deg, speed_mps; /* Negative if unknown; the bearing also at a standstill. */
    uint32_t note;
    enum driver_status status; /* As reported, whether held or not. */
    bool held;
};

struct search {
    struct point center;
    double radius_m;       /* At most SEARCH_RADIUS_MAX_M. */
    struct slice category; /* Empty means any. */
};

/* Fills `out` with the nearest `capacity` available drivers within the radius, nearest first and
 * ties by id, exactly as a scan of all drivers would. Returns how many. */
size_t supply_search(struct supply *supply, int64_t now_ms, const struct search *search,
                     struct sighting *out, size_t capacity);

/* False if the driver is unknown, expired or offline. */
bool supply_find(const struct supply *supply, int64_t now_ms, struct slice driver,
                 struct sighting *out);

/* Whether there has been a fix that is not forgotten yet. */
bool supply_remembers(const struct supply *supply, struct slice driver);

/* Walks all fresh drivers, busy ones too. Start with `*cursor` 0; it is 0 again at the end. A call
 * does bounded work, so it may return few drivers or none before the end. A driver who stays
 * fresh throughout the walk appears exactly once. */
size_t supply_walk(const struct supply *supply, int64_t now_ms, uint64_t *cursor,
                   struct sighting *out, size_t capacity);

/* All that the rules remember of a driver, for another supply to go on from. */
struct driver_record {
    struct sighting last; /* Its distance and hold mean nothing. */
    int32_t age_ms;       /* Since that fix came. */
    bool has_left;        /* By supply_leave(). */
    bool is_home;         /* False if the driver has since gone to another supply. */
    bool has_jump;        /* A refused fix, which the next may confirm. */
    struct point jump;
    int32_t jump_after_ms;
};

/* Whether to go by `record` rather than by another of the same driver. */
static inline bool driver_record_is_better(const struct driver_record *record,
                                           const struct driver_record *other)
{
    if (record->is_home != other->is_home)
        return record->is_home;
    return record->last.at_ms > other->last.at_ms;
}

/* Like supply_walk(), over all who are at home here: also the offline and the lately expired. */
size_t supply_walk_records(const struct supply *supply, int64_t now_ms, uint64_t *cursor,
                           struct driver_record *out, size_t capacity);

/* Another supply may be home to our drivers too, so each is a stranger for one ping. */
void supply_doubt(struct supply *supply, int64_t now_ms);

/* Gives a driver a home here, unless we have a later fix or the record breaks a limit. */
void supply_adopt(struct supply *supply, int64_t now_ms, const struct driver_record *record);

/* Another supply has this ping. If we know its driver, lends `tell` the record; and if the ping is
 * good by that record, lets the driver go. */
void supply_yield(struct supply *supply, int64_t now_ms, const struct ping *ping,
                  void (*tell)(void *context, const struct driver_record *record), void *context);

/* Applies a stranger's ping, going by the latest record that was yielded, or NULL. */
void supply_receive(struct supply *supply, int64_t now_ms, const struct ping *ping,
                    const struct driver_record *theirs, const struct ping_listener *listener);

/* What supply holds. The counts trail expiry by as long as the sweep takes to come round. */
struct supply_census {
    size_t remembered; /* Fresh, held, or lately gone. */
    size_t available;
    size_t tiles;
    size_t categories; /* The default is always one. */
};

struct supply_census supply_census(const struct supply *supply);
