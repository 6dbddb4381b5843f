/* A supply on a clock that the test moves, and short ways to talk to it. */
#pragma once

#include "supply/supply.h"
#include "test.h"

enum { TTL_MS = 10000, FOUND_MAX = 10000 };

#define START_MS INT64_C(1800000000000)

struct fleet {
    struct supply *supply;
    int64_t now_ms;
    struct diag refusal; /* The last one. */
    enum err err;
    size_t refused_index, held_moves;
    struct sighting found[FOUND_MAX];
};

/* Made anew for each FLEET_TEST. */
extern struct fleet fleet;

int fleet_setup(void **state);
int fleet_teardown(void **state);

#define FLEET_TEST(name) cmocka_unit_test_setup_teardown(name, fleet_setup, fleet_teardown)

/* The error of the last ping that was refused, or OK. */
enum err fleet_send(const struct ping *pings, size_t count);

/* PING("id", lat, lng), then any other fields by name. */
#define PING(id, lat, ...)                                                                         \
    fleet_send(&(struct ping){.driver = slice_of(id), .lat_deg = (lat), .lng_deg = __VA_ARGS__}, 1)

struct point point_at(double lat_deg, double lng_deg);

/* Fills `fleet.found`. */
size_t fleet_search(double lat_deg, double lng_deg, double radius_m, size_t capacity);

/* Whether the driver is on the map. If so, it is `fleet.found[0]`. */
bool fleet_find(const char *id);

/* Whether both a search and a look-up put the driver there. */
bool fleet_offers(const char *id, double lat_deg, double lng_deg);

/* Lets time pass, sweeping as a server would. */
void fleet_wait(int64_t ms);

/* "d-" and the number. Valid until the next call. */
const char *nth_id(size_t number);
