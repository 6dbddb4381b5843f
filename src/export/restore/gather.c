#include "export/restore/gather.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/progress.h"
#include "export/archive.h"
#include "export/cell_line.h"

enum { TRIES = 6, FIRST_PAUSE_MS = 100 };

struct gatherer {
    struct s3 *s3;
    struct stage *stage;
    struct restore_report *report;
    struct diag *diag;
    struct s3_page page;
    struct buf lines;
    struct arena arena;
};

/* Pauses, if another try may do better. */
static bool should_retry(enum err err, int *tries)
{
    if (err != ERR_UNAVAILABLE || ++*tries == TRIES)
        return false;
    usleep((FIRST_PAUSE_MS * 1000U) << (*tries - 1));
    return true;
}

static enum err take_line(struct gatherer *gatherer, struct slice line, struct diag *why)
{
    struct cell cell;
    arena_clear(&gatherer->arena);
    TRY(cell_line_parse(line, &gatherer->arena, &cell, why));
    enum arrival arrival = stage_add(gatherer->stage, &cell);
    gatherer->report->repeats += arrival == ARRIVAL_REPEAT;
    if (arrival == ARRIVAL_RIVAL)
        LOG_ERROR("conflict: %.*s/%.*s/%" PRIu64 ": two cells have this key, and the later is kept",
                  SLICE_ARG(cell.key.row), SLICE_ARG(cell.key.column), cell.key.ref);
    return OK;
}

static void take_object(struct gatherer *gatherer, struct slice name, struct slice object)
{
    struct diag why;
    if (archive_unpack(&gatherer->lines, object, &why) != OK) {
        LOG_ERROR("damaged: %.*s: %s", SLICE_ARG(name), why.text);
        gatherer->report->damaged++;
        return;
    }
    struct slice rest = buf_slice(&gatherer->lines);
    for (size_t number = 1; rest.len > 0; number++) {
        struct slice line = slice_cut(&rest, '\n');
        if (slice_trim(line).len > 0 && take_line(gatherer, line, &why) != OK) {
            LOG_ERROR("damaged: %.*s, line %zu: %s", SLICE_ARG(name), number, why.text);
            gatherer->report->damaged++;
        }
    }
}

static enum err read_object(struct gatherer *gatherer, struct slice name)
{
    struct slice object;
    struct diag why;
    enum err err;
    for (int tries = 0; should_retry(err = s3_get(gatherer->s3, name, &object, &why), &tries);)
        continue;
    if (err != OK)
        return FAIL(gatherer->diag, err, "%.*s: %s", SLICE_ARG(name), why.text);
    take_object(gatherer, name, object);
    gatherer->report->objects++;
    progress_show(0, 0, "read %" PRIu64 " objects", gatherer->report->objects);
    return stage_check(gatherer->stage, gatherer->diag);
}

static enum err read_page(struct gatherer *gatherer)
{
    struct s3_page *page = &gatherer->page;
    enum err err;
    for (int tries = 0; should_retry(err = s3_list(gatherer->s3, page, gatherer->diag), &tries);)
        continue;
    for (size_t i = 0; err == OK && i < page->names.len; i++)
        if (archive_is_name(page->names.items[i]))
            err = read_object(gatherer, page->names.items[i]);
    return err;
}

enum err gather(struct s3 *s3, struct stage *stage, struct restore_report *report,
                struct diag *diag)
{
    struct gatherer gatherer = {s3, stage, report, .diag = diag};
    enum err err;
    do
        err = read_page(&gatherer);
    while (err == OK && gatherer.page.token.len > 0);
    s3_page_fini(&gatherer.page);
    buf_fini(&gatherer.lines);
    arena_fini(&gatherer.arena);
    if (err == OK && report->objects == 0)
        return FAIL(diag, ERR_NOT_FOUND,
                    "--s3: no archive there; expected day=*/*.jsonl.zst in it");
    return err;
}
