/* The governor decides what to turn away when more comes in than gets done. It touches no clock.
 *
 * It is told no capacity, only how long work has been waiting, so it suits any machine and any mix.
 * A long wait alone is not overload: a stall ends, a crowd is served, and a slow disk is no faster
 * for doing less. So it sheds nothing until the wait has stood for a second and thousands of calls
 * have joined it. From then on, the longer the wait, the more it sheds, of one urgency after
 * another. That holds the queues short but never empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order of shedding. */
enum urgency {
    URGENCY_SEARCH,  /* Nothing is lost by asking again. */
    URGENCY_BOOKING, /* It brings new work. */
    URGENCY_TRIP,    /* It is part of a trip under way. */
    URGENCY_PING,    /* Never shed, since refusing costs what taking does. Drivers slow down. */
    URGENCY_VITAL,   /* Never shed: it is how operators see the server, and protect it. */
    URGENCY_COUNT,
};

/* How long the oldest work in each queue has waited. */
struct delays {
    int64_t loop_ms;   /* For a turn of the event loop. */
    int64_t commit_ms; /* For its commit. */
    int64_t feed_ms;   /* From its commit until its event goes out. */
    int64_t match_ms;  /* For a first round of matching. */
};

/* Zeroed but for `limit_ms`, it is at ease. */
struct governor {
    int64_t limit_ms; /* The delay that is too long. */
    bool is_shedding;
    struct delays delays;

    int64_t strain_ms; /* Grows while the delay is too long, and shrinks while it is not. */
    uint64_t crowd;    /* The calls that have come under strain, by weight. */
    uint64_t calls[URGENCY_COUNT]; /* Since the last look. */
    int64_t owed[URGENCY_COUNT];   /* Shares of a refusal, which add up to whole ones. */

    double pace;           /* Bookings taken a second, lately. */
    double room;           /* For so many more. */
    bool has_shed_booking; /* Since the last look. */
    bool is_full;          /* Since the one before. */
};

/* Call it every few milliseconds, with the time since the last call. */
void governor_look(struct governor *governor, int64_t elapsed_ms, struct delays delays);

/* Tells of a turn of the loop that is still going on, and has already taken this long. */
void governor_note_turn(struct governor *governor, int64_t turn_ms);

/* Counts one call, and says whether to take it. */
bool governor_admits(struct governor *governor, enum urgency urgency);

/* How often drivers should report, if a ping keeps them on the map for `ttl_ms`. */
unsigned governor_ping_seconds(const struct governor *governor, int64_t ttl_ms);
