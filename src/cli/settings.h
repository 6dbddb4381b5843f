/* The settings of every command. One row of the table in settings.c gives a setting's flag, its
 * HAILER_* variable, its line in a config file, its help and its docs. */
#pragma once

#include "api/api.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/mem.h"
#include "cluster/cluster.h"
#include "cluster/redis_tier.h"
#include "export/kafka.h"
#include "export/s3.h"
#include "feed/opensearch.h"
#include "feed/triggers.h"
#include "feed/trip_query.h"
#include "match/host.h"
#include "sim/load.h"
#include "sim/show.h"
#include "sim/study.h"
#include "store/shards.h"

enum command {
    NO_SETTINGS = 0,
    SERVE = 1 << 0,
    LOAD = 1 << 1,
    SIM = 1 << 2,
    AUDIT = 1 << 3,
    RING = 1 << 4,
    MOVE = 1 << 5,
    PRUNE = 1 << 6,
    COPY = 1 << 7,
    BACKUP = 1 << 8,
    FORGET = 1 << 9,
    RESTORE = 1 << 10,
    RELAY = 1 << 11,
    SINK_OPENSEARCH = 1 << 12,
    SINK_S3 = 1 << 13,
    TRIPS_SEARCH = 1 << 14,
    TOKEN = 1 << 15,
    TRIPS_LIST = 1 << 16,
    TRIPS_SHOW = 1 << 17,
    CELLS = 1 << 18,
    CELLS_FEED = 1 << 19,
    DEMO = 1 << 20,
};

struct settings {
    const char *config;
    struct log_options log;
    const char *listen;
    const char *tls_cert, *tls_key;
    bool is_behind_tls_proxy;
    struct access_options access;
    const char *data;
    struct texts shards;
    struct mysql_options mysql;
    struct ring_options ring;
    struct redis_options redis;
    int64_t driver_ttl_ms;
    int64_t offer_timeout_ms;
    int64_t overload_delay_ms;
    int64_t open_trips_max;
    int64_t search_timeout_ms;
    int64_t silent_driver_timeout_ms;
    const char *default_category;
    double city_speed_kmh;
    double detour;
    const char *osrm;
    int64_t osrm_timeout_ms;
    struct balance_options balance; /* Without its speed and its seed. */
    const char *currency;
    struct texts fares;
    struct trigger_options triggers;
    struct console_options console;
    struct show_options show;
    struct load_options load;
    struct study_options sim; /* Without what it shares with other commands. */
    int64_t clock_tolerance_ms;
    const char *buckets;
    const char *to_shard;
    struct texts drains;
    const char *to;
    const char *follower;
    const char *at;
    struct kafka_options kafka;
    const char *metrics_listen;
    const char *group;
    struct aws_options aws;
    struct opensearch_options opensearch;
    struct s3_options s3;
    int64_t archive_interval_ms;
    const char *terms[TERM_COUNT]; /* Without the limit and the cursor. */
    int64_t limit;
    bool all;
    const char *cursor;
    struct {
        const char *role, *subject, *category;
        int64_t ttl_ms;
    } mint;
    struct texts operands; /* The arguments that are not flags. */

    struct arena arena; /* Holds the text. */
};

enum setting_kind {
    SETTING_TEXT,     /* const char * */
    SETTING_FILE,     /* const char *: the first line of the file that is named. */
    SETTING_TEXTS,    /* struct texts: each mention adds one. */
    SETTING_SWITCH,   /* bool */
    SETTING_COUNT,    /* int64_t */
    SETTING_NUMBER,   /* double */
    SETTING_DURATION, /* int64_t, in milliseconds */
};

struct setting {
    const char *name;
    unsigned commands;
    enum setting_kind kind;
    size_t offset;
    const char *placeholder;
    const char *fallback; /* The default, as a user would write it, or NULL. */
    const char *help;
    double min, max; /* Unchecked if both are 0. */
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* Each row that one of `mask`'s commands takes. */
#define SETTING_EACH(row, mask)                                                                    \
    for (const struct setting *row = setting_table; /* NOLINT(bugprone-macro-parentheses) */       \
         (row) < setting_table + setting_count; (row)++)                                           \
        if (((row)->commands & (mask)) != 0)

/* "driver-ttl" gives HAILER_DRIVER_TTL. */
struct variable_name {
    char text[64];
};
struct variable_name setting_variable(const struct setting *setting);

/* Flags win over variables, variables over the config file, and that over the defaults. Call
 * settings_fini() whatever this returns. */
enum err settings_read(struct settings *settings, enum command command, int argc, char **argv,
                       struct diag *diag);
void settings_fini(struct settings *settings);

/* Warns of each HAILER_* variable that is nearly a setting's. Others may be anybody's: Kubernetes
 * sets HAILER_PORT, say. */
void settings_check_variables(void);

/* The store that --data or --shard names. */
struct store_options settings_store(const struct settings *settings);
