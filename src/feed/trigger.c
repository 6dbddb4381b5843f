#include "feed/trigger.h"

#include "base/log.h"

void changes_add(struct changes *changes, struct slice index, struct slice entry, bool is_removal)
{
    *VEC_PUSH(&changes->list) =
        (struct index_change){index, arena_copy(&changes->entries, entry), is_removal};
}

void changes_fini(struct changes *changes)
{
    free(changes->list.items);
    arena_fini(&changes->entries);
    *changes = (struct changes){0};
}

enum err trigger_scan(const struct trigger *trigger, struct reader *reader, const struct cell *cell,
                      const struct finding *out)
{
    out->work->len = 0;
    if (!slice_eq(cell->key.column, trigger->column))
        return OK;

    /* What a scan reads may be as large as a whole page, so it is not kept beside the next. */
    struct arena *page = reader->arena;
    struct arena scratch = {0};
    reader->arena = &scratch;
    enum err err = trigger->scan(trigger, reader, cell, out);
    reader->arena = page;
    arena_fini(&scratch);

    if (err == OK || err == ERR_UNAVAILABLE)
        return err;
    LOG_ERROR("%s; %.*s passes over it", reader->diag->text, SLICE_ARG(trigger->name));
    out->work->len = 0;
    return OK;
}
