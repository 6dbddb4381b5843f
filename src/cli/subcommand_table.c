#include "cli/commands.h"
#include "cli/subcommands.h"

#define TWO_SHARDS "--shard mysql://hailer@db0/hailer --shard mysql://hailer@db1/hailer"
#define A_TRIP "trip_01a2f3c4-5d6e-7f80-9a1b-2c3d4e5f6a7b"

const struct group groups[] = {
    {"trips", "List, show and search trips.", "trips list"},
    {"cells", "Read the cells of a running server.", NULL},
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

    {"demo", command_demo, DEMO, "",
     "Show a simulated city in the console, on a store that is thrown away.",
     {{"A generated city", ""},
      {"Your own city", "--trips morning.csv"},
      {"A large fleet", "--drivers 100000 --rate 100"}}},

    {"sim", command_sim, SIM, "",
     "Replay trips in virtual time, to see how long riders would wait.",
     {{"Compare the policies in a generated city", "--drivers 800 --compare"},
      {"Size a fleet for your own trips",
       "--trips morning.csv --drivers 1500,2000,2600 --report morning.html"}}},

    {"load", command_load, LOAD, "",
     "Play drivers and riders against a running server.",
     {{"A generated city, for a minute", "--drivers 5000 --rate 20 --duration 1m"},
      {"Your own trips, faster than life", "--trips morning.csv --drivers 2000 --speedup 100"}}},

    {"trips list", command_trips_list, TRIPS_LIST, "",
     "List a running server's trips, newest first.",
     {{"One rider's", "--rider-uuid ada"},
      {"Those under way", "--state IN_TRANSIT"},
      {"All of a driver's in one day, for a script",
       "--driver-uuid d1 --created-from 2027-01-31 --created-to 2027-01-31 --all --json"}}},

    {"trips show", command_trips_show, TRIPS_SHOW, "TRIP",
     "Show one trip.",
     {{"By its id", A_TRIP}}},

    {"trips history", command_trips_history, TRIPS_SHOW, "TRIP",
     "Show each step of a trip.",
     {{"Who did what, and when", A_TRIP},
      {"With why each driver was chosen", A_TRIP " --json"}}},

    {"trips search", command_trips_search, TRIPS_SEARCH, "",
     "Search trips in OpenSearch, also by place and address.",
     {{"By the words of an address", "--opensearch http://localhost:9200 --address 'market street'"},
      {"Picked up near a point",
       "--opensearch http://localhost:9200 --latitude 40.758 --longitude -73.985 --place pickup"}}},

    {"cells get", command_cells_get, CELLS, "ROW [COLUMN [REF]]",
     "Show a row's latest cells, a column's latest, or one cell.",
     {{"Each column of a row", "ada"},
      {"The latest cell of a column", "ada profile"},
      {"An earlier one, as JSON", "ada profile 1 --json"}}},

    {"cells history", command_cells_history, CELLS, "ROW COLUMN",
     "List a column's cells, oldest first.",
     {{"Every claim on a driver", "d1 claim --all"}}},

    {"cells feed", command_cells_feed, CELLS_FEED, "SHARD",
     "List a shard's cells in the order of their commits.",
     {{"The first hundred", "0"},
      {"The rest, for a script", "0 --after 100 --all --json"}}},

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

    {"config", command_config, NO_SETTINGS, "",
     "Print a config file that explains each setting of the server.",
     {{"Start one of your own", "> hailer.conf"}}},

    {"completion", command_completion, NO_SETTINGS, "bash|zsh|fish",
     "Print the script that makes a shell complete commands and flags.",
     {{"For bash", "bash > ~/.local/share/bash-completion/completions/hailer"},
      {"For zsh, into a folder on $fpath", "zsh > ~/.zfunc/_hailer"},
      {"For fish", "fish > ~/.config/fish/completions/hailer.fish"}}},

    {"man", command_man, NO_SETTINGS, "",
     "Print the man page.",
     {{"Read it without installing it", "| man -l -"}}},

    {"settings", command_settings, NO_SETTINGS, "",
     "Print every setting, as Markdown.",
     {{"Find a flag's variable", "| grep driver-ttl"}}},

    {0},
};
/* clang-format on */
