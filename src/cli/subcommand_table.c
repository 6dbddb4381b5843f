#include "cli/commands.h"
#include "cli/subcommands.h"

#define TWO_SHARDS "--shard mysql://hailer@db0/hailer --shard mysql://hailer@db1/hailer"

const struct group groups[] = {
    {"trips", "List, show and search trips.", NULL},
    {"store", "Back up, copy, reshard and restore a store.", NULL},
    {"sink", "Take cells from Kafka to a search index or an archive.", NULL},
    {0},
};

/* clang-format off */
const struct subcommand subcommands[] = {
    {"serve", command_serve, SERVE, "",
     "Run the dispatch server.",
     {{"One node, with its store in a folder", "--listen 127.0.0.1:8080 --data ./hailer-data"},
      {"A node of a ring, on MySQL",
       "--shard mysql://hailer@db0/hailer --ring-listen 127.0.0.1:7001 --join 127.0.0.1:7000"},
      {"With the settings in a file", "--config /etc/hailer/hailer.conf"}}},

    {"sim", command_sim, SIM, "",
     "Replay trips in virtual time, to see how long riders would wait.",
     {{"Compare the policies in a generated city", "--drivers 800 --compare"},
      {"Size a fleet for your own trips",
       "--trips morning.csv --drivers 1500,2000,2600 --report morning.html"}}},

    {"load", command_load, LOAD, "",
     "Play drivers and riders against a running server.",
     {{"A generated city, for a minute", "--drivers 5000 --rate 20 --duration 1m"},
      {"Your own trips, faster than life", "--trips morning.csv --drivers 2000 --speedup 100"}}},

    {"trips search", command_trips_search, TRIPS_SEARCH, "",
     "Search trips in OpenSearch, also by place and address.",
     {{"By the words of an address", "--opensearch http://localhost:9200 --address 'market street'"},
      {"Picked up near a point",
       "--opensearch http://localhost:9200 --latitude 40.758 --longitude -73.985 --place pickup"}}},

    {"ring", command_ring, RING, "",
     "Show the members of a ring, and who owns a point.",
     {{"Ask a node who owns Times Square", "--url http://127.0.0.1:8080 --at 40.758,-73.985"}}},

    {"token", command_token, TOKEN, "",
     "Make a token for a rider, a driver or a service.",
     {{"For your own back end", "--secret-file secret --role service --sub billing --ttl 24h"},
      {"For a driver's shift",
       "--secret-file secret --role driver --sub d1 --vehicle-category UBER_XL --ttl 12h"}}},

    {"audit", command_audit, AUDIT, "",
     "Check a store for double bookings, illegal steps and double bills.",
     {{"An SQLite store, also while it is served", "--data ./hailer-data"},
      {"MySQL shards", TWO_SHARDS}}},

    {"store backup", command_backup, BACKUP, "",
     "Copy an SQLite store, also while it is served.",
     {{"Into a new folder", "--data ./hailer-data --to /backups/monday"}}},

    {"store copy", command_copy, COPY, "",
     "Take an SQLite store to empty MySQL shards.",
     {{"From a folder to two shards", "--data ./hailer-data " TWO_SHARDS}}},

    {"store move", command_move, MOVE, "",
     "Move buckets between live shards; by default, even them out.",
     {{"Give a new shard its share", TWO_SHARDS},
      {"Empty shard 1", "--drain 1 " TWO_SHARDS}}},

    {"store prune", command_prune, PRUNE, "",
     "Erase the cells that moves have left behind.",
     {{"After a move", TWO_SHARDS}}},

    {"store forget", command_forget, FORGET, "",
     "Delete what a removed index or webhook has left in the shards.",
     {{"An index that `hailer store prune` has named", "--follower index-0729b85c " TWO_SHARDS}}},

    {"store restore", command_restore, RESTORE, "",
     "Rebuild a store from its archive in S3.",
     {{"Into a new folder", "--s3 s3://my-bucket/cells --data ./restored"}}},

    {"relay", command_relay, RELAY, "",
     "Publish every cell to Kafka.",
     {{"From MySQL shards", "--kafka localhost:9092 " TWO_SHARDS}}},

    {"sink opensearch", command_sink_opensearch, SINK_OPENSEARCH, "",
     "Keep a search index of trips, from Kafka.",
     {{"Fill the index hailer-trips", "--kafka localhost:9092 --opensearch http://localhost:9200"}}},

    {"sink s3", command_sink_s3, SINK_S3, "",
     "Archive every cell in S3, from Kafka.",
     {{"Under a prefix of a bucket", "--kafka localhost:9092 --s3 s3://my-bucket/cells"}}},

    {"settings", command_settings, 0, "",
     "Print every setting, as Markdown.",
     {{"Find a flag's variable", "| grep driver-ttl"}}},

    {0},
};
/* clang-format on */
