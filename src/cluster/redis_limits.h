/* Every pace and ceiling of the Redis tier, and what happens at it. */
#pragma once

/* Each server. */
enum {
    /* With no reply for this long, the connection is dropped. It is dialled again after a pause. */
    REDIS_SILENCE_MS = 2000,
    REDIS_REDIAL_MS = 250,
    /* Bytes of unanswered commands. At the first the writer waits, and at the second they fail. */
    REDIS_BACKLOG_PAUSE = 2 << 20,
    REDIS_BACKLOG_MAX = 64 << 20,
    /* One reply. Then the connection is dropped. */
    REDIS_REPLY_MAX = 16 << 20,
    /* How often its clock is read, and each area's keys are counted. */
    REDIS_CHECK_MS = 1000,
};

/* A Cluster. */
enum {
    /* Further servers are not dialled. */
    REDIS_LINKS_MAX = 1024,
    /* Then the command fails. */
    REDIS_REDIRECTS_MAX = 4,
    /* How often the map of slots is fetched: while it is in doubt, and otherwise. */
    REDIS_REMAP_MS = 500,
    REDIS_MAP_LIFE_MS = 2000,
    /* A server that is off the map is let go after this long without a command. */
    REDIS_IDLE_MS = 10000,
};

/* Writing. */
enum {
    /* From the start of one pass over supply to the start of the next, unless it takes longer. */
    REDIS_PASS_MS = 200,
    /* The least life that a geo set is given, within which the next pass must come. */
    REDIS_LEASE_MS = 1000,
    /* Drivers in one command. Once this many bytes wait in all areas, none waits for more. */
    REDIS_BATCH_MAX = 512,
    REDIS_GATHERED_MAX = 8 << 20,
    /* Work in one turn of the loop, where a look at one driver counts 1, and what else counts. */
    REDIS_TURN_WORK = 50000,
    REDIS_DRIVER_WORK = 20,
    REDIS_COMMAND_WORK = 50,
    REDIS_AREA_WORK = 300,
    /* The last owner's records are left this long, for a warm start to find. */
    REDIS_INHERIT_MS = 5000,
};

/* Reading. */
enum {
    REDIS_SCAN_PAGE = 1000,
    /* Areas that a warm start reads at a time. */
    REDIS_LOADS_MAX = 64,
    /* A warm start or flush is waited for until it has stood still this long, or taken this long.
     * A warm start then goes on unwatched. */
    REDIS_STANDSTILL_MS = 1000,
    REDIS_WAIT_MAX_MS = 3000,
};
