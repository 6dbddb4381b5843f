#include "cli/settings.h"

#define AT(member) offsetof(struct settings, member)
#define DAY_MS 86400e3

enum { ON_MYSQL = SERVE | AUDIT | MOVE | PRUNE | COPY | FORGET };

/* clang-format off */
const struct setting setting_table[] = {
    {"config", ON_MYSQL | LOAD | SIM | BACKUP | RING, SETTING_TEXT, AT(config), "FILE", NULL,
     "A file of settings, as `name = value` lines.", 0, 0},
    {"listen", SERVE, SETTING_TEXT, AT(listen), "HOST:PORT", "127.0.0.1:8080",
     "Where to serve HTTP, gRPC and WebSocket. Loopback only; port 0 takes any.", 0, 0},
    {"data", SERVE | AUDIT | COPY | BACKUP, SETTING_TEXT, AT(data), "DIR", "./hailer-data",
     "The folder of the SQLite store. A server or an audit uses it when there is no --shard.", 0, 0},
    {"shard", ON_MYSQL, SETTING_TEXTS, AT(shards), "URL", NULL,
     "mysql://USER:PASSWORD@HOST:PORT/DB, once for each shard, in any order. List a shard's "
     "replicas after its primary, with commas.", 0, 0},
    {"mysql-password", ON_MYSQL, SETTING_TEXT, AT(mysql.password), "TEXT", NULL,
     "The password of shards whose URL has none. Other users can see a flag, so prefer the "
     "variable or the file.", 0, 0},
    {"mysql-tls", ON_MYSQL, SETTING_TEXT, AT(mysql.tls), "MODE", "auto",
     "on: TLS with a verified certificate. off: plain text. auto: on, except to a loopback address "
     "when there is no --mysql-ca.", 0, 0},
    {"mysql-ca", ON_MYSQL, SETTING_TEXT, AT(mysql.ca_file), "FILE", NULL,
     "The certificates to trust for MySQL, instead of the system's.", 0, 0},
    {"ring-listen", SERVE, SETTING_TEXT, AT(ring.listen), "HOST:PORT", NULL,
     "Makes this node one of a ring: the address, for TCP and UDP, at which the others reach it.",
     0, 0},
    {"join", SERVE, SETTING_TEXTS, AT(ring.joins), "HOST:PORT", NULL,
     "Another node's --ring-listen, or a name for several. Repeat it for each; one that answers is "
     "enough, and this node's own may be among them.", 0, 0},
    {"ring-secret", SERVE, SETTING_TEXT, AT(ring.secret), "TEXT", NULL,
     "The key of all traffic between nodes, of at least 32 bytes. Without one the ring stays on "
     "loopback. Other users can see a flag, so prefer the variable or the file.", 0, 0},
    {"ring-secret-file", SERVE, SETTING_FILE, AT(ring.secret), "FILE", NULL,
     "A file whose first line is that key.", 0, 0},
    {"redis", SERVE, SETTING_TEXT, AT(redis.url), "URL", NULL,
     "redis://[USER:PASSWORD@]HOST:PORT[/DB], or rediss:// for TLS: a Redis or Valkey, single or "
     "Cluster, to copy drivers to and to start warm from.", 0, 0},
    {"redis-password", SERVE, SETTING_TEXT, AT(redis.password), "TEXT", NULL,
     "Its password. Other users can see a flag, so prefer the variable or the file.", 0, 0},
    {"redis-ca", SERVE, SETTING_TEXT, AT(redis.ca_file), "FILE", NULL,
     "The certificates to trust for Redis, instead of the system's.", 0, 0},
    {"redis-prefix", SERVE, SETTING_TEXT, AT(redis.prefix), "TEXT", NULL,
     "What its keys start with. By default that is hailer: and the store's id.", 0, 0},
    {"driver-ttl", SERVE, SETTING_DURATION, AT(driver_ttl_ms), "TIME", "10s",
     "How long a ping keeps a driver on the map. Longer rides out tunnels, but offers more trips "
     "to phones that are gone.", 1, DAY_MS},
    {"offer-timeout", SERVE | SIM, SETTING_DURATION, AT(offer_timeout_ms), "TIME", "10s",
     "How long a driver has to answer an offer. The rider waits all of it if the driver does not.",
     1, DAY_MS},
    {"search-timeout", SERVE | SIM, SETTING_DURATION, AT(search_timeout_ms), "TIME", "300s",
     "How long to look for a driver before a trip is UNFULFILLED.", 1, DAY_MS},
    {"silent-driver-timeout", SERVE, SETTING_DURATION, AT(silent_driver_timeout_ms), "TIME", "120s",
     "How long a driver may send nothing before pickup, until the trip is dispatched again.",
     1, DAY_MS},
    {"default-category", SERVE, SETTING_TEXT, AT(default_category), "NAME", "UBER_X",
     "The vehicle category of drivers and bookings that name none.", 0, 0},
    {"city-speed", SERVE, SETTING_NUMBER, AT(city_speed_kmh), "KM/H", "30",
     "The speed on the road for ETAs, until an area's own is learned. It also sets how far away a "
     "driver may be.", 1, 200},
    {"detour", SERVE, SETTING_NUMBER, AT(detour), "FACTOR", "1.3",
     "Road distance over straight distance, for ETAs.", 1, 5},
    {"osrm", SERVE, SETTING_TEXT, AT(osrm), "URL", NULL,
     "An OSRM server whose driving times rank the nearest drivers, as in http://127.0.0.1:5000.",
     0, 0},
    {"osrm-timeout", SERVE, SETTING_DURATION, AT(osrm_timeout_ms), "TIME", "250ms",
     "How long to wait for OSRM before the built-in estimate is used. Riders wait with it.",
     1, 60e3},
    {"wait-worth", SERVE | SIM, SETTING_NUMBER, AT(balance.wait_worth), "FACTOR", "5",
     "The seconds of empty driving that one second less of a rider's wait is worth. More sends "
     "idle drivers more hints and longer ones; 0 sends none.", 0, 1000},
    {"hint-interval", SERVE | SIM, SETTING_DURATION, AT(balance.interval_ms), "TIME", "60s",
     "The time between plans of where idle drivers should wait. Less cuts waits a little, for more "
     "empty driving.", 100, 3600e3},
    {"currency", SERVE, SETTING_TEXT, AT(currency), "CODE", "USD",
     "The currency of fares.", 0, 0},
    {"fare", SERVE, SETTING_TEXTS, AT(fares), "CATEGORY=BASE,PER_KM,PER_MINUTE", "*=250,120,30",
     "A category's rates, in minor units. Repeat it for each; * stands for all others.", 0, 0},
    {"index", SERVE, SETTING_TEXTS, AT(triggers.indexes), "NAME=COLUMN:PATH[,PATH...]", NULL,
     "An index of a column's latest cells, by values in their JSON. Repeat it for each.", 0, 0},
    {"webhook", SERVE, SETTING_TEXT, AT(triggers.webhook), "URL", NULL,
     "Where to post each step of each trip.", 0, 0},
    {"cell-webhook", SERVE, SETTING_TEXTS, AT(triggers.cell_webhooks), "COLUMN=URL", NULL,
     "Where to post each cell of a column. Repeat it for each.", 0, 0},
    {"payment-webhook", SERVE, SETTING_TEXT, AT(triggers.payment_webhook), "URL", NULL,
     "Where to post each fare. A trip is BILLED only once this has answered 2xx.", 0, 0},
    {"webhook-secret", SERVE, SETTING_TEXT, AT(triggers.secret), "TEXT", NULL,
     "The key that signs webhooks. Other users can see a flag, so prefer the variable or the file.",
     0, 0},
    {"webhook-concurrency", SERVE, SETTING_COUNT, AT(triggers.webhook_window), "N", "1",
     "Posts under way at once, per webhook and shard. More is faster, but only 1 keeps their order.",
     1, 64},
    {"trigger-patience", SERVE, SETTING_DURATION, AT(triggers.patience_ms), "TIME", "2m",
     "How long a webhook may keep failing on one cell before that cell is set aside. Until then it "
     "holds up those behind it.", 1, DAY_MS},

    {"url", LOAD | RING, SETTING_TEXT, AT(load.url), "URL", "http://127.0.0.1:8080",
     "The server to call.", 0, 0},
    {"trips", LOAD | SIM, SETTING_TEXT, AT(load.trips), "FILE", NULL,
     "A CSV file of trips or GPS traces to replay, instead of generated cities.", 0, 0},
    {"columns", LOAD | SIM, SETTING_TEXT, AT(load.columns), "MAP", NULL,
     "The file's own column names, as in pickup_time=Begin,pickup_lat=Y1.", 0, 0},
    {"date-order", LOAD | SIM, SETTING_TEXT, AT(load.date_order), "ORDER", NULL,
     "dmy or mdy, for a file whose dates could be read either way.", 0, 0},
    {"inspect", LOAD, SETTING_SWITCH, AT(load.inspect), NULL, NULL,
     "Only read the file, and print what it holds. Needs no server.", 0, 0},
    {"drivers", LOAD, SETTING_COUNT, AT(load.drivers), "N", "1000",
     "The size of the fleet.", 1, 20e6},
    {"speedup", LOAD, SETTING_NUMBER, AT(load.speedup), "FACTOR", "60",
     "How many times faster than life the file is replayed and trips are driven.", 0.1, 100000},
    {"cities", LOAD, SETTING_COUNT, AT(load.cities), "N", "1",
     "How many cities to generate.", 1, 10000},
    {"rate", LOAD, SETTING_NUMBER, AT(load.rate), "N", "10",
     "Ride requests a second in generated cities; 0 sends only pings.", 0, 1e6},
    {"duration", LOAD, SETTING_DURATION, AT(load.duration_ms), "TIME", "30s",
     "How long riders keep coming in generated cities.", 1, 30 * DAY_MS},
    {"ping-interval", LOAD, SETTING_DURATION, AT(load.ping_interval_ms), "TIME", "4s",
     "The time between a driver's pings.", 10, 3600e3},
    {"patience", LOAD, SETTING_DURATION, AT(load.patience_ms), "TIME", "330s",
     "How long to wait for trips that make no progress.", 100, 30 * DAY_MS},
    {"seed", LOAD | SIM, SETTING_COUNT, AT(load.seed), "N", "1",
     "Picks the cities, the riders and where drivers start.", 0, 0},
    {"json", LOAD | SIM | RING, SETTING_SWITCH, AT(load.json), NULL, NULL,
     "Print one JSON object.", 0, 0},

    {"at", RING, SETTING_TEXT, AT(at), "LAT,LNG", NULL,
     "Also say who owns this point.", 0, 0},

    {"drivers", SIM, SETTING_TEXT, AT(sim.fleets), "LIST", "1000",
     "The size of the fleet, or sizes to sweep: 1500,2000,2600 or FROM:TO:STEP.", 0, 0},
    {"policy", SIM, SETTING_TEXT, AT(sim.policy), "NAME", "hailer",
     "hailer: as the server dispatches. nearest: the oldest request takes the nearest free driver, "
     "and there are no hints.", 0, 0},
    {"compare", SIM, SETTING_SWITCH, AT(sim.compare), NULL, NULL,
     "Run both policies.", 0, 0},
    {"report", SIM, SETTING_TEXT, AT(sim.report), "FILE", NULL,
     "Run both policies, and write an HTML page with charts and a map.", 0, 0},
    {"accept-rate", SIM, SETTING_NUMBER, AT(sim.accept_share), "SHARE", "1",
     "The share of offers that drivers accept. The rest time out.", 0, 1},
    {"follow-rate", SIM, SETTING_NUMBER, AT(sim.follow_share), "SHARE", "1",
     "The share of drivers who follow hints. The rest ignore them all.", 0, 1},
    {"max-eta", SIM, SETTING_DURATION, AT(sim.max_eta_ms), "TIME", "600s",
     "The longest drive to a pickup that riders accept.", 1000, 7200e3},
    {"target-wait", SIM, SETTING_DURATION, AT(sim.target_wait_ms), "TIME", "5m",
     "The wait that counts as in time. A sweep names the smallest fleet that is in time for 90% of "
     "riders.", 1000, DAY_MS},
    {"rate", SIM, SETTING_NUMBER, AT(sim.rate), "N", "1",
     "Ride requests a second in the generated city, which is sized to match.", 0.0001, 1000},
    {"duration", SIM, SETTING_DURATION, AT(sim.duration_ms), "TIME", "2h",
     "How long riders keep coming in the generated city.", 1000, 30 * DAY_MS},

    {"clock-tolerance", AUDIT, SETTING_DURATION, AT(clock_tolerance_ms), "TIME", "1s",
     "How far apart the servers' clocks may be. Across shards, an overlap that is over and was "
     "shorter than this goes unseen; with less than the true skew, false ones are reported.",
     0, DAY_MS},
    {"follower", FORGET, SETTING_TEXT, AT(follower), "NAME", NULL,
     "The follower of a removed index or webhook, as `hailer store prune` names it.", 0, 0},
    {"buckets", MOVE, SETTING_TEXT, AT(buckets), "LIST", NULL,
     "The buckets to move, as in 0-99,512. Needs --to-shard.", 0, 0},
    {"drain", MOVE, SETTING_TEXTS, AT(drains), "N", NULL,
     "A shard to empty, by its number. Repeat it for each shard that is to have no buckets.", 0, 0},
    {"to-shard", MOVE, SETTING_TEXT, AT(to_shard), "N", NULL,
     "The shard that takes those buckets. Without it, a drain fills the emptiest shards.", 0, 0},
    {"to", BACKUP, SETTING_TEXT, AT(to), "DIR", NULL,
     "The folder to make. It must be absent or empty.", 0, 0},
};
/* clang-format on */

const size_t setting_count = ARRAY_LEN(setting_table);

struct store_options settings_store(const struct settings *settings)
{
    return (struct store_options){settings->data, settings->shards.items, settings->shards.len,
                                  settings->mysql};
}
