/* Searches of indexes, and the standing of triggers. */
#include "node/lists.h"

#include "api/handlers.h"
#include "api/own.h"
#include "base/json_write.h"
#include "feed/entry.h"

enum { DEFAULT_PAGE = 100 };

/* A request whose reply comes later. */
struct pending {
    union {
        struct index_search search;
        struct trip_search trips;
        struct cell_search cells;
        struct reporter reporter;
    };
    struct arena *arena; /* The search's. */
    struct exchange *exchange;
    struct identity who; /* A search's. */
};

static void answer(struct pending *pending, enum err err, struct slice json, const char *detail)
{
    if (err == OK)
        reply_json(pending->exchange, 200, json);
    else
        reply_error(pending->exchange, err, detail);
    if (pending->arena != NULL)
        arena_fini(pending->arena);
    free(pending);
}

static void on_searched(struct index_search *search, enum err err, struct slice json,
                        const char *detail)
{
    struct pending *pending = CONTAINER_OF(search, struct pending, search);
    struct failure failure = own_failure(&pending->who, (struct failure){err, detail}, NULL);
    answer(pending, failure.err, json, failure.detail);
}

static void start_search(struct call *call, struct pending *pending, struct arena *arena,
                         size_t limit)
{
    pending->arena = arena;
    pending->exchange = call->exchange;
    pending->who = *call->who;
    pending->search.cursor = arena_copy(arena, query_find(call, "cursor"));
    pending->search.limit = limit;
    pending->search.done = on_searched;
    node_search_index(call->api->node, &pending->search);
}

static enum err query_time(struct call *call, const char *name, int64_t *out)
{
    struct slice text = query_find(call, name);
    uint64_t at_ms = (uint64_t)*out;
    if (text.len > 0 && !slice_to_u64(text, &at_ms))
        return FAIL(&call->diag, ERR_INVALID, "%s: expected epoch milliseconds", name);
    *out = (int64_t)MIN(at_ms, TRIP_TIME_MAX_MS);
    return OK;
}

enum err get_trips(struct call *call)
{
    struct trip_filter filter = {.created_to_ms = TRIP_TIME_MAX_MS};
    struct slice state = query_find(call, "state");
    size_t limit = DEFAULT_PAGE;
    TRY(query_only(call, "rider_uuid driver_uuid state created_from created_to limit cursor"));
    TRY(query_text(call, "rider_uuid", PERSON_ID_MAX, &filter.rider));
    TRY(query_text(call, "driver_uuid", PERSON_ID_MAX, &filter.driver));
    TRY(own_id(call->who, "rider_uuid", &filter.rider, &call->diag));
    filter.is_for_rider = call->who->role != ROLE_SERVICE;
    if (filter.is_for_rider && filter.driver.len > 0) /* It would tell who had an offer. */
        return FAIL(&call->diag, ERR_FORBIDDEN, "driver_uuid: only a service may search by it");
    TRY(query_time(call, "created_from", &filter.created_from_ms));
    TRY(query_time(call, "created_to", &filter.created_to_ms));
    TRY(query_count(call, "limit", SEARCH_PAGE_MAX, &limit));
    if (state.len > 0 && !trip_state_parse(state, &filter.state))
        return FAIL(&call->diag, ERR_INVALID, "state: expected a trip's state, such as BILLED");

    struct pending *pending = NEW(struct pending);
    trip_search_init(&pending->trips, &filter);
    start_search(call, pending, &pending->trips.arena, limit);
    return OK;
}

/* 12 is a number, and both "12" and twelve are strings. */
static enum err read_value(struct call *call, const struct header *parameter, yyjson_val **out)
{
    struct arena *arena = &call->api->arena;
    *out = json_parse(parameter->value, arena);
    if (*out != NULL && !yyjson_is_ctn(*out))
        return OK;
    struct buf *quoted = &call->api->out;
    quoted->len = 0;
    json_put_string(quoted, parameter->value);
    *out = json_parse(buf_slice(quoted), arena);
    if (*out == NULL)
        return FAIL(&call->diag, ERR_INVALID, "%.*s: expected UTF-8", SLICE_ARG(parameter->name));
    return OK;
}

static enum err query_cell_filter(struct call *call, const struct cell_index *index,
                                  struct cell_filter *out)
{
    for (size_t i = 0; i < call->parameter_count; i++) {
        const struct header *parameter = &call->parameters[i];
        bool is_equal = slice_eq(parameter->name, SLICE("eq"));
        if (is_equal && out->equal_count++ < index->path_count)
            TRY(read_value(call, parameter, &out->equal[out->equal_count - 1]));
        else if (slice_eq(parameter->name, SLICE("from")))
            TRY(read_value(call, parameter, &out->from));
        else if (slice_eq(parameter->name, SLICE("to")))
            TRY(read_value(call, parameter, &out->to));
    }
    if (MAX(json_slice(out->from).len, json_slice(out->to).len) > ENTRY_TEXT_MAX)
        return FAIL(&call->diag, ERR_INVALID, "from and to: expected at most %d bytes",
                    ENTRY_TEXT_MAX);
    if (out->equal_count + (out->from != NULL || out->to != NULL) > index->path_count)
        return FAIL(&call->diag, ERR_INVALID,
                    "eq, from and to: expected conditions on at most the %zu paths of this index",
                    index->path_count);
    return OK;
}

enum err get_index(struct call *call)
{
    const struct cell_index *index =
        triggers_index(node_triggers(call->api->node), call->segments[0]);
    if (index == NULL)
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such index: --index declares one");
    struct cell_filter filter = {0};
    struct slice order = query_find(call, "order");
    bool is_descending = slice_eq(order, SLICE("desc"));
    size_t limit = DEFAULT_PAGE;
    TRY(query_only(call, "eq from to order limit cursor"));
    TRY(query_cell_filter(call, index, &filter));
    TRY(query_count(call, "limit", SEARCH_PAGE_MAX, &limit));
    if (order.len > 0 && !is_descending && !slice_eq(order, SLICE("asc")))
        return FAIL(&call->diag, ERR_INVALID, "order: expected asc or desc");

    struct pending *pending = NEW(struct pending);
    cell_search_init(&pending->cells, index, &filter);
    pending->search.is_descending = is_descending;
    start_search(call, pending, &pending->cells.arena, limit);
    return OK;
}

enum err get_triggers(struct call *call)
{
    const struct triggers *triggers = node_triggers(call->api->node);
    struct buf *out = json_begin(call->api);
    buf_put_char(json_key(out, "triggers"), '[');
    for (size_t i = 0; i < triggers->all.len; i++) {
        json_item(out);
        buf_put_char(out, '{');
        json_put_string(json_key(out, "name"), triggers->all.items[i]->name);
        json_put_string(json_key(out, "column"), triggers->all.items[i]->column);
        json_put_string(json_key(out, "follower"), triggers->all.items[i]->follower);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}

static void on_reported(struct reporter *reporter, enum err err, struct slice json,
                        const char *detail)
{
    answer(CONTAINER_OF(reporter, struct pending, reporter), err, json, detail);
}

enum err get_trigger(struct call *call)
{
    size_t trigger;
    TRY(triggers_find(node_triggers(call->api->node), call->segments[0], &trigger, &call->diag));
    struct pending *pending = NEW(struct pending);
    pending->exchange = call->exchange;
    pending->reporter.done = on_reported;
    node_report_trigger(call->api->node, trigger, &pending->reporter);
    return OK;
}

enum err post_replay(struct call *call)
{
    size_t trigger;
    TRY(triggers_find(node_triggers(call->api->node), call->segments[0], &trigger, &call->diag));
    node_replay(call->api->node, trigger);
    reply_json(call->exchange, 202, SLICE("{\"replaying\":true}"));
    return OK;
}
