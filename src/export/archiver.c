#include "export/archiver.h"

#include "export/archive.h"
#include "export/cell_line.h"

enum { BATCH_BYTES = 64 << 20, BATCH_DAYS = 64, DAY_MS = 86400000 };

struct day {
    int64_t first_at_ms;
    struct buf lines;
};

struct archiver {
    struct sink sink;
    struct s3 *s3;
    struct day days[BATCH_DAYS];
    size_t day_count, bytes;
    struct buf name, object;
};

static struct day *day_of(struct archiver *archiver, int64_t at_ms)
{
    for (size_t i = 0; i < archiver->day_count; i++)
        if (archiver->days[i].first_at_ms / DAY_MS == at_ms / DAY_MS)
            return &archiver->days[i];
    archiver->days[archiver->day_count] = (struct day){.first_at_ms = at_ms};
    return &archiver->days[archiver->day_count++];
}

static enum err take(struct sink *sink, const struct record *record, const struct cell *cell,
                     struct arena *arena, struct diag *diag)
{
    (void)record;
    (void)diag;
    struct archiver *archiver = CONTAINER_OF(sink, struct archiver, sink);
    struct buf *lines = &day_of(archiver, cell->created_at_ms)->lines;
    size_t before = lines->len;
    cell_line_put(lines, cell, arena);
    archiver->bytes += lines->len - before;
    sink->is_full = archiver->bytes >= BATCH_BYTES || archiver->day_count == BATCH_DAYS;
    return OK;
}

static enum err upload(struct archiver *archiver, const struct day *day, struct diag *diag)
{
    archiver->name.len = 0;
    archive_put_name(&archiver->name, day->first_at_ms, buf_slice(&day->lines));
    archive_pack(&archiver->object, buf_slice(&day->lines));
    return s3_put(archiver->s3, buf_slice(&archiver->name), buf_slice(&archiver->object), diag);
}

static void drop_first_day(struct archiver *archiver)
{
    archiver->bytes -= archiver->days[0].lines.len;
    buf_fini(&archiver->days[0].lines);
    memmove(archiver->days, archiver->days + 1, --archiver->day_count * sizeof *archiver->days);
}

static enum err flush(struct sink *sink, struct diag *diag)
{
    struct archiver *archiver = CONTAINER_OF(sink, struct archiver, sink);
    for (; archiver->day_count > 0; drop_first_day(archiver))
        TRY(upload(archiver, &archiver->days[0], diag));
    sink->is_full = false;
    return OK;
}

enum err archiver_run(struct s3 *s3, int64_t interval_ms, const struct sink_options *options,
                      struct diag *diag)
{
    struct archiver archiver = {{"s3", s3->place.data, interval_ms, .take = take, .flush = flush},
                                .s3 = s3};
    enum err err = sink_run(&archiver.sink, options, diag);
    while (archiver.day_count > 0)
        drop_first_day(&archiver);
    buf_fini(&archiver.name);
    buf_fini(&archiver.object);
    return err;
}
