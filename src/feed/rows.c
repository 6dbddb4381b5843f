#include "feed/rows.h"

enum err read_trip_at(struct reader *reader, struct trip_id id, const struct trip_status *status,
                      struct trip *out)
{
    struct trip_name name;
    struct cell cell;
    *out = (struct trip){.id = id, .status = *status};
    enum err err = read_latest(reader, trip_id_format(id, &name), COLUMN_REQUEST, &cell);
    if (err == ERR_NOT_FOUND)
        return FAIL(reader->diag, ERR_CORRUPT, "%s: the request cell is missing", name.text);
    return err != OK ? err : trip_request_parse(&cell, reader->arena, &out->request, reader->diag);
}

static enum err read_passes(struct reader *reader, struct slice row, struct trip *trip)
{
    struct cells cells;
    TRY(read_history(reader, (struct cell_key){row, COLUMN_STATUS, 1}, &cells));
    for (size_t i = 0; i < cells.len; i++) {
        struct trip_status status;
        TRY(trip_status_parse(&cells.items[i], reader->arena, &status, reader->diag));
        trip_advance(trip, &status, reader->arena);
    }
    return OK;
}

enum err read_trip(struct reader *reader, struct trip_id id, struct trip *out)
{
    struct trip_name name;
    struct slice row = trip_id_format(id, &name);
    struct cell cell;
    struct trip_status status;
    enum err err = read_latest(reader, row, COLUMN_STATUS, &cell);
    if (err != OK)
        return err == ERR_NOT_FOUND ? FAIL(reader->diag, err, "no such trip") : err;
    TRY(trip_status_parse(&cell, reader->arena, &status, reader->diag));
    TRY(read_trip_at(reader, id, &status, out));

    if (trip_status_follows_passes(&status))
        TRY(read_passes(reader, row, out));
    else
        trip_advance(out, &status, reader->arena);

    if (status.state != TRIP_IN_TRANSIT)
        return OK;
    err = read_latest(reader, row, COLUMN_ROUTE, &cell);
    if (err == OK)
        out->route_pieces = (uint32_t)cell.key.ref;
    return err == ERR_NOT_FOUND ? OK : err;
}
