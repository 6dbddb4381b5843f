#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/help.h"

enum { EXIT_USAGE = 2 };

static enum err command_load(const struct settings *settings, struct diag *diag)
{
    return load_run(&settings->load, diag);
}

static enum err command_sim(const struct settings *settings, struct diag *diag)
{
    struct study_options options = settings->sim;
    options.offer_timeout_ms = settings->offer_timeout_ms;
    options.search_timeout_ms = settings->search_timeout_ms;
    options.balance = settings->balance;
    options.trips = settings->load.trips;
    options.hints = (struct trip_file_hints){settings->load.columns, settings->load.date_order};
    options.seed = settings->load.seed;
    options.json = settings->load.json;
    return study_run(&options, diag);
}

static const struct subcommand {
    const char *name;
    enum command command;
    enum err (*run)(const struct settings *settings, struct diag *diag);
    const char *summary;
    const char *example;
} subcommands[] = {
    {"serve", SERVE, command_serve, "Run the dispatch server.",
     "--listen 127.0.0.1:8080 --data ./hailer-data"},
    {"sim", SIM, command_sim, "Replay trips in virtual time, to see how long riders would wait.",
     "--trips morning.csv --drivers 1500,2000,2600 --report morning.html"},
    {"load", LOAD, command_load, "Play drivers and riders against a running server.",
     "--trips morning.csv --drivers 2000 --speedup 100"},
    {"audit", AUDIT, command_audit,
     "Check a store for double bookings, illegal steps and double bills.", "--data ./hailer-data"},
    {"ring", RING, command_ring, "Show the members of a ring, and who owns a point.",
     "--url http://127.0.0.1:8080 --at 40.758,-73.985"},
    {"store backup", BACKUP, command_backup, "Copy an SQLite store, also while it is served.",
     "--data ./hailer-data --to /backups/monday"},
    {"store copy", COPY, command_copy, "Take an SQLite store to empty MySQL shards.",
     "--data ./hailer-data --shard mysql://hailer@db0/hailer"},
    {"store move", MOVE, command_move,
     "Move buckets between live shards; by default, even the shards out.",
     "--shard mysql://hailer@db0/hailer --shard mysql://hailer@db1/hailer"},
    {"store prune", PRUNE, command_prune, "Erase the cells that moves have left behind.",
     "--shard mysql://hailer@db0/hailer --shard mysql://hailer@db1/hailer"},
    {"store forget", FORGET, command_forget,
     "Delete what a removed index or webhook has left in the shards.",
     "--follower index-0729b85c --shard mysql://hailer@db0/hailer"},
    {"store restore", RESTORE, command_restore, "Rebuild a store from its archive in S3.",
     "--s3 s3://my-bucket/cells --data ./restored"},
    {"relay", RELAY, command_relay, "Publish every cell to Kafka.",
     "--shard mysql://hailer@db0/hailer --kafka localhost:9092"},
    {"sink opensearch", SINK_OPENSEARCH, command_sink_opensearch,
     "Keep a search index of trips, from Kafka.",
     "--kafka localhost:9092 --opensearch http://localhost:9200"},
    {"sink s3", SINK_S3, command_sink_s3, "Archive every cell in S3, from Kafka.",
     "--kafka localhost:9092 --s3 s3://my-bucket/cells"},
    {"trips search", TRIPS_SEARCH, command_trips_search, "Search trips in OpenSearch.",
     "--opensearch http://localhost:9200 --address 'market street'"},
};

static void print_commands(FILE *to, const char *prefix)
{
    for (size_t i = 0; i < ARRAY_LEN(subcommands); i++)
        if (strncmp(subcommands[i].name, prefix, strlen(prefix)) == 0)
            fprintf(to, "  %-15s %s\n", subcommands[i].name, subcommands[i].summary);
}

static bool is_group(const char *word)
{
    return strcmp(word, "store") == 0 || strcmp(word, "sink") == 0 || strcmp(word, "trips") == 0;
}

static void print_group_usage(FILE *to, const char *group)
{
    fprintf(to, "Usage: hailer %s COMMAND [FLAGS]\n\n", group);
    print_commands(to, group);
    fprintf(to, "\n`hailer %s COMMAND --help` lists a command's flags.\n", group);
}

static void print_usage(FILE *to, const char *group)
{
    if (group != NULL) {
        print_group_usage(to, group);
        return;
    }
    fputs("Hailer is a real-time dispatch server for ride-hailing and taxi fleets.\n\n"
          "Usage: hailer COMMAND [FLAGS]\n\n",
          to);
    print_commands(to, "");
    fputs(
        "  settings        Print every setting, as Markdown.\n\n"
        "`hailer COMMAND --help` lists a command's flags; `hailer --version` names the release.\n",
        to);
}

static void print_help(const struct subcommand *subcommand)
{
    printf("%s\n\nUsage: hailer %s [FLAGS]\n\n", subcommand->summary, subcommand->name);
    help_print_flags(subcommand->command);
    printf("\nEach flag is also a variable: --some-flag is HAILER_SOME_FLAG.\n\n"
           "Example: hailer %s %s\n",
           subcommand->name, subcommand->example);
}

static void print_settings(void)
{
    for (size_t i = 0; i < ARRAY_LEN(subcommands); i++) {
        printf("%s## hailer %s\n\n", i > 0 ? "\n" : "", subcommands[i].name);
        help_print_table(subcommands[i].command);
    }
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static void prepare_process(void)
{
    /* A closed socket and a full quota are errors to handle, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(S_IRWXG | S_IRWXO); /* The store holds where people went. */

    struct rlimit files; /* The usual soft limit would stop us at a thousand phones. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static int run(const struct subcommand *subcommand, int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        if (asks_for_help(argv[i])) {
            print_help(subcommand);
            return EXIT_SUCCESS;
        }
    }
    prepare_process();

    struct settings settings;
    struct diag diag;
    enum err err = settings_read(&settings, subcommand->command, argc, argv, &diag);
    if (err == OK)
        err = subcommand->run(&settings, &diag);
    settings_fini(&settings);
    if (err == OK)
        return EXIT_SUCCESS;

    fflush(stdout);
    fprintf(stderr, "hailer %s: %s\n", subcommand->name, diag.text);
    if (err != ERR_INVALID)
        return EXIT_FAILURE;
    fprintf(stderr, "See `hailer %s --help`.\n", subcommand->name);
    return EXIT_USAGE;
}

/* How many of the arguments spell the subcommand's name, or 0 if they do not. */
static int match(const struct subcommand *subcommand, int argc, char **argv)
{
    int words = 0;
    for (struct slice rest = slice_of(subcommand->name); rest.len > 0; words++)
        if (words == argc || !slice_eq(slice_cut(&rest, ' '), slice_of(argv[words])))
            return 0;
    return words;
}

/* For when no subcommand is named. `name` stands in its place, and is NULL if nothing does. */
static int explain(const char *group, const char *name)
{
    if (name != NULL && (asks_for_help(name) || strcmp(name, "help") == 0)) {
        print_usage(stdout, group);
        return EXIT_SUCCESS;
    }
    if (name != NULL)
        fprintf(stderr, "hailer: no such command: %s\n\n", name);
    print_usage(stderr, group);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < ARRAY_LEN(subcommands); i++) {
        int words = match(&subcommands[i], argc - 1, argv + 1);
        if (words > 0)
            return run(&subcommands[i], argc - 1 - words, argv + 1 + words);
    }
    const char *name = argc > 1 ? argv[1] : "";
    if (is_group(name))
        return explain(name, argv[2]);
    if (strcmp(name, "settings") == 0)
        print_settings();
    else if (strcmp(name, "--version") == 0)
        puts("hailer " HAILER_VERSION);
    else
        return explain(NULL, argv[1]);
    return EXIT_SUCCESS;
}
