#include "sim/trip_header.h"

#include <ctype.h>

#include "sim/sheet.h"

enum { TITLE_ROWS_MAX = 50, NAME_LEN_MAX = 64 };

const char *const column_names[COLUMN_COUNT] = {
    [COLUMN_PICKUP_TIME] = "pickup_time", [COLUMN_DROPOFF_TIME] = "dropoff_time",
    [COLUMN_PICKUP_LAT] = "pickup_lat",   [COLUMN_PICKUP_LON] = "pickup_lon",
    [COLUMN_DROPOFF_LAT] = "dropoff_lat", [COLUMN_DROPOFF_LON] = "dropoff_lon",
    [COLUMN_POLYLINE] = "polyline",
};

/* A usual name is an end of the trip and then a quantity, as in Start_Lat, or one lone word. */
#define PICKUP                                                                                     \
    "pickup tpeppickup lpeppickup trippickup pickupcentroid start started tripstart startstation " \
    "origin from"
#define DROPOFF                                                                                    \
    "dropoff tpepdropoff lpepdropoff tripdropoff dropoffcentroid end ended tripend endstation "    \
    "stop destination dest to"
#define TIME "time datetime timestamp at"
#define LATITUDE "lat latitude"
#define LONGITUDE "lon lng long longitude"

static const struct {
    const char *ends, *quantities, *alone;
} spellings[COLUMN_COUNT] = {
    [COLUMN_PICKUP_TIME] = {PICKUP, TIME, "timestamp"},
    [COLUMN_PICKUP_LAT] = {PICKUP, LATITUDE, ""},
    [COLUMN_PICKUP_LON] = {PICKUP, LONGITUDE, ""},
    [COLUMN_DROPOFF_TIME] = {DROPOFF, TIME, ""},
    [COLUMN_DROPOFF_LAT] = {DROPOFF, LATITUDE, ""},
    [COLUMN_DROPOFF_LON] = {DROPOFF, LONGITUDE, ""},
    [COLUMN_POLYLINE] = {"", "", "polyline"},
};

struct search {
    struct slice renamed[COLUMN_COUNT];
    char separator;
    size_t rows_seen;
    /* The row most like a header so far, and what is wrong with it. */
    struct trip_header best;
    size_t best_found;
    enum err err;
    struct diag *diag;
};

static bool is_one_of(struct slice word, const char *words)
{
    for (struct slice rest = slice_of(words); rest.len > 0;)
        if (slice_eq(word, slice_cut(&rest, ' ')))
            return true;
    return false;
}

/* Case, spaces and punctuation do not count. */
static bool is_usual_name(struct slice name, enum column column)
{
    char letters[NAME_LEN_MAX];
    size_t len = 0;
    for (size_t i = 0; i < name.len && len < sizeof letters; i++)
        if (isalnum((unsigned char)name.data[i]))
            letters[len++] = (char)tolower((unsigned char)name.data[i]);

    for (size_t cut = 1; cut < len; cut++)
        if (is_one_of((struct slice){letters, cut}, spellings[column].ends) &&
            is_one_of((struct slice){letters + cut, len - cut}, spellings[column].quantities))
            return true;
    return is_one_of((struct slice){letters, len}, spellings[column].alone);
}

/* The first field from `start` on that names `column`. */
static size_t find_column(const struct search *search, const struct sheet_row *row,
                          enum column column, size_t start)
{
    struct slice renamed = search->renamed[column];
    for (size_t i = start; i < row->count; i++)
        if (renamed.len > 0 ? slice_eq_nocase(row->fields[i], renamed)
                            : is_usual_name(row->fields[i], column))
            return i;
    return COLUMN_ABSENT;
}

static enum err check_column(const struct search *search, const struct sheet_row *row,
                             enum column column)
{
    const char *name = column_names[column];
    size_t place = search->best.place[column];
    if (place != COLUMN_ABSENT) {
        size_t rival = find_column(search, row, column, place + 1);
        if (rival == COLUMN_ABSENT)
            return OK;
        return FAIL(search->diag, ERR_INVALID,
                    "line %zu: both \"%.*s\" and \"%.*s\" could be %s; choose with --columns "
                    "%s=NAME",
                    row->line, SLICE_ARG(row->fields[place]), SLICE_ARG(row->fields[rival]), name,
                    name);
    }
    if (search->renamed[column].len > 0)
        return FAIL(search->diag, ERR_INVALID, "line %zu: the header has no column \"%.*s\"",
                    row->line, SLICE_ARG(search->renamed[column]));
    if (column <= (search->best.has_traces ? COLUMN_PICKUP_TIME : COLUMN_DROPOFF_LON))
        return FAIL(search->diag, ERR_INVALID,
                    "line %zu: the header has no %s column; name it with --columns %s=NAME",
                    row->line, name, name);
    return OK;
}

static bool consider_row(void *context, const struct sheet_row *row)
{
    struct search *search = context;
    struct trip_header header = {search->separator, row->line, .width = row->count};
    size_t found = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        header.place[column] = find_column(search, row, column, 0);
        found += header.place[column] != COLUMN_ABSENT;
    }
    header.has_traces = header.place[COLUMN_POLYLINE] != COLUMN_ABSENT &&
                        header.place[COLUMN_PICKUP_LAT] == COLUMN_ABSENT;

    if (found > search->best_found) {
        search->best = header;
        search->best_found = found;
        search->err = OK;
        for (enum column column = 0; column < COLUMN_COUNT && search->err == OK; column++)
            search->err = check_column(search, row, column);
    }
    return search->err != OK && ++search->rows_seen <= TITLE_ROWS_MAX;
}

static enum err read_renames(struct slice renames, struct slice *renamed, struct diag *diag)
{
    while (renames.len > 0) {
        struct slice pair = slice_cut(&renames, ',');
        struct slice theirs = pair;
        struct slice ours = slice_trim(slice_cut(&theirs, '='));
        enum column column = 0;
        while (column < COLUMN_COUNT && !slice_eq_nocase(ours, slice_of(column_names[column])))
            column++;
        if (column == COLUMN_COUNT || theirs.len == 0)
            return FAIL(
                diag, ERR_INVALID,
                "--columns \"%.*s\": expected COLUMN=NAME, where COLUMN is pickup_time, "
                "pickup_lat, pickup_lon, dropoff_time, dropoff_lat, dropoff_lon or polyline",
                SLICE_ARG(pair));
        renamed[column] = slice_trim(theirs);
    }
    return OK;
}

enum err trip_header_find(struct slice text, struct slice renames, struct trip_header *out,
                          struct diag *diag)
{
    struct search search = {.diag = diag};
    TRY(read_renames(renames, search.renamed, diag));
    search.err =
        FAIL(diag, ERR_INVALID,
             "no header with pickup_time, pickup_lat, pickup_lon, dropoff_lat and "
             "dropoff_lon; name the file's own columns with --columns pickup_time=NAME,...");

    /* The right separator is the one that yields a header. */
    for (const char *separator = ",;\t|"; *separator != '\0' && search.err != OK; separator++) {
        search.separator = *separator;
        search.rows_seen = 0;
        (void)sheet_read(text, *separator, consider_row, &search, NULL);
    }
    *out = search.best;
    return search.err;
}
