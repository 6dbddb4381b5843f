/* A config file, and the small languages inside its values. Nothing that it names is reached. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/settings.h"
#include "cluster/redis_url.h"
#include "fuzz.h"
#include "store/mysql/url.h"

static char path[32];

/* A setting may name a file to read. Whichever it names, it gets the input. */
FILE *open_input(const char *name, const char *mode) __asm__("__wrap_fopen");
FILE *open_file(const char *name, const char *mode) __asm__("__real_fopen");
static bool is_reading;

FILE *open_input(const char *name, const char *mode)
{
    return open_file(is_reading ? path : name, mode);
}

static void write_config(struct slice text)
{
    static int file;
    if (path[0] == '\0') {
        file = memfd_create("config", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    ASSERT(ftruncate(file, 0) == 0);
    ASSERT(pwrite(file, text.data, text.len, 0) == (ssize_t)text.len);
}

static void check_ranges(const struct settings *settings)
{
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        const void *field = (const char *)settings + row->offset;
        if (row->max == 0 || row->fallback == NULL)
            continue;
        double value =
            row->kind == SETTING_NUMBER ? *(const double *)field : (double)*(const int64_t *)field;
        ASSERT(value >= row->min && value <= row->max);
    }
}

static void read_rules(const struct settings *settings, struct diag *diag)
{
    struct tariff tariff;
    struct triggers triggers;
    tariff_init(&tariff, slice_of(settings->currency), diag);
    for (size_t i = 0; i < settings->fares.len; i++)
        tariff_add_rate(&tariff, slice_of(settings->fares.items[i]), diag);
    triggers_init(&triggers, &settings->triggers, &tariff, diag);
    triggers_fini(&triggers);
    tariff_fini(&tariff);
}

static void read_addresses(struct settings *settings, struct diag *diag)
{
    struct redis_url redis;
    if (settings->redis.url != NULL)
        redis_url_parse(settings->redis.url, &settings->arena, &redis, diag);
    struct mysql_url mysql;
    for (size_t i = 0; i < settings->shards.len; i++)
        mysql_url_parse(settings->shards.items[i], &mysql, diag);
}

FUZZ(input)
{
    struct settings settings;
    struct diag diag;
    write_config(input);
    is_reading = true;
    enum err err = settings_read(&settings, SERVE, 2, (char *[]){"--config", path}, &diag);
    is_reading = false;
    if (err == OK) {
        check_ranges(&settings);
        read_rules(&settings, &diag);
        read_addresses(&settings, &diag);
    }
    settings_fini(&settings);
}
